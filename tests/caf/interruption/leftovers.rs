//! What a killed caf leaves behind: processes, half a checkout, and an agent's writes.

use std::os::unix::fs::MetadataExt;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::trap::{self, MOMENT, wait_until};
use crate::support::*;

pub const RUN: &str = "run T-1 --title 'Greet the world'";

pub fn watched(project: Project) -> Project {
    let project = project.with_file(".gitattributes", "greeting.txt filter=moment\n");
    trap::install(&project);
    project
}

pub fn kill_at(project: &Project, line: &str, label: &str) {
    let mut caf = trap::hold(project, line, label);
    kill_process_group(Pid::from_child(&caf), Signal::KILL).unwrap();
    caf.wait().unwrap();
    trap::release(project);
}

pub fn in_agent(script: &str) -> String {
    format!("{script}\nlabel=agent\n{MOMENT}")
}

/// The shell that has this project's lock as its output.
fn watchdog(project: &Project) -> Pid {
    let identity =
        |path: std::path::PathBuf| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let lock = identity(project.root().join(".git/caf/lock")).unwrap();
    let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
    let found = processes
        .find(|process| identity(process.path().join("fd/1")) == Some(lock))
        .unwrap();
    Pid::from_raw(found.file_name().to_str().unwrap().parse().unwrap()).unwrap()
}

#[test]
#[ignore = "slow"]
fn all_that_an_agent_started_ends_with_caf_and_nothing_else_does() {
    let escape = r#"(setsid env -i sh -c 'trap "" TERM; : >"$0"; exec sleep 200' "$agent/calls/away" &)
        until [ -e "$agent/calls/away" ]; do sleep 0.01; done"#;
    for watchdog_dies_too in [false, true] {
        let project = watched(Project::new().with_call(Planner, 1, &in_agent(escape)));
        project.machine.add_system_program("setsid");
        let mut stranger = project
            .machine
            .command("sleep")
            .arg("200")
            .current_dir(project.root())
            .spawn()
            .unwrap();
        let mut caf = trap::hold(&project, RUN, "agent");
        project
            .caf("approve T-1")
            .refuses(&format!("`caf run T-1 --title …`, process {}", caf.id()));
        assert!(project.processes_in_labs() > 1);
        if watchdog_dies_too {
            kill_process(watchdog(&project), Signal::KILL).unwrap();
        }
        caf.kill().unwrap();
        caf.wait().unwrap();
        if watchdog_dies_too {
            project.run().exits(0);
            assert_eq!(project.processes_in_labs(), 0);
        }
        wait_until("the agent's processes to end", || {
            project.processes_in_labs() == 0
        });
        assert_eq!(stranger.try_wait().unwrap(), None);
        stranger.kill().unwrap();
        stranger.wait().unwrap();
    }
}

#[test]
#[ignore = "slow"]
fn a_start_is_repeated_with_no_remote_to_name_the_base() {
    for (line, label) in [
        (RUN, "checkout-index"),
        (&format!("{RUN} --worktree"), "smudge"),
    ] {
        let project = watched(Project::new()).with_file(".caf/.gitattributes", "*.json eol=crlf\n");
        project.git(&["remote", "remove", "origin"]);
        kill_at(&project, line, label);
        project.json(line).exits(0).stands("done", None);
        assert_lacks(&project.git(&["worktree", "list", "--porcelain"]), "locked");
    }
}

#[test]
fn half_a_switch_is_taken_back_but_a_persons_edit_is_not() {
    let project = watched(Project::new()).at("review");
    project.git(&["switch", "main"]);
    kill_at(&project, RUN, "smudge");
    assert!(project.exists(SPEC) && project.exists(".git/index.lock"));
    project.write("greeting.txt", "mine\n");
    project.run().refuses("uncommitted changes");
    assert_eq!(project.uncommitted(), " M greeting.txt");
    project.git(&["restore", "greeting.txt"]);
    project.run().exits(0).stands("done", None);
}

#[test]
fn a_finished_agent_is_not_called_again_and_its_offence_is_not_forgotten() {
    let project = watched(
        Project::new().with_agent(Reviewer, "write_review APPROVE; echo mine >greeting.txt"),
    );
    let project = project.at("review");
    kill_at(&project, RUN, "checkout-index");
    project
        .run()
        .exits(0)
        .warns("The reviewer may not write greeting.txt");
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer]);
}

#[test]
fn a_killed_planner_approves_nothing() {
    let commit = "git add -A; git commit -qm Approve";
    for afterwards in ["", commit, &format!("{commit}; git switch -q main")] {
        let script = in_agent(&format!(
            "unset TRAP; write_spec; set_status APPROVED; {afterwards}\nTRAP=$agent/calls"
        ));
        let project = Project::new().with_config("spec.approval", "always");
        let project = watched(
            project
                .with_call(Planner, 1, &script)
                .with_call(Planner, 2, "true"),
        );
        kill_at(&project, RUN, "agent");
        project
            .run()
            .exits(4)
            .has(json!({"waitingFor": "spec-approval"}));
    }
}

#[test]
fn a_resume_that_was_cut_short_is_spent_once_and_does_not_swallow_the_next() {
    let project = watched(Project::new().with_agent(Reviewer, "write_review DEFER"));
    let project = project.with_config("orchestration.maxOrchestrationRetries", 3);
    project.run().exits(5);
    for (finish, resumes) in [("resume --run", 1), ("open-pr", 2)] {
        kill_at(&project, "resume --run", "push");
        project
            .json(finish)
            .exits(5)
            .has(json!({"counters": {"resumes": resumes}}));
    }
    project
        .json("resume --run")
        .exits(5)
        .has(json!({"counters": {"resumes": 3}}));
}

#[test]
fn status_tells_of_a_killed_command_until_it_is_repeated() {
    let project = watched(Project::new().with_call(Implementer, 1, &in_agent("true")));
    let mut caf = trap::hold(&project, RUN, "agent");
    assert_lacks(&project.caf("status").exits(0).stderr, "cut short");
    caf.kill().unwrap();
    caf.wait().unwrap();
    trap::release(&project);
    wait_until("the watchdog to let go", || {
        project.caf("status").stderr.contains("cut short")
    });
    project.caf("status --all").exits(0).says(&format!(
        "`caf run T-1 --title …`, process {}, was cut short",
        caf.id()
    ));
    project.run().exits(0);
    assert_lacks(&project.caf("status").exits(0).stderr, "cut short");
}

#[test]
#[ignore = "slow"]
fn no_lock_of_a_killed_git_stays() {
    let of_files = [
        "index.lock",
        "HEAD.lock",
        "packed-refs.lock",
        "refs/heads/ai-agent/T-1.lock",
    ];
    for (format, locks) in [
        ("files", &of_files[..]),
        ("reftable", &["index.lock", "reftable/tables.list.lock"]),
    ] {
        let project = watched(Project::new().with_call(Implementer, 1, &in_agent("true")));
        let remote = project.remote();
        let project =
            project.cloned_by(&["clone", "--ref-format", format, remote.to_str().unwrap()]);
        kill_at(&project, RUN, "agent");
        locks
            .iter()
            .for_each(|lock| project.write(&format!(".git/{lock}"), ""));
        project.run().exits(0).stands("done", None);
        assert!(
            !locks
                .iter()
                .any(|lock| project.exists(&format!(".git/{lock}"))),
            "{format}"
        );
    }
}

#[test]
fn a_commit_that_waits_in_an_editor_keeps_its_lock() {
    for (is_killed, commit) in [(true, "--all"), (true, "greeting.txt"), (false, "--all")] {
        let project = watched(Project::new().with_call(Implementer, 1, &in_agent("true")));
        let mut caf = trap::hold(&project, RUN, "agent");
        if is_killed {
            caf.kill().unwrap();
            caf.wait().unwrap();
            wait_until("the watchdog to let go", || {
                project.caf("status").stderr.contains("cut short")
            });
        }
        project.write("greeting.txt", "mine\n");
        let editor = ": >../editing; until test -e ../saved; do sleep 0.02; done; echo Mine >";
        let mut git = project.machine.command("git");
        let mut git = git
            .current_dir(project.root())
            .env("GIT_EDITOR", editor)
            .args(["commit", "--quiet", commit])
            .spawn()
            .unwrap();
        wait_until("the editor", || project.exists("../editing"));
        trap::release(&project);
        assert!(!caf.wait().unwrap().success());
        project.run().refuses("a `git commit` is under way");
        project.write("../saved", "");
        assert!(git.wait().unwrap().success());
        assert_eq!(
            [
                project.git(&["show", "HEAD:greeting.txt"]),
                project.uncommitted()
            ],
            ["mine", ""]
        );
    }
}

#[test]
fn what_a_switch_wrote_before_a_killed_commit_is_no_persons_edit() {
    let project = watched(Project::new().with_agent(Reviewer, "write_review DEFER"));
    project.run().exits(5);
    project.git(&["switch", "main"]);
    kill_at(&project, "resume T-1", "--index-info");
    project.json("resume T-1 --run").exits(5);
    assert_eq!(project.uncommitted(), "");
}

#[test]
fn finishing_a_killed_commit_spares_what_a_person_has_edited_since() {
    let project = watched(Project::new()).at("implement");
    kill_at(&project, "implement", "--index-info");
    project.write("greeting.txt", "mine\n");
    project.run().refuses("uncommitted changes: greeting.txt");
    assert_eq!(
        [project.read("greeting.txt"), project.uncommitted()],
        ["mine\n", " M greeting.txt"]
    );
    assert_eq!(project.git(&["show", "HEAD:greeting.txt"]), "hello, world");
}
