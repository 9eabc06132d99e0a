//! A person's notes, what becomes of each, and the pull request while a round runs.

use crate::support::github::{Fault, MAINTAINER, Reply, TOKEN};
use crate::support::hosted::*;
use crate::support::*;

const AMEND: &str =
    "write_spec '- AC-2: (N-1) A farewell is there. Verify: automated test `tests/farewell.sh`'";
const FAREWELL: &str = "echo bye >farewell.txt; echo 'grep -q bye farewell.txt' >tests/farewell.sh";

#[test]
#[ignore = "slow"]
fn each_note_is_shown_with_what_became_of_it_and_outlives_a_rework() {
    let project = Project::new()
        .with_call(
            Reviewer,
            2,
            "write_review CHANGES_REQUESTED '- N-1: NOT_MET - half is missing'",
        )
        .with_call(
            Reviewer,
            3,
            "write_review APPROVE '- N-1: NOT_MET - it cannot be shorter'",
        )
        .with_call(
            Reviewer,
            4,
            "write_review APPROVE '- N-1: MET' '- N-2: MET'",
        )
        .done();
    let run = project
        .json("resume -m 'Short and kind' --run")
        .exits(0)
        .warns("note-not-met");
    assert_contains(&project.prompt(Implementer, 3), "Short and kind");
    assert_contains(
        &run.body(),
        ":** Short and kind\n\n⚠️ **The reviewer finds it not met.**\n\n> **Reviewer:** it cannot be shorter",
    );
    let met = json!({"ruling": {"word": "MET"}});
    project
        .json("resume -m 'Try harder' --run")
        .exits(0)
        .has(json!({"warnings": [], "notes": [met, met]}));
    project
        .json("resume -m 'One more' --run")
        .exits(0)
        .warns("N-3");
    assert_lacks(&project.prompt(Implementer, 5), "Short and kind");
}

#[test]
#[ignore = "slow"]
fn a_note_that_changes_what_is_wanted_amends_the_spec_once_and_gets_a_proof() {
    for (role, script, next_call) in [
        (Implementer, "write_report SUCCESS '- N-1: CHANGES_SPEC'", 3),
        (Reviewer, "write_review APPROVE '- N-1: CHANGES_SPEC'", 3),
    ] {
        let project = Project::new()
            .with_call(role, 2, script)
            .with_call(Planner, 3, AMEND)
            .with_call(
                Implementer,
                next_call,
                &format!("{FAREWELL}; write_report SUCCESS '- N-1: CHANGES_SPEC'"),
            )
            .done();
        let run = project.json("resume -m 'Say goodbye too' --run").exits(0);
        assert_contains(&project.prompt(Planner, 2), "Say goodbye too");
        assert_contains(
            &project.prompt(Planner, 3),
            "no criterion names the note N-1",
        );
        assert_contains(&run.body(), "It is in the spec as AC-2.");
        run.has(json!({"criteria": [{"status": "PASS"}, {"status": "PASS"}]}));
    }
}

#[test]
fn a_note_that_the_planner_leaves_without_a_criterion_is_pointed_out() {
    let project = Project::new()
        .with_call(Implementer, 2, "write_report SUCCESS '- N-1: CHANGES_SPEC'")
        .done();
    let run = project.json("resume -m 'Say goodbye too' --run");
    assert_contains(
        &run.body(),
        "It changes what is wanted, and no criterion names it.",
    );
}

#[test]
fn a_note_reaches_a_planner_that_was_stopped() {
    let project = Project::new()
        .with_config("orchestration.maxOrchestrationRetries", 3)
        .with_agent(Planner, "true");
    project.run().exits(5);
    let calls = project.calls_of(Planner);
    project.caf("resume -m 'Use the old test' --run").exits(5);
    assert_contains(&project.prompt(Planner, calls + 1), "Use the old test");
}

#[test]
fn a_retry_of_the_whole_job_keeps_the_open_review_notes() {
    let project = Project::new()
        .with_call(Reviewer, 1, ASK_FOR_CHANGES)
        .with_call(Implementer, 2, CRASH)
        .done();
    assert_eq!(project.calls_of(Planner), 2);
    assert_contains(&project.prompt(Implementer, 3), "Explain the comma.");
}

fn status(hosted: &Hosted) -> Value {
    let tip = hosted.project.remote_git(&["rev-parse", ISSUE_BRANCH]);
    hosted.github.hub().ci.statuses_of(&tip)[0]["state"].clone()
}

#[test]
#[ignore = "slow"]
fn a_laptop_takes_every_pending_request_and_the_pull_request_is_a_draft_meanwhile() {
    let hosted = Hosted::started(Project::new(), "done");
    assert_eq!(status(&hosted), "success");
    let test = format!(
        "/blob/{}",
        hosted
            .project
            .remote_git(&["log", "-1", "--format=%H", ISSUE_BRANCH, "--", "tests"])
    );
    assert_contains(&hosted.body(), &format!("{test}/tests/greeting.sh#L1))"));

    let laptop = hosted.local();
    let first = hosted
        .github
        .comment(MAINTAINER, PULL, "/caf-fix-review Shorter.");
    let second = hosted
        .github
        .comment(MAINTAINER, PULL, "/caf-fix-review Kinder.");
    laptop
        .json("resume GH-42")
        .exits(0)
        .stands("running", "implement");
    assert_eq!(
        (&hosted.github.pull()["draft"], status(&hosted)),
        (&json!(true), json!("pending"))
    );
    laptop.json("run --until open-pr").exits(0);
    let third = hosted
        .github
        .comment(MAINTAINER, PULL, "/caf-fix-review Louder.");
    laptop
        .json("run")
        .exits(0)
        .has(json!({"counters": {"reviewRounds": 2}}));
    let fourth = hosted
        .github
        .comment(MAINTAINER, PULL, "/caf-fix-review Wrong.");
    laptop.script(Implementer, WRONG_CODE);
    laptop.json("run").exits(5);
    for comment in [first, second, third, fourth] {
        hosted.assert_reply(&comment, "✅");
    }
    for (call, note) in [
        (2, "Shorter."),
        (2, "Kinder."),
        (3, "Louder."),
        (4, "Wrong."),
    ] {
        assert_contains(&laptop.prompt(Implementer, call), note);
    }
    assert_eq!(status(&hosted), "failure");
}

#[test]
#[ignore = "slow"]
fn in_ci_a_job_of_its_own_makes_the_draft_and_pushes_nothing() {
    let hosted = Hosted::started(Project::new(), "done");
    let before = hosted.branches();
    for (user, is_held) in [("outsider", false), (MAINTAINER, true)] {
        let event = hosted
            .github
            .comment(user, PULL, "/caf-fix-review Shorter.");
        hosted
            .actions()
            .checkout(&event, TOKEN)
            .json("event --hold")
            .exits(0);
        assert_eq!(
            (&hosted.github.pull()["draft"], hosted.branches()),
            (&json!(is_held), before.clone())
        );
    }
    hosted.run(&hosted.label());
    assert_eq!(
        (&hosted.github.pull()["draft"], status(&hosted)),
        (&json!(false), json!("success"))
    );
}

#[test]
fn a_token_that_may_set_no_status_still_publishes() {
    let hosted = Hosted::new(Project::new());
    hosted.github.inject(
        "GET /statuses",
        Fault::Instead(Reply::error(403, "Resource not accessible")),
    );
    hosted
        .run(&hosted.label())
        .publishing
        .stands("done", None)
        .says("statuses: write");
}
