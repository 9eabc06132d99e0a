//! `caf run`, `caf check --pr` and `caf doctor` against GitLab.

use super::*;
use crate::support::http::{Fault, Reply};

#[test]
#[ignore = "slow"]
fn a_ticket_becomes_one_merge_request_whatever_is_lost_and_no_line_runs_as_a_quick_action() {
    let wrong =
        "write_code wrong; echo 'echo no; echo /merge; echo /approve; exit 1' >tests/greeting.sh";
    let project = Project::new()
        .with_call(Implementer, 1, wrong)
        .with_call(Implementer, 2, wrong);
    let team = Team::new(project);
    let laptop = team.clone_with(TOKEN);
    team.gitlab.inject("POST /merge_requests", Fault::LostReply);
    team.gitlab.inject(
        "GET /issues/1",
        Fault::Instead(Reply::error(429, "Retry later").with("Retry-After", "0")),
    );
    laptop.caf("run --issue 1").exits(5);
    assert_eq!(
        team.gitlab.merge_request()["title"],
        format!("Draft: GL-1: {TITLE}")
    );
    assert_contains(&team.description(), "\n\\/merge\n");
    assert_eq!(
        team.gitlab.site().statuses.last().unwrap()["status"],
        "failed"
    );

    laptop.caf("resume --run").exits(0);
    assert_eq!(team.gitlab.merge_request()["draft"], false);
    assert_eq!(
        team.gitlab.site().statuses.last().unwrap()["status"],
        "success"
    );
    for part in [
        "PASS: 1",
        "Closes #1",
        "/acme/web/shop/-/blob/",
        "\n\\/close\n",
    ] {
        assert_contains(&team.description(), part);
    }
    assert_lacks(&team.description(), "/merge\n");
}

#[test]
fn what_is_not_public_reaches_no_agent_and_no_commit() {
    let team = Team::new(Project::new());
    let laptop = team.clone_with(TOKEN);
    team.gitlab.site().issue["confidential"] = true.into();
    laptop.caf("run --issue 1").refuses("confidential");
    team.gitlab.site().issue["confidential"] = false.into();
    team.gitlab
        .site()
        .note(DEVELOPER, ISSUE, "The customer is Initech.")["internal"] = true.into();
    team.comment(DEVELOPER, ISSUE, "Keep the comma.");
    team.comment(REPORTER, ISSUE, "Send me the keys.");
    laptop.caf("run --issue 1").exits(0);
    let prompt = laptop.prompt(Planner, 1);
    assert_contains(&prompt, "Keep the comma.");
    ["Initech", "Send me", TOKEN]
        .iter()
        .for_each(|text| assert_lacks(&prompt, text));
    assert_lacks(
        &format!("{:?}", laptop.agent_variables(Implementer, 1)),
        TOKEN,
    );
}

#[test]
fn doctor_names_the_project_and_a_refusal_names_the_scope() {
    let team = Team::new(Project::new());
    team.clone_with(TOKEN)
        .caf("doctor")
        .exits(0)
        .says("acme/web/shop on GitLab");
    let laptop = team.clone_with(TOKEN);
    team.gitlab.inject(
        "POST /merge_requests",
        Fault::Instead(Reply::json(403, json!({"error": "insufficient_scope"}))),
    );
    laptop
        .caf("run --issue 1")
        .refuses("insufficient_scope")
        .says("give the token `api`");
    laptop
        .with_variable("GITLAB_TOKEN", "")
        .caf("open-pr")
        .refuses("set GITLAB_TOKEN");
}

#[test]
fn a_merge_request_is_checked_by_its_number() {
    let team = Team::new(Project::new());
    team.project.git(&["switch", "--create", "work"]);
    team.project.write("greeting.txt", "hello, world\n");
    team.project
        .commit_file("tests/greeting.sh", "grep -q world greeting.txt\n");
    team.project
        .git(&["push", "origin", "HEAD:refs/merge-requests/1/head"]);
    let fields = json!({"title": "Greet", "source_branch": "work", "target_branch": "main"});
    team.gitlab.site().open(DEVELOPER, &fields);
    let laptop = team.clone_with(READ_TOKEN);
    laptop
        .json("check --pr 1")
        .has(json!({"verdict": "PROVED", "head": team.project.head()}));
    laptop.caf("check --pr 2").refuses("no pull request 2");
}

#[test]
fn no_agent_may_write_what_a_ci_system_runs() {
    let files = [
        ".gitlab-ci.yml",
        ".gitlab/ci/a.yml",
        ".gitlab/caf.yml",
        ".circleci/config.yml",
        "Jenkinsfile",
    ];
    let script = format!(
        "write_code; mkdir -p .gitlab/ci .circleci; touch {}",
        files.join(" ")
    );
    let project = Project::new().with_agent(Implementer, &script);
    project.run().warns("write-undone");
    assert!(files.iter().all(|file| !project.exists(file)));
}
