//! `open-pr` with the local forge.

use crate::support::*;

fn published_text(project: &Project) -> String {
    project.read(&task_file("pull-request.md"))
}

#[test]
fn the_body_starts_with_the_summary_and_names_a_commit_with_this_code() {
    let project = Project::new().at("open-pr");
    let printed = project.caf("open-pr").exits(0);
    let body = project.json("open-pr").exits(0).body();
    let opening: Vec<_> = body
        .lines()
        .filter(|line| !line.is_empty())
        .take(2)
        .collect();
    assert_eq!(
        opening,
        ["## AC Summary", "PASS: 1 · FAIL: 0 · UNVERIFIED: 0"]
    );
    assert_contains(&printed.stdout, body.trim());
    assert_contains(&published_text(&project), body.trim());

    let commits = project.git(&["log", "--format=%H"]);
    let named = commits
        .lines()
        .find(|commit| body.contains(&commit[..7]))
        .expect("the body names a commit");
    assert_eq!(
        project.git(&["diff", named, "HEAD", "--", ":!.caf/tasks"]),
        ""
    );
}

#[test]
#[ignore = "slow"]
fn every_stop_is_pushed_and_publishing_again_changes_nothing() {
    let halted = Project::new()
        .with_config("orchestration.jobAttempts", 1)
        .with_agent(Implementer, CRASH);
    halted.run().exits(6);
    for (project, code, draft, says) in [
        (
            Project::new().done(),
            0,
            json!({"draft": false}),
            ["AC-1", "PASS: 1"],
        ),
        (
            Project::new().failed_validation(),
            5,
            json!({"draft": true}),
            ["wrong greeting: goodbye", "caf resume"],
        ),
        (
            halted,
            6,
            json!({"draft": true}),
            ["out of cheese", "caf resume"],
        ),
        (
            Project::new().waiting_for_approval(),
            4,
            json!({"draft": true}),
            ["AC-1", "caf approve"],
        ),
        (
            Project::new().waiting_for_answer(),
            4,
            Value::Null,
            ["Which language?", "caf answer"],
        ),
    ] {
        assert_eq!(project.remote_git(&["rev-parse", BRANCH]), project.head());
        says.iter()
            .for_each(|text| assert_contains(&published_text(&project), text));
        let before = project.snapshot();
        project
            .json("open-pr")
            .exits(code)
            .has(json!({"next": null, "pullRequest": draft}));
        assert_eq!(project.snapshot(), before);

        let clone = project.fresh_clone();
        clone.json("open-pr T-1").exits(code);
        assert_eq!(
            clone.head(),
            project.head(),
            "the same inputs give the same bytes"
        );
    }
}

#[test]
fn questions_start_with_their_marker() {
    let text = published_text(&Project::new().waiting_for_answer());
    assert!(text.starts_with("❓ CAF-CLARIFY"), "{text}");
}

#[test]
fn the_draft_for_approval_holds_only_the_task_folder() {
    let project = Project::new().waiting_for_approval();
    let files = project.remote_git(&["diff", "--name-only", "main", BRANCH]);
    assert!(
        files.contains(SPEC)
            && files
                .lines()
                .all(|file| file.starts_with(".caf/tasks/T-1/")),
        "{files}"
    );
}

#[test]
fn publishing_a_running_ticket_pushes_and_leaves_next_alone() {
    let project = Project::new().at("validate");
    project
        .json("open-pr")
        .exits(0)
        .stands("running", "validate");
    assert_eq!(project.remote_git(&["rev-parse", BRANCH]), project.head());
}

#[test]
fn a_draft_stays_a_draft_until_every_gate_has_passed() {
    let project = Project::new().failed_validation();
    project.caf("resume").exits(0);
    project.run_until("review");
    project
        .json("open-pr")
        .exits(0)
        .stands("running", "review")
        .has(json!({"pullRequest": {"draft": true}}));
    let run = project
        .carry_on()
        .exits(0)
        .has(json!({"pullRequest": {"draft": false}}));
    assert_lacks(&run.body(), "wrong greeting: goodbye");
}

#[test]
fn a_dry_run_prints_what_it_would_send() {
    let project = Project::new().at("open-pr");
    let before = project.snapshot();
    project
        .caf("open-pr --dry-run")
        .exits(0)
        .says("T-1: Greet the world")
        .says("PASS: 1 · FAIL: 0 · UNVERIFIED: 0");
    let preview = project
        .json("open-pr --dry-run")
        .stands("running", "open-pr")
        .body();
    assert_eq!(project.snapshot(), before);
    assert_eq!(project.json("open-pr").body(), preview);
}

#[test]
fn no_remote_is_needed() {
    let project = Project::new();
    project.git(&["remote", "remove", "origin"]);
    assert_contains(&published_text(&project.done()), "PASS: 1");
}

#[test]
fn a_failed_push_is_an_error_that_is_safe_to_repeat() {
    let project = Project::new().at("open-pr");
    let away = project.machine.path("away.git");
    std::fs::rename(project.remote(), &away).unwrap();
    project.caf("open-pr").refuses("push");
    project.json("status").stands("running", "open-pr");
    std::fs::rename(away, project.remote()).unwrap();
    project.json("open-pr").exits(0).stands("done", None);
    assert_eq!(project.remote_git(&["rev-parse", BRANCH]), project.head());
}

#[test]
fn a_commit_that_someone_else_pushed_is_kept_and_must_pass_the_gates() {
    let project = Project::new().at("review");
    project.push();
    let colleague = project.fresh_clone();
    colleague.git(&["switch", BRANCH]);
    colleague.commit_file("theirs.txt", "keep me\n");
    colleague.push();
    project.caf("review").exits(0);
    project
        .json("open-pr")
        .exits(3)
        .stands("running", "validate");
    project.remote_git(&["merge-base", "--is-ancestor", &colleague.head(), BRANCH]);
    assert_eq!(project.remote_git(&["rev-parse", BRANCH]), project.head());
    assert_eq!(project.read("theirs.txt"), "keep me\n");
}
