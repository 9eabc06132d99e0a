use super::*;

const NEEDS_LIBRARY: &str = "write_code; echo 'grep -q one lib/lib.txt' >>tests/greeting.sh";

rows! { delivers:
    initialised: with_library,
    not_initialised: |project| with_library(project).fresh_clone(),
    moved_by_the_base: |project| {
        let project = with_library(project);
        let clone = project.cloned_with("--recurse-submodules");
        project.after_git("-C lib switch --detach origin/next").with_files(&[]);
        clone
    },
}

/// `lib/lib.txt` says "one", and "two" on the library's branch `next`.
fn with_library(project: Project) -> Project {
    let project = project
        .with_programs(&["basename", "uname", "wc"])
        .after_git("init ../library");
    let library = project.in_folder(project.machine.path("library"));
    library.commit_file("lib.txt", "one\n");
    let library = library.after_git("switch --create next");
    library.commit_file("lib.txt", "two\n");
    library.after_git("switch main");
    let project = project.after_git("config --global protocol.file.allow always");
    project
        .after_git("submodule add ../library lib")
        .with_files(&[])
}

#[test]
#[ignore = "slow"]
fn what_an_agent_writes_inside_is_saved_and_undone_and_proves_nothing() {
    let edit = "echo mine >lib/lib.txt; echo mine >lib/new.txt";
    for (initialised, after) in [
        (true, "true"),
        (true, "git -C lib add ."),
        (true, "git -C lib add .; git -C lib commit -m Mine"),
        (false, "true"),
    ] {
        let proof = "echo 'grep -q mine lib/lib.txt' >tests/greeting.sh";
        let project = with_library(Project::new()).with_call(
            Implementer,
            1,
            &format!("write_code; {edit}; {after}; {proof}"),
        );
        let project = if initialised {
            project
        } else {
            project.fresh_clone()
        };
        let run = project
            .run()
            .exits(0)
            .warns("cannot carry a submodule's files");
        assert_eq!(project.calls_of(Implementer), 2, "{after}: {run}");
        assert_eq!(
            published_changes(&project),
            "greeting.txt\ntests/greeting.sh"
        );
        assert_eq!(
            (project.uncommitted(), project.exists("lib/new.txt")),
            (String::new(), false),
            "{after}"
        );
        let warning = run.json()["warnings"].to_string();
        let patch = warning
            .split_whitespace()
            .find_map(|word| Some(word.split_once(".patch")?.0))
            .unwrap();
        assert_eq!(
            project
                .read(&format!("{patch}.patch"))
                .matches("+mine")
                .count(),
            2
        );
    }
}

#[test]
fn only_the_implementer_may_point_at_another_published_commit() {
    let upgrade = "git -C lib switch --detach origin/next";
    let project = with_library(Project::new())
        .with_agent(Planner, &format!("write_spec; {upgrade}"))
        .with_agent(
            Implementer,
            &format!("grep -q one lib/lib.txt; write_code; {upgrade}"),
        );
    project
        .run()
        .exits(0)
        .warns("The planner may not write lib");
    assert_eq!(
        published_changes(&project),
        "greeting.txt\nlib\ntests/greeting.sh"
    );
    assert_eq!(
        [project.uncommitted(), project.read("lib/lib.txt")],
        ["", "two\n"]
    );
}

#[test]
fn scratch_checkouts_and_new_work_trees_have_them() {
    let project = with_library(Project::new()).with_agent(Implementer, NEEDS_LIBRARY);
    let project = project.with_config("setup", ["test -f lib/lib.txt"].as_slice());
    assert_contains(
        &project
            .json("run T-1 --title Greet --worktree")
            .exits(0)
            .body(),
        FAILS_ON_BASE,
    );
}

#[test]
fn a_persons_changes_inside_are_refused_or_left_alone() {
    let project = with_library(Project::new()).with_agent(
        Reviewer,
        "write_review APPROVE; git -C lib config core.pager mine",
    );
    project.write("lib/notes.txt", "mine\n");
    project.write("lib/lib.txt", "unsaved\n");
    project.caf("run T-1 --title Greet").refuses("lib/lib.txt");
    let project = project.after_git("-C lib restore lib.txt").done();
    assert_eq!(project.read("lib/notes.txt"), "mine\n");
    assert_lacks(&project.read(".git/modules/lib/config"), "mine");
}
