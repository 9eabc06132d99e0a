//! A person vouches for a criterion that caf could not prove.

use crate::support::github::{AUTHOR, MAINTAINER};
use crate::support::hosted::*;
use crate::support::*;

const TWO_MANUAL: &str =
    "write_criteria '- AC-1: It is clear. Verify: manual: read it' '- AC-2: It is kind.'";

fn unproved() -> Project {
    Project::new()
        .with_agent(Planner, TWO_MANUAL)
        .with_config("orchestration.maxOrchestrationRetries", 0)
}

#[test]
fn a_ticket_goes_on_to_review_once_every_criterion_is_accepted() {
    let project = unproved();
    assert_contains(
        &project.run().exits(5).body(),
        "`caf accept T-1 AC-1,AC-2 -m",
    );
    project
        .json("accept AC-1 -m 'I read it.'")
        .exits(0)
        .stands("escalated", "open-pr")
        .says("Not accepted yet: AC-2");
    assert_contains(
        &project.carry_on().exits(5).body(),
        "`caf accept T-1 AC-2 -m",
    );

    project.git(&["switch", "main"]);
    project
        .json("accept T-1 ac2")
        .exits(0)
        .stands("running", "review");
    let by = project.git(&["config", "user.name"]);
    let row = json!({"status": UNVERIFIED, "acceptedBy": by});
    let run = project
        .carry_on()
        .exits(0)
        .stands("done", None)
        .has(json!({"criteria": [row, row], "counters": {"resumes": 0}}));
    let code = project.git(&["log", "-1", "--format=%H", "--", "greeting.txt"]);
    assert_contains(&run.body(), "PASS: 0 · FAIL: 0 · UNVERIFIED: 2");
    assert_contains(
        &run.body(),
        &format!("accepted by {by} at commit {code:.12} (\"I read it.\")"),
    );
    assert_contains(&project.prompt(Reviewer, 1), "I read it.");
    project.caf("status --all").says("2 accepted");
}

#[test]
#[ignore = "slow"]
fn it_lapses_when_the_code_or_the_spec_changes() {
    let changes: [fn(&Project); 2] = [
        |project| project.commit_file("other.txt", "other\n"),
        Project::edit_spec,
    ];
    for change in changes {
        let project = unproved();
        project.run().exits(5);
        project.caf("accept AC-1,AC-2").exits(0);
        project.carry_on().exits(0);
        change(&project);
        assert_lacks(&project.carry_on().exits(5).stdout, "accepted by");
    }
}

#[test]
fn only_what_caf_could_not_run_on_this_code_can_be_accepted() {
    let project = Project::new()
        .with_agent(Planner, "write_spec '- AC-2: It is kind.'")
        .at("validate");
    project.caf("accept AC-2").refuses("has not been validated");
    project.carry_on().exits(0);
    let before = project.snapshot();
    project.caf("accept AC-1").refuses("AC-1 is PASS");
    project
        .caf("accept AC-2,AC-7")
        .refuses("UNVERIFIED are AC-2");
    assert_eq!(project.snapshot(), before);
    project
        .json("accept AC-2")
        .exits(0)
        .stands("running", "open-pr");
    assert_contains(&project.carry_on().exits(0).body(), "accepted by");
    Project::new()
        .failed_validation()
        .caf("accept AC-1")
        .refuses("AC-1 is FAIL");
}

#[test]
fn no_agent_can_accept() {
    let caf = env!("CARGO_BIN_EXE_caf");
    let tries = format!(
        "! {caf} accept AC-2; (unset CAF_ROLE; {caf} accept AC-2) || true; write_review APPROVE"
    );
    let project = Project::new()
        .with_agent(Planner, "write_spec '- AC-2: It is kind.'")
        .with_agent(Reviewer, &tries);
    assert_lacks(&project.run().exits(0).stdout, "accepted");
    project
        .with_variable("CAF_ROLE", "reviewer")
        .caf("accept AC-2")
        .refuses("an agent cannot");
}

#[test]
#[ignore = "slow"]
fn on_a_forge_it_takes_write_access() {
    let hosted = Hosted::started(unproved(), "escalated");
    assert_contains(&hosted.body(), "`/caf-accept AC-1,AC-2 NOTE`");
    hosted.declines(AUTHOR, PULL, "/caf-accept AC-1");
    let first = hosted
        .github
        .comment(MAINTAINER, PULL, "/caf-accept AC-1 It reads well.");
    hosted
        .obeys(MAINTAINER, ISSUE, "/caf-accept AC-2")
        .stands("done", None);
    hosted.assert_reply(&first, "✅");
    assert_contains(&hosted.body(), "accepted by maintainer at commit");
    assert_eq!(hosted.github.pull()["draft"], false);
}
