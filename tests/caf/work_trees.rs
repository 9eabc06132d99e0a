//! `run --worktree` leaves the user's checkout alone.

use crate::support::*;

const START: &str = "run T-1 --worktree --title 'Greet the world'";
const THERE: &str = "../work.worktrees/T-1";

fn with_unfinished_work(project: Project) -> Project {
    project.write("greeting.txt", "half an edit\n");
    project.write("notes.txt", "untracked\n");
    project
}

#[test]
fn the_users_checkout_and_uncommitted_work_are_left_alone() {
    let project = Project::new()
        .with_file(".gitignore", "built\n")
        .with_config("setup", json!(["touch built"]));
    let project = with_unfinished_work(project);
    let before = (
        project.head(),
        project.uncommitted(),
        project.read("greeting.txt"),
    );
    assert_contains(
        &project.caf("run T-1 --title Greet").exits(1).stderr,
        "--worktree",
    );

    project.json(START).exits(0).stands("done", None);
    assert_eq!(
        (
            project.head(),
            project.uncommitted(),
            project.read("greeting.txt")
        ),
        before
    );
    assert_eq!(
        (project.branch().as_str(), project.exists("built")),
        ("main", false)
    );
    assert_eq!(
        project.read(&format!("{THERE}/greeting.txt")),
        "hello, world\n"
    );
    assert!(!project.exists(&format!("{THERE}/built")));
}

#[test]
fn later_commands_find_it_by_key_with_an_untracked_configuration_and_no_remote() {
    let project = Project::new().with_config("spec.approval", "always");
    project.git(&["remote", "remove", "origin"]);
    project.git(&["rm", "--cached", "caf.yaml"]);
    project.git(&["commit", "--message", "Keep the configuration out"]);
    let project = with_unfinished_work(project);
    project.json(START).exits(4);
    project.json(START).exits(4);
    project.json("approve T-1").exits(0);
    project.json("gate T-1").exits(0);
    project.json(&format!("-C {THERE} implement")).exits(0);
    project.json("validate T-1 --dry-run").exits(0);
    project
        .json("run T-1 --title Greet")
        .exits(0)
        .stands("done", None);
    assert_eq!(
        (
            project.branch().as_str(),
            project.read("greeting.txt").as_str()
        ),
        ("main", "half an edit\n")
    );
}

#[test]
fn tickets_run_side_by_side_while_the_user_commits() {
    let calls = "\"$CAF_TEST_CALLS\"";
    let meet = format!(
        "touch {calls}/$CAF_TICKET; until test -e {calls}/go; do sleep 0.05; done; write_code"
    );
    let project = Project::new().with_agent(Implementer, &meet);
    let folder = project.machine.path("agent/calls");
    let project = project.with_variable("CAF_TEST_CALLS", folder.to_str().unwrap());
    let runs = ["T-1", "T-2"].map(|key| {
        let command = project.command(&format!("--json run {key} --worktree --title Greet"));
        let run = std::thread::spawn(|| Run::of(command, ""));
        while !folder.join(key).exists() && !run.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        run
    });
    project.commit_file("notes.txt", "meanwhile\n");
    let mine = project.head();
    std::fs::write(folder.join("go"), "").unwrap();
    for run in runs {
        run.join()
            .unwrap()
            .exits(0)
            .stands("done", None)
            .has(json!({"warnings": []}));
    }
    assert_eq!(project.head(), mine);
}

#[test]
fn a_hand_written_spec_goes_along_and_a_deleted_work_tree_is_made_again() {
    let project = Project::new();
    project.write(
        SPEC,
        "# Greet\n- AC-1: It greets the world. Verify: automated test `tests/greeting.sh`\n",
    );
    project.json("run T-1 --worktree --until review").exits(0);
    std::fs::remove_dir_all(project.root().join(THERE)).unwrap();
    project
        .json("run T-1 --worktree")
        .exits(0)
        .stands("done", None);
    assert_eq!(project.calls(), [Implementer, Reviewer]);
}

#[test]
fn a_start_that_is_refused_leaves_no_work_tree() {
    let project = Project::new();
    for line in [
        "run T-1 --worktree",
        "run T-1 --worktree --ticket missing.md",
    ] {
        project.caf(line).exits(1);
        assert!(
            !project.exists("../work.worktrees")
                && project.git(&["worktree", "list"]).lines().count() == 1
        );
    }
    assert_contains(
        &project.at("gate").caf("run T-1 --worktree").exits(1).stderr,
        "is checked out in",
    );
}

#[test]
fn the_pull_request_does_not_show_where_the_repository_lies() {
    let project = Project::new().with_agent(Implementer, "write_code; echo '# mine' >>caf.yaml");
    let body = project
        .json(START)
        .exits(0)
        .warns("as .git/caf/saved/T-1/")
        .body();
    assert_lacks(&body, project.machine.path("").to_str().unwrap());
}

#[test]
fn a_remote_with_a_relative_path_is_found_from_there() {
    let project = Project::new();
    project.git(&["remote", "set-url", "origin", "../remote.git"]);
    project.json(START).exits(0).stands("done", None);
    assert_eq!(
        project.remote_git(&["rev-parse", BRANCH]),
        project.git(&["rev-parse", BRANCH])
    );
}

#[test]
fn branches_that_the_user_moves_in_another_work_tree_are_theirs() {
    let meet = r#"touch "$agent/calls/here"; until test -e "$agent/calls/go"; do sleep 0.05; done"#;
    let project = Project::new().with_agent(
        Implementer,
        &format!("{meet}; write_code; git branch --force main main~1"),
    );
    let (place, calls) = (
        project.machine.path("linked"),
        project.machine.path("agent/calls"),
    );
    let project = project.with_file("more.txt", "history\n").at("implement");
    project.git(&[
        "worktree",
        "add",
        "-b",
        "first",
        place.to_str().unwrap(),
        "main~1",
    ]);
    let (linked, main) = (
        project.in_folder(place),
        project.git(&["rev-parse", "main"]),
    );
    linked.git(&["merge", "main"]);
    let command = project.command("--json implement");
    let run = std::thread::spawn(|| Run::of(command, ""));
    while !calls.join("here").exists() && !run.is_finished() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    for next in ["second", "third"] {
        linked.commit_file("notes.txt", next);
        linked.git(&["switch", "--create", next]);
    }
    let tips = || project.git(&["rev-parse", "first", "second", "third"]);
    let mine = tips();
    std::fs::write(calls.join("go"), "").unwrap();
    run.join().unwrap().exits(0);
    assert_eq!((tips(), project.git(&["rev-parse", "main"])), (mine, main));
}

#[test]
fn a_waiting_ticket_prints_its_question_and_names_the_spec_where_it_is() {
    let project = Project::new()
        .with_config("worktree", true)
        .with_config("spec.approval", "always")
        .with_call(Planner, 1, ASK_QUESTION)
        .with_call(Planner, 2, "set_status DRAFT");
    project.run().exits(4);
    project.caf("status T-1").says("Q-1 Which language?");
    project.caf("answer T-1 Q-1 English").exits(0);
    project.caf("status T-1").says("T-1 idle: ");
    project.json("status T-1").stands("running", "gate");
    let said = project.caf("run T-1").exits(4).stdout;
    let place = said
        .split_once("next: Read `")
        .unwrap()
        .1
        .split('`')
        .next()
        .unwrap();
    assert_contains(&project.read(place), "English");
}
