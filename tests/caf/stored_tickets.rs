//! What an earlier caf stored opens whole, and goes on to a pull request.

use std::fs;
use std::path::Path;

use crate::support::github::{FakeGitHub, REPOSITORY, TOKEN};
use crate::support::*;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/tasks/v1");
const STATE: &str = ".caf/tasks/GH-42/orchestration-state.json";

/// The stored files, on the ticket's branch. None of the commits that its state names is there.
fn holding(status: &str) -> (Project, FakeGitHub) {
    let project = Project::new();
    let github = FakeGitHub::start(&project);
    let project = github
        .configure(project)
        .with_variable("GITHUB_TOKEN", TOKEN)
        .with_configuration_outside();
    let pull = json!({"head": "ai-agent/GH-42", "base": "main", "title": "GH-42", "draft": status != "done"});
    github.hub().add_pull(REPOSITORY, &pull);
    project.git(&["switch", "--create", "ai-agent/GH-42"]);
    let mut copy = project.machine.command("cp");
    copy.arg("-R")
        .arg(Path::new(STORED).join(status).join("."))
        .arg(project.root());
    Run::of(copy, "").exits(0);
    project.commit("As stored");
    (project, github)
}

#[test]
#[ignore = "slow"]
fn a_ticket_of_each_status_opens_and_continues() {
    let rows: [(_, _, &[_], &[_]); 5] = [
        (
            "running",
            json!({"next": "implement", "counters": {"validate": 1}}),
            &["run"],
            &[Implementer, Reviewer],
        ),
        (
            "waiting",
            json!({"waitingFor": "spec-approval"}),
            &["approve", "run"],
            &[Implementer, Reviewer],
        ),
        (
            "escalated",
            json!({"lastFailedGate": "validate", "criteria": [{"status": "FAIL"}]}),
            &["resume --run"],
            &[Implementer, Reviewer],
        ),
        (
            "halted",
            json!({"lastFailedGate": "reviewer", "counters": {"jobRetries": 2}}),
            &["resume --run"],
            &[Reviewer],
        ),
        (
            "done",
            json!({"counters": {"resumes": 1}, "criteria": [{"status": "PASS", "withoutChange": "fails"}]}),
            &["resume --from-gate reviewer --run"],
            &[Reviewer],
        ),
    ];
    assert_eq!(fs::read_dir(STORED).unwrap().count(), rows.len());
    for (status, standing, commands, calls) in rows {
        let (project, _github) = holding(status);
        let state = || serde_json::from_str::<Value>(&project.read(STATE)).unwrap();
        let stored = state();
        project
            .json("status")
            .exits(0)
            .has(json!({"status": status}))
            .has(standing);
        commands
            .iter()
            .for_each(|command| drop(project.json(command).exits(0)));
        project
            .json("status")
            .stands("done", None)
            .has(json!({"criteria": [{"status": "PASS"}]}));
        assert_eq!(project.calls(), calls, "{status}");

        let (now, history) = (state(), stored["history"].as_array().unwrap());
        assert_eq!(
            now["history"].as_array().unwrap()[..history.len()],
            history[..],
            "{status}"
        );
        for field in [
            "/ticket",
            "/base",
            "/warnings",
            "/inbox/replies",
            "/work/seenAnswers",
        ] {
            assert_eq!(
                now.pointer(field).unwrap(),
                stored.pointer(field).unwrap(),
                "{status}"
            );
        }
    }
}

#[test]
fn a_retry_does_not_need_a_commit_that_is_gone() {
    let (project, _github) = holding("running");
    let project = project.with_call(Implementer, 1, CRASH);
    project.json("run").exits(0).stands("done", None);
    assert_eq!(project.calls(), [Implementer, Implementer, Reviewer]);
}
