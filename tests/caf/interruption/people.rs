//! A person who goes on working while caf runs, and after it is killed.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rustix::process::{Pid, Signal, kill_process_group};

use super::leftovers::{RUN, in_agent, kill_at, watched};
use super::trap::{self, NEVER, wait_until};
use crate::support::*;

/// Each leaves the word `private` somewhere.
const ACTIONS: [&str; 7] = [
    "echo private >>diary.txt",
    "echo private >>greeting.txt",
    "echo private >>notes.txt; git add notes.txt",
    "echo private >>notes.txt; git add notes.txt; git commit -qm private; git tag -f private",
    "echo private >>greeting.txt; git stash -q",
    "git config private.key value; mkdir -p .git/hooks; echo private >>.git/hooks/pre-commit",
    "git switch -qC private; echo private >>more.txt; git add -A; git commit -qm private",
];

fn until_the_watchdog_is_done(project: &Project) {
    wait_until("the watchdog", || {
        project.caf("status --all").stderr.contains("cut short")
    });
}

/// The checkout's files, index, settings and hooks, and every ref that is not caf's.
fn all_that_is_theirs(project: &Project) -> String {
    let refs = project.git(&["for-each-ref"]);
    let refs: Vec<_> = refs
        .lines()
        .filter(|line| !line.ends_with(BRANCH))
        .collect();
    let files = [
        "diary.txt",
        "greeting.txt",
        "notes.txt",
        "more.txt",
        ".git/hooks/pre-commit",
        ".git/config",
        ".git/HEAD",
    ];
    let files = files.map(|path| project.exists(path).then(|| project.read(path)));
    format!(
        "{refs:?} {files:?} {} {}",
        project.git(&["ls-files", "--stage"]),
        project.git(&["stash", "list"])
    )
}

fn beside_a_person() -> Project {
    let moment = format!("label=check; {}", trap::MOMENT);
    let project = Project::new()
        .with_config("worktree", true)
        .with_config("baseBranch", "main");
    let project = watched(
        project
            .with_config("checks", [moment])
            .with_agent(Implementer, &in_agent("write_code")),
    );
    project.git(&["switch", "--create", "mine"]);
    project
}

fn all_moments() -> usize {
    static MOMENTS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        let project = beside_a_person();
        assert!(trap::start(&project, RUN, NEVER).wait().unwrap().success());
        trap::moments(&project)
    });
    *MOMENTS
}

proptest! {
    // `PROPTEST_CASES` makes a run longer.
    #![proptest_config(Config { cases: Config::default().cases / 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    #[ignore = "slow"]
    fn nothing_of_a_persons_is_lost_undone_or_published(
        moment in any::<prop::sample::Index>(),
        meanwhile in prop::collection::vec(prop::sample::select(&ACTIONS[..]), 1..4),
        after_a_kill in prop::option::of(prop::sample::select(&ACTIONS[..])),
    ) {
        let project = beside_a_person();
        let mut caf = trap::hold(&project, RUN, &(moment.index(all_moments()) + 1).to_string());
        meanwhile.iter().for_each(|action| project.as_the_person(action));
        if let Some(action) = after_a_kill {
            kill_process_group(Pid::from_child(&caf), Signal::KILL).unwrap();
            project.as_the_person(action);
        }
        let theirs = all_that_is_theirs(&project);
        trap::release(&project);
        caf.wait().unwrap();
        project.run().exits(0).stands("done", None);
        prop_assert_eq!(all_that_is_theirs(&project), theirs);
        assert_lacks(&project.remote_git(&["log", "--all", "--patch"]), "private");
    }
}

#[test]
fn in_place_a_persons_commit_stays_and_so_does_the_agents_work() {
    let commit = "echo private >diary.txt; git add diary.txt; git commit -qm private";
    for (switch, code, message) in [
        ("", 1, "ai-agent/T-1 was moved"),
        ("git switch -qc mine;", 0, "T-1 done"),
    ] {
        let project = watched(Project::new().with_call(Implementer, 1, &in_agent("write_code")));
        let run = trap::run_with_pause(&project, RUN, "agent", || {
            project.as_the_person(&format!("{switch} {commit}"))
        });
        run.exits(code).says(message);
        assert_eq!(project.git(&["log", "-1", "--format=%s"]), "private");
        assert_eq!(project.read("greeting.txt"), "hello\n");
        assert_lacks(&project.remote_git(&["log", "--all", "--patch"]), "private");
        project.script(Implementer, "write_report SUCCESS");
        project.run().exits(0).stands("done", None);
    }
}

#[test]
fn in_place_a_persons_branch_and_tag_stay_where_they_put_them() {
    let project = watched(Project::new().with_agent(Implementer, &in_agent("write_code")));
    project.as_the_person("git tag old; git branch older");
    let mut theirs = String::new();
    let tips = || project.git(&["rev-parse", "new", "old", "older"]);
    let run = trap::run_with_pause(&project, RUN, "agent", || {
        project.as_the_person("git branch new; git tag -f old main~1; git branch -f older main~1");
        theirs = tips();
    });
    assert_lacks(&run.exits(0).stderr, "undone");
    assert_eq!(tips(), theirs);
}

#[test]
fn what_a_person_does_after_a_kill_is_not_undone_or_taken_for_the_agents() {
    let offence = "write_code; echo '# agent' >>caf.yaml; mkdir -p .git/hooks; echo agent >.git/hooks/pre-push";
    let project = watched(Project::new().with_call(Implementer, 1, &in_agent(offence)));
    kill_at(&project, RUN, "agent");
    until_the_watchdog_is_done(&project);
    project.as_the_person(
        "echo private >diary.txt; echo private >.git/hooks/pre-commit; git remote add other ../other.git",
    );
    project.run().exits(0).warns("may not write caf.yaml");
    assert_eq!(
        (
            project.uncommitted().as_str(),
            project.git(&["remote"]).as_str()
        ),
        ("?? diary.txt", "origin\nother")
    );
    assert!(project.exists(".git/hooks/pre-commit") && !project.exists(".git/hooks/pre-push"));
    assert_lacks(&project.remote_git(&["log", "--all", "--patch"]), "private");
}

#[test]
fn a_killed_planners_spec_is_not_left_where_it_would_pass_for_a_persons() {
    let project =
        watched(Project::new().with_call(Planner, 1, &in_agent("write_spec; set_status APPROVED")));
    kill_at(&project, RUN, "agent");
    until_the_watchdog_is_done(&project);
    assert!(!project.exists(SPEC));
}

#[test]
#[ignore = "slow"]
fn an_edit_or_a_commit_made_after_a_kill_stays() {
    for action in ["", "git add greeting.txt", "git commit -qam Mine"] {
        let project = watched(Project::new().with_call(Implementer, 1, &in_agent("true")));
        kill_at(&project, RUN, "agent");
        until_the_watchdog_is_done(&project);
        project.as_the_person(&format!("echo mine >greeting.txt; {action}"));
        if !project.uncommitted().is_empty() {
            project.run().refuses("uncommitted changes");
        }
        assert_eq!(project.read("greeting.txt"), "mine\n");
        project.commit("The rest");
        let mine = project.head();
        project.run().exits(0);
        project.git(&["merge-base", "--is-ancestor", &mine, "HEAD"]);
    }
}
