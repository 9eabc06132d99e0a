//! Nothing that an earlier run left decides a result.

use super::*;

on_every_system!(
    what_a_run_or_a_mutant_leaves_is_gone_for_the_next,
    what_another_branch_did_to_the_dependencies_is_undone,
    what_a_killed_run_left_is_gone,
    install_follows_whatever_it_reads,
);

const LEAVES: &str = "mkdir job.lock ~/job.lock $TMPDIR/job.lock";

fn what_a_run_or_a_mutant_leaves_is_gone_for_the_next(system: System) {
    let project = Project::new()
        .with_files(&[(".gitignore", "*.lock\n"), ("fee.sh", "")])
        .on(system);
    project.change_that_tests("locks", &format!("{LEAVES}; sh fee.sh"));
    project.commit_file("fee.sh", "[ 1 -lt 2 ] || :\n[ 3 -lt 4 ] || :\n");
    for _ in 0..2 {
        project
            .concludes("", "PROVED", "")
            .has(json!({"mutants": {"caught": 0, "survived": 2}}));
    }
}

fn what_another_branch_did_to_the_dependencies_is_undone(system: System) {
    let project = Project::new().with_file(".gitignore", "node_modules/\n");
    let install =
        "mkdir -p node_modules/dep; echo 10 >node_modules/dep/limit; touch node_modules/dep/other";
    let project = project.with_config("install", [install]).on(system);
    let tamper = "cd node_modules/dep; touch -r limit new; echo 99 >limit; touch -r new limit; rm other; cd ../..";
    project
        .change_that_tests("tamper", tamper)
        .concludes("", "PROVED", "");
    project
        .change_that_tests("wrong", "grep -q 99 node_modules/dep/limit")
        .concludes("", "FAIL", "");
    let intact = "grep -q 10 node_modules/dep/limit; test -e node_modules/dep/other; test ! -e node_modules/dep/new";
    project
        .change_that_tests("right", intact)
        .concludes("", "PROVED", "");
}

fn what_a_killed_run_left_is_gone(system: System) {
    let project = Project::new()
        .with_file(".gitignore", "*.lock\n")
        .on(system);
    let hangs_once = "if mkdir $MACHINE/agent/calls/began; then sleep 200; fi";
    project.change_that_tests("locks", &format!("{LEAVES}; {hangs_once}"));
    let mut caf = project.command("check").spawn().unwrap();
    while !project.machine.path("agent/calls/began").exists() {
        assert_eq!(caf.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    caf.kill().unwrap();
    caf.wait().unwrap();
    project
        .concludes("", "PROVED", "")
        .has(json!({"warnings": []}));
}

fn install_follows_whatever_it_reads(system: System) {
    let project = Project::new();
    let script = project
        .spelled_out("echo >>$MACHINE/agent/calls/installs; mkdir vendor; cp third/* vendor");
    let project = project.with_files(&[
        (".gitignore", "vendor/\n"),
        ("install.sh", &script),
        ("third/limit", "10\n"),
    ]);
    let project = project.with_config("install", ["sh install.sh"]).on(system);
    let installs = || project.planted("agent/calls/installs").len();
    project
        .change_that_tests("same", "grep -q 10 vendor/limit")
        .concludes("", "PROVED", "");
    assert_eq!(installs(), 1);
    project
        .change_that_tests("edited", "grep -q 10 vendor/limit")
        .commit_file("third/limit", "99\n");
    project.concludes("", "FAIL", "");
    project
        .change_that_tests("added", "test ! -e vendor/more")
        .commit_file("third/more", "");
    project.concludes("", "FAIL", "");
    project.concludes("same", "PROVED", "");
    assert_eq!(installs(), 3);
}

#[test]
#[ignore = "slow"]
fn a_tracked_file_that_the_set_up_made_executable_stays_so_in_the_lab_alone() {
    for key in ["install", "setup"] {
        let project = Project::new()
            .with_file("tool", "#!/bin/sh\n")
            .with_config(key, ["chmod +x tool"]);
        let project = project.with_config("checks", ["./tool"]);
        project.change_that_tests("uses-it", "./tool");
        for _ in 0..2 {
            project
                .concludes("", "PROVED", "")
                .has(json!({"checks": [{"status": PASS}], "warnings": []}));
        }
        project.git(&["switch", "main"]);
        let project = project.done();
        assert_contains(&project.git(&["ls-tree", BRANCH, "tool"]), "100644");
    }
}

#[test]
fn the_mode_of_a_folder_is_put_back() {
    let project = Project::new()
        .with_file(".gitignore", "vendor/\n")
        .with_config("install", ["mkdir -m 755 vendor"]);
    let folders = ". tests vendor ~";
    let script =
        format!("if ls -ld {folders} | grep -v ^drwxr-xr-x; then exit 1; fi; chmod 750 {folders}");
    project.change_that_tests("modes", &script);
    for _ in 0..2 {
        project.concludes("", "PROVED", "");
    }
}

#[test]
fn git_in_the_lab_has_the_branch_the_remote_and_room_for_hooks() {
    let project = Project::new();
    let script = "touch .git/hooks/pre-commit; git symbolic-ref HEAD; git remote get-url origin | grep remote.git";
    project
        .change_that_tests("asks-git", script)
        .concludes("", "PROVED", "");
}
