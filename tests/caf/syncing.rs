//! The base moves: `caf sync`, `/caf-sync`, and the warning of a conflict.

use crate::support::github::{MAINTAINER, OUTSIDER};
use crate::support::hosted::*;
use crate::support::*;

const CONFLICTING: &str = "echo howdy >greeting.txt";

#[test]
fn a_clean_merge_goes_through_the_gates_again_and_spends_nothing() {
    let project = Project::new().done();
    let pushed = project.head();
    project
        .caf("sync")
        .exits(0)
        .says("already holds all of main");
    assert_eq!(project.head(), pushed);

    project.move_base("echo news >news.txt; echo 'checks: [test -f news.txt]' >>caf.yaml");
    project
        .json("sync")
        .exits(0)
        .stands("running", "validate")
        .has(json!({"criteria": [{"status": UNVERIFIED}]}));
    assert_eq!(
        (project.read("news.txt"), project.uncommitted()),
        ("news\n".into(), String::new())
    );
    let run = project
        .carry_on()
        .exits(0)
        .stands("done", None)
        .has(json!({"counters": {"resumes": 0}, "warnings": []}));
    assert_contains(&run.body(), "`test -f news.txt`: exit 0");
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer, Reviewer]);
    for kept in [&pushed, "origin/main"] {
        project.git(&[
            "merge-base",
            "--is-ancestor",
            kept,
            &format!("origin/{BRANCH}"),
        ]);
    }
}

#[test]
fn what_the_base_breaks_goes_back_to_the_implementer() {
    let project = Project::new()
        .with_file("check.sh", "true\n")
        .with_config("checks", json!(["sh check.sh"]))
        .done();
    project.move_base("echo 'test ! -d tests || test -f tests/README' >check.sh");
    project.script(Implementer, "write_code; echo Tests. >tests/README");
    project
        .json("sync --run")
        .exits(0)
        .stands("done", None)
        .has(json!({"counters": {"validate": 1}}));
}

#[test]
#[ignore = "slow"]
fn a_conflict_is_said_everywhere_and_the_implementer_resolves_it() {
    for change in [
        CONFLICTING,
        "rm greeting.txt",
        "mkdir tests; echo true >tests/greeting.sh",
    ] {
        let project = Project::new().at("open-pr");
        project.move_base(change);
        let run = project.carry_on().exits(0).warns("base-conflict");
        assert_contains(&run.body(), "⚠️ The branch conflicts with main in ");
        project
            .caf("status")
            .says("conflicts with main")
            .says("`caf sync T-1 --run`");
        project.caf("status --all").says("conflicts with main");

        project.json("sync").exits(0).stands("running", "implement");
        assert_contains(
            &(project.read("greeting.txt") + &project.read("tests/greeting.sh")),
            "\n>>>>>>> the base branch\n",
        );
        let run = project.carry_on().exits(0).stands("done", None);
        assert_contains(
            &project.prompt(Implementer, 2),
            "## Resolve the conflicts first",
        );
        run.has(json!({"counters": {"resumes": 0}}))
            .warns("conflict-resolved");
        assert_lacks(&project.json("status").stdout, "base-conflict");
    }
}

#[test]
fn a_conflict_that_the_implementer_leaves_goes_to_a_person() {
    let project = Project::new()
        .with_config("orchestration.maxOrchestrationRetries", 0)
        .done();
    project.move_base(CONFLICTING);
    project.script(Implementer, "write_report SUCCESS");
    let run = project
        .json("sync --run")
        .exits(5)
        .has(json!({"pullRequest": {"draft": true}}));
    assert_contains(&run.body(), "not resolved in greeting.txt");
    assert_eq!(project.calls_of(Implementer), 2);
    project.move_base("echo news >news.txt");
    project
        .caf("sync")
        .refuses("an earlier merge is not finished");

    // The proof would pass with the markers still there.
    project.commit_file("other.txt", "x\n");
    project
        .json("resume --run")
        .exits(5)
        .says("not resolved in greeting.txt");
    project.commit_file("greeting.txt", "hello, world\n");
    project.json("resume --run").exits(0).stands("done", None);
}

#[test]
#[ignore = "slow"]
fn what_no_agent_can_resolve_is_not_merged() {
    for path in [".github/workflows/ci.yml", "logo.bin"] {
        let text = |word: &str| format!("{word}{}\n", if path == "logo.bin" { "\0" } else { "" });
        let project = Project::new().with_file(path, &text("old")).done();
        project.commit_file(path, &text("ours"));
        project.carry_on().exits(0);
        project.move_base(&format!(
            "printf 'theirs{}' >{path}",
            if path == "logo.bin" { "\\0" } else { "" }
        ));
        project
            .json("sync")
            .exits(5)
            .says(&format!("conflicts in {path}, which no agent can resolve"));
        assert_eq!(project.read(path), text("ours"));
        project.git(&[
            "merge",
            "--strategy-option=ours",
            "--no-edit",
            "origin/main",
        ]);
        project
            .json("resume --run")
            .exits(0)
            .has(json!({"counters": {"resumes": 0}}));
    }
}

#[test]
fn a_merge_overwrites_no_file_of_a_persons_and_publishes_no_unpushed_commit() {
    let project = Project::new().with_file(".gitignore", "*.local\n").done();
    for path in ["notes.txt", "conf.local"] {
        project.write(path, "mine\n");
        project.move_base(&format!("echo theirs >{path}; git add --force {path}"));
        let before = project.head();
        project.caf("sync").exits(1).says(path);
        assert_eq!(
            (project.read(path), project.head()),
            ("mine\n".into(), before)
        );
        std::fs::remove_file(project.root().join(path)).unwrap();
        project.caf("sync").exits(0);
    }
    project.git(&["switch", "main"]);
    project.commit_file("diary.txt", "private\n");
    project.caf("sync T-1").exits(0).says("not pushed");
    assert!(!project.exists("diary.txt"));
}

#[test]
fn a_ticket_with_no_code_starts_from_the_latest_base_and_no_retry_undoes_that() {
    let project = Project::new().with_call(Reviewer, 1, CRASH).at("implement");
    project.script(Implementer, "test -f renamed.txt; write_code");
    project.move_base("echo a >renamed.txt");
    project.json("implement").exits(0);
    project.carry_on().exits(0).stands("done", None);
    assert_eq!(
        project.calls(),
        [Planner, Implementer, Reviewer, Implementer, Reviewer]
    );
    assert_eq!(
        project.git(&["diff", "--name-only", "origin/main", "HEAD", "--", ":!.caf"]),
        "greeting.txt\ntests/greeting.sh"
    );
}

#[test]
#[ignore = "slow"]
fn a_ticket_that_waits_goes_on_waiting_and_one_that_the_base_stopped_goes_on() {
    let project = Project::new().waiting_for_approval();
    project.move_base("echo a >news.txt");
    project
        .json("sync")
        .exits(0)
        .has(json!({"waitingFor": "spec-approval"}));
    project.caf("approve").exits(0);
    project.carry_on().exits(0);
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer]);

    let project = Project::new().with_config("checks", json!(["test -f news.txt"]));
    project.run().exits(5).says("already fails on the base");
    project.move_base("echo a >news.txt");
    project.json("sync --run").exits(0).stands("done", None);
}

#[test]
#[ignore = "slow"]
fn the_publishing_job_takes_a_merge_that_brings_protected_paths() {
    let (path, lines) = (".github/workflows/ci.yml", "a\n\n\n\n\nb\n");
    let hosted = Hosted::started(Project::new().with_file(path, lines), "done");
    hosted.declines(MAINTAINER, PULL, "/caf-sync");
    hosted.push(path, &lines.replace('a', "ours"));
    let others =
        "mkdir -p .caf/tasks/OTHER; echo a >.caf/tasks/OTHER/tasks.md; echo '# A note.' >>caf.yaml";
    hosted.project.move_base(&format!(
        "sed -i s/b/theirs/ {path}; {others}; {CONFLICTING}"
    ));
    hosted.declines(OUTSIDER, PULL, "/caf-sync");
    assert_contains(&hosted.body(), "Comment `/caf-retry-pipeline validate`");

    hosted
        .obeys(MAINTAINER, PULL, "/caf-sync")
        .stands("done", None);
    assert_eq!(hosted.file(path), "ours\n\n\n\n\ntheirs");
    hosted
        .project
        .remote_git(&["merge-base", "--is-ancestor", "main", ISSUE_BRANCH]);
    assert_eq!(hosted.github.pull()["draft"], false);
}

#[test]
fn a_conflict_that_a_person_resolves_first_calls_no_implementer() {
    let project = Project::new().done();
    project.move_base(CONFLICTING);
    project.caf("sync").exits(0);
    project.commit_file("greeting.txt", "hello, world\n");
    project
        .carry_on()
        .exits(0)
        .stands("done", None)
        .has(json!({"warnings": []}));
    assert_eq!(project.calls_of(Implementer), 1);
}
