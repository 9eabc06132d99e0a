//! The commits that a ticket leaves.

use crate::support::hosted::*;
use crate::support::*;

fn subjects(project: &Project, range: &str) -> Vec<String> {
    project
        .git(&["log", "--reverse", "--format=%s", range])
        .lines()
        .map(|line| line.split_once(": ").unwrap().1.to_owned())
        .collect()
}

#[test]
#[ignore = "slow"]
fn a_commit_of_code_says_what_it_does_and_commands_no_forge() {
    for (report, subject) in [
        ("'**Commit:** Name the world.'", "Name the world"),
        (
            "'## Summary' 'The world is named. More follows.'",
            "The world is named",
        ),
        ("'Commit: <subject>'", TITLE),
        (
            "'Commit: Fixes #7 for @octocat [skip ci]'",
            "Fixes 7 for octocat (skip ci)",
        ),
    ] {
        let project = Project::new()
            .with_agent(
                Implementer,
                &format!("write_code; write_report SUCCESS {report}"),
            )
            .done();
        assert_eq!(
            project.git(&["log", "--format=%B", "main..", "--", "greeting.txt"]),
            format!("T-1: {subject}\n\nAssisted-by: command as implementer")
        );
    }
}

#[test]
#[ignore = "slow"]
fn the_results_of_steps_share_commits_in_one_run_and_in_one_job() {
    let checked = || Project::new().with_config("checks", json!(["true"]));
    let project = checked()
        .with_config("orchestration.restartFrom", "step")
        .done();
    assert_eq!(
        subjects(&project, "main.."),
        [
            "plan, spec gate",
            TITLE,
            "implement, validate, review",
            "publish"
        ]
    );
    assert_eq!(project.read(STATE).lines().count(), 1);
    let state: Value = serde_json::from_str(&project.read(STATE)).unwrap();
    for named in state["history"]
        .as_array()
        .unwrap()
        .iter()
        .chain([&state["work"]["evidence"]])
    {
        project.git(&[
            "merge-base",
            "--is-ancestor",
            named["commit"].as_str().unwrap(),
            "HEAD",
        ]);
    }

    let hosted = Hosted::started(checked(), "done");
    assert_eq!(
        subjects(&hosted.local(), &format!("main..origin/{ISSUE_BRANCH}")),
        [
            "plan, spec gate",
            TITLE,
            "implement, validate, review",
            "publish"
        ]
    );
    assert_lacks(
        &hosted.project.remote_git(&["ls-tree", "-r", ISSUE_BRANCH]),
        "validate-report",
    );
}

#[test]
fn no_commit_that_an_earlier_command_left_is_replaced() {
    let project = Project::new().at("gate");
    for step in ["gate", "implement", "validate", "review", "open-pr"] {
        let before = project.head();
        project.caf(step).exits(0);
        project.git(&["merge-base", "--is-ancestor", &before, "HEAD"]);
    }
}

#[test]
fn clean_removes_the_folders_of_merged_tickets_and_no_other() {
    let project = Project::new().done();
    project.caf("clean --tasks").refuses("the branch of T-1");
    project.as_the_person("git switch main && git merge ai-agent/T-1 && git push");
    project.commit_file(".caf/tasks/T-2/requirements.md", "By hand.\n");
    project.write(&task_file("mine.md"), "Not committed.\n");
    project
        .json("clean --tasks")
        .exits(0)
        .has(json!({"removed": [], "kept": [{}]}));
    project.as_the_person("rm .caf/tasks/T-1/mine.md");
    project
        .json("clean --tasks")
        .exits(0)
        .has(json!({"kept": []}));
    assert!(!project.exists(".caf/tasks/T-1") && project.exists(".caf/tasks/T-2"));
}
