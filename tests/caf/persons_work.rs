//! caf keeps a person's files, settings and history, and says so when it has to stop.

use crate::support::*;

const START: &str = "run T-1 --title Greet";

fn colleague_on_the_branch(project: &Project) -> Project {
    let colleague = project.fresh_clone();
    colleague.git(&["switch", BRANCH]);
    colleague
}

#[test]
fn a_switch_overwrites_no_ignored_file() {
    for (tracked, mine) in [
        ("conf.local", "conf.local"),
        ("conf.local/a", "conf.local"),
        ("conf.local", "conf.local/a"),
    ] {
        let project = Project::new().with_file(tracked, "shared\n");
        project.git(&["switch", "--create", "mine"]);
        project.git(&["rm", "-r", "conf.local"]);
        project.commit_file(".gitignore", "conf.local\n");
        project.git(&["remote", "set-head", "origin", "main"]);
        project.write(mine, "mine\n");
        project.caf(START).refuses("conf.local");
        assert_eq!(
            (project.read(mine).as_str(), project.branch().as_str()),
            ("mine\n", "mine")
        );
    }
}

#[test]
fn a_fast_forward_overwrites_no_ignored_file() {
    let project = Project::new()
        .with_file(".gitignore", "conf.local\n")
        .waiting_for_approval();
    let colleague = colleague_on_the_branch(&project);
    colleague.write("conf.local", "shared\n");
    colleague.git(&["add", "--force", "conf.local"]);
    colleague.commit("Share the settings");
    colleague.push();
    project.write("conf.local", "mine\n");
    project.caf("run T-1").refuses("conf.local");
    assert_eq!(project.read("conf.local"), "mine\n");
}

#[test]
fn an_agents_file_overwrites_no_ignored_file() {
    let project = Project::new().with_file(".gitignore", "*.local\n");
    let project = project.with_agent(Implementer, "write_code; echo shared >conf");
    project.write("conf/a.local", "mine\n");
    project.caf(START).refuses("conf/a.local");
    assert_eq!(
        [project.read("conf/a.local"), project.uncommitted()],
        ["mine\n", ""]
    );
    std::fs::remove_file(project.root().join("conf/a.local")).unwrap();
    project.carry_on().exits(0).stands("done", None);
    assert_eq!(
        (project.read("conf").as_str(), project.calls_of(Implementer)),
        ("shared\n", 1)
    );
}

#[test]
fn a_saved_copy_is_exact_and_only_the_log_is_redacted() {
    const SECRET: &str = "dummy-secret-0123456789";
    const PATCH: &str = ".git/caf/saved/T-1/001-undone.patch";
    let script = format!(
        "write_review APPROVE; echo {SECRET} >idea.txt; printf 'a\\r\\nb\\n' >mixed.txt
        git init -q inner; echo {SECRET} >inner/file"
    );
    let project = Project::new()
        .with_file(".gitattributes", "*.txt text\n")
        .with_agent(Reviewer, &script);
    let project = project.with_variable("SHOP_TOKEN", SECRET);
    project.git(&["config", "core.safecrlf", "true"]);
    assert_lacks(&project.run().exits(0).warns(PATCH).to_string(), SECRET);

    project.git(&["apply", PATCH]);
    assert_eq!(project.read("idea.txt"), format!("{SECRET}\n"));
    assert_contains(
        &project.read(PATCH),
        "Kept whole: .git/caf/saved/T-1/001-undone/mixed.txt\n",
    );
    assert_eq!(
        project.read(".git/caf/saved/T-1/001-undone/mixed.txt"),
        "a\r\nb\n"
    );
    assert_contains(
        &project.read(".git/caf/saved/T-1/001-undone/inner/file"),
        SECRET,
    );

    project
        .caf("log --step undone")
        .exits(0)
        .says("+[redacted]");
    let mut search = project.machine.command("grep");
    search
        .args(["-r", SECRET])
        .arg(project.root().join(".git/caf/logs"));
    Run::of(search, "").exits(1);
}

#[test]
fn a_folder_that_became_a_link_is_committed_or_undone() {
    let project = Project::new().with_files(&[("d/x", "x\n"), ("other/y", "y\n")]);
    let project = project.with_agent(Implementer, "write_code; mv d e; ln -s e d");
    let project = project
        .with_agent(Reviewer, "write_review APPROVE; mv other f; ln -s f other")
        .done();
    let files = project.git(&[
        "ls-tree",
        "-r",
        "--name-only",
        "HEAD",
        "d",
        "e",
        "f",
        "other",
    ]);
    assert_eq!(
        (files.as_str(), project.uncommitted().as_str()),
        ("d\ne/x\nother/y", "")
    );
}

#[test]
fn the_setting_that_lets_a_failed_commit_through_is_kept() {
    let project = Project::new().with_file(".gitattributes", "*.txt text\n");
    let project = project.with_agent(
        Implementer,
        r"write_code; printf 'a\r\n' >dos.txt; git config core.editor evil",
    );
    project.git(&["config", "core.safecrlf", "true"]);
    project.caf(START).refuses("dos.txt");
    project.git(&["config", "core.safecrlf", "false"]);
    project.carry_on().exits(0).stands("done", None);
    assert_contains(&project.read(".git/config"), "safecrlf = false");
    assert_lacks(&project.read(".git/config"), "evil");
    assert_eq!(
        (
            project.git(&["show", "HEAD:dos.txt"]).as_str(),
            project.calls_of(Implementer)
        ),
        ("a", 1)
    );
}

/// Runs the first command that the hint names.
fn follow_hint(project: &Project, run: &Run) {
    let command = run
        .stderr
        .rsplit("hint: ")
        .next()
        .unwrap()
        .split('`')
        .nth(1)
        .unwrap();
    project.git(&command.split(' ').skip(1).collect::<Vec<_>>());
}

/// A waiting ticket whose last commit, which is pushed, adds `oops.txt`.
fn with_pushed_mistake() -> Project {
    let project = Project::new().waiting_for_approval();
    project.commit_file("oops.txt", "private\n");
    project.push();
    project
}

fn remove_last_commit_on_the_remote(project: &Project) {
    project.remote_git(&[
        "update-ref",
        &format!("refs/heads/{BRANCH}"),
        &format!("{BRANCH}~"),
    ]);
}

fn rebase_on_a_newer_base(project: &Project) {
    project.git(&["switch", "main"]);
    project.commit_file("newer.txt", "newer\n");
    project.push();
    project.git(&["rebase", "main", BRANCH]);
}

#[track_caller]
fn assert_finishes_without(project: &Project, commit: &str) {
    project.caf("approve T-1").exits(0);
    project.carry_on().exits(0).stands("done", None);
    assert_lacks(&project.remote_git(&["rev-list", BRANCH]), commit);
    assert_eq!(
        project
            .remote_git(&["log", "--format=%s", BRANCH])
            .matches("T-1: plan")
            .count(),
        1
    );
}

#[test]
#[ignore = "slow"]
fn a_commit_that_a_force_push_removed_is_kept_here_and_not_pushed_again() {
    for fetched_by_hand in [false, true] {
        let project = with_pushed_mistake();
        let mistake = project.head();
        remove_last_commit_on_the_remote(&project);
        if fetched_by_hand {
            project.git(&["fetch"]);
            project.git(&["switch", "main"]);
        }
        project.carry_on().exits(4).says("refs/caf/replaced/T-1/");
        assert_finishes_without(&project, &mistake);
        assert_contains(
            &project.git(&["for-each-ref", "refs/caf/replaced"]),
            &mistake,
        );
    }
}

#[test]
fn work_on_top_of_a_removed_commit_stops_until_it_is_moved_over() {
    let project = with_pushed_mistake();
    let mistake = project.head();
    project.commit_file("mine.txt", "mine\n");
    remove_last_commit_on_the_remote(&project);
    let before = project.snapshot();
    let run = project.caf("open-pr").refuses("rewritten on the remote");
    assert_eq!(project.snapshot(), before);
    follow_hint(&project, &run);
    assert_finishes_without(&project, &mistake);
    assert!(project.exists("mine.txt") && !project.exists("oops.txt"));
}

#[test]
fn a_force_push_while_the_steps_run_is_not_undone() {
    let project = with_pushed_mistake();
    let (mistake, earlier) = (project.head(), project.git(&["rev-parse", "HEAD~"]));
    // The agent can write only here, so this is where the remote must be for it to stand in for a colleague.
    let remote = project.machine.path("agent/calls/remote.git");
    std::fs::rename(project.remote(), &remote).unwrap();
    std::os::unix::fs::symlink(&remote, project.remote()).unwrap();
    let force = format!(
        "git --git-dir {} update-ref refs/heads/{BRANCH} {earlier}",
        remote.display()
    );
    project.script(Reviewer, &format!("write_review APPROVE; {force}"));
    project.caf("approve").exits(0);
    project.caf("run").refuses("rewritten on the remote");
    assert_lacks(&project.remote_git(&["rev-list", BRANCH]), &mistake);
}

#[test]
fn a_rebase_on_the_remote_is_followed() {
    let project = Project::new().waiting_for_approval();
    let (old, colleague) = (project.head(), colleague_on_the_branch(&project));
    rebase_on_a_newer_base(&colleague);
    colleague.git(&["push", "--force", "origin", BRANCH]);
    project.carry_on().exits(4);
    assert_finishes_without(&project, &old);
}

#[test]
fn a_rewrite_here_stops_until_the_person_has_pushed_it() {
    let reset = |project: &Project| drop(project.git(&["reset", "--hard", "HEAD~"]));
    for rewrite in [rebase_on_a_newer_base, reset] {
        let project = with_pushed_mistake();
        let old = project.head();
        rewrite(&project);
        let before = project.snapshot();
        let run = project.caf("run").refuses("rewritten here");
        assert_eq!(project.snapshot(), before);
        follow_hint(&project, &run);
        assert_finishes_without(&project, &old);
    }
}

#[test]
fn copies_of_a_commit_are_not_merged_even_with_no_reflog() {
    let project = with_pushed_mistake();
    let mut amend = project.machine.command("git");
    amend
        .current_dir(project.root())
        .env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z");
    amend.args(["commit", "--amend", "--no-edit"]);
    Run::of(amend, "").exits(0);
    project.git(&["reflog", "expire", "--expire=all", "--all"]);
    follow_hint(
        &project,
        &project.caf("run").refuses("copies of the same commits"),
    );
    project.carry_on().exits(4);
}

/// Reaches the remote through a stand-in for ssh, in which `$2` is the command for the other side.
fn behind_ssh(project: Project, script: &str, silence_ms: &str) -> Project {
    let ssh = project.machine.path("ssh.sh");
    std::fs::write(&ssh, script).unwrap();
    project.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("localhost:{}", project.remote().display()),
    ]);
    let project = project.with_variable("GIT_SSH_COMMAND", &format!("sh {}", ssh.display()));
    project
        .with_variable("GIT_SSH_VARIANT", "simple")
        .with_variable("CAF_TEST_SILENCE_MS", silence_ms)
}

#[test]
fn a_silent_remote_gets_a_progress_line_and_then_a_timeout() {
    let project = behind_ssh(
        Project::new(),
        "echo $$ >>\"$0.ids\"; exec sleep 300",
        "500",
    );
    let mut run = project.caf(START).refuses("`git push` timed out");
    for command in ["ls-remote", "fetch", "push"] {
        run = run.says(&format!("Waiting for the remote to answer `git {command}`"));
    }
    project.json("status").stands("running", "open-pr");
    for id in std::fs::read_to_string(project.machine.path("ssh.sh.ids"))
        .unwrap()
        .lines()
    {
        assert_lacks(
            &std::fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap_or_default(),
            "sleep",
        );
    }
}

#[test]
#[ignore = "slow"]
fn a_slow_transfer_is_not_cut_off() {
    let project = Project::new();
    let colleague = project.fresh_clone();
    let noise = (0..200_000u64).scan(1u64, |seed, _| {
        *seed = seed
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        Some(format!("{:08x}\n", *seed >> 32))
    });
    colleague.commit_file("large.txt", &noise.collect::<String>());
    colleague.push();
    project.git(&["remote", "set-head", "origin", "main"]);
    project.machine.add_system_program("dd");
    let trickle = r#"sh -c "git ${2#git-}" | while dd bs=16384 count=1 of="$0.part" 2>/dev/null; [ -s "$0.part" ]
        do cat "$0.part"; sleep 0.1; done"#;
    let project = behind_ssh(project, trickle, "4000");
    assert_lacks(
        &project.caf("plan T-1 --title Greet").exits(0).stderr,
        "timed out",
    );
    assert!(project.exists("large.txt"));
}
