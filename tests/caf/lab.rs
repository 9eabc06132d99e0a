//! Checks and proofs run in a lab that caf keeps, and leave the checkout to the person.

use std::fs;
use std::path::PathBuf;
use std::thread::JoinHandle;

use crate::support::*;

const GREETING: &str = "automated test `tests/greeting.sh`";
const GREETS: &str = "grep -q world greeting.txt\n";

/// The greeting and its test are changed, and not committed.
fn changed(project: Project, test: &str) -> Project {
    project.write("greeting.txt", "hello, world\n");
    project.write("tests/greeting.sh", test);
    project.git(&["add", "tests"]);
    project.write(
        SPEC,
        &format!("## Acceptance Criteria\n- AC-1: It greets. Verify: {GREETING}\n"),
    );
    project
}

impl Project {
    /// A place where children may write.
    fn shared(&self, name: &str) -> PathBuf {
        self.machine.path("agent/calls").join(name)
    }

    /// A command that counts its runs.
    fn counter(&self, name: &str) -> String {
        format!("echo >>'{}'", self.shared(name).display())
    }

    fn count(&self, name: &str) -> usize {
        fs::read_to_string(self.shared(name))
            .unwrap_or_default()
            .len()
    }

    /// A command that waits until the test lets it go.
    fn pause(&self) -> String {
        format!(
            "{}; until test -e '{}'; do sleep 0.02; done\n",
            self.counter("paused"),
            self.shared("go").display()
        )
    }

    fn start_until_paused(&self, line: &str) -> JoinHandle<Run> {
        let (command, before) = (
            self.command(&format!("--json {line}")),
            self.count("paused"),
        );
        let run = std::thread::spawn(|| Run::of(command, ""));
        while self.count("paused") == before && !run.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        run
    }

    /// Every file of the checkout and of git's folder, but for objects and caf's own.
    fn every_byte(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let (mut pending, mut files) = (vec![self.root().to_owned()], Vec::new());
        while let Some(path) = pending.pop() {
            if path.is_file() && !path.ends_with("validate-report.md") {
                files.push((path.clone(), fs::read(path).unwrap()));
            } else if path.is_dir()
                && !path.ends_with(".git/objects")
                && !path.ends_with(".git/caf")
            {
                pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            }
        }
        files.sort();
        files
    }
}

#[test]
fn whatever_the_person_does_during_a_proof_stays_and_changes_no_verdict() {
    for (line, action, is_stale) in [
        (
            "validate T-1",
            "echo new >diary.txt; echo more >>old.txt; mv other.txt moved.txt",
            true,
        ),
        (
            "validate T-1",
            "echo '- AC-2: More. Verify: manual' >>.caf/tasks/T-1/requirements.md",
            true,
        ),
        ("validate T-1 --dry-run", "echo broken >greeting.txt", true),
        (
            "validate T-1",
            "git switch -qc mine; git commit -qam Mine; git push -qu origin mine",
            true,
        ),
        (
            "validate T-1 --dry-run",
            "cp .git/index .git/index.lock; git remote add other ../other.git",
            false,
        ),
        (
            "validate T-1",
            "git stash -q; git tag before; mkdir .git/rebase-merge",
            true,
        ),
    ] {
        let project = Project::new();
        let test = project.pause() + GREETS;
        let project = changed(project, &test);
        ["old.txt", "other.txt"]
            .iter()
            .for_each(|path| project.write(path, "mine\n"));
        let run = project.start_until_paused(line);
        project.as_the_person(action);
        let theirs = project.every_byte();
        fs::write(project.shared("go"), "").unwrap();
        let run = run
            .join()
            .unwrap()
            .exits(0)
            .has(json!({"criteria": [{"status": PASS, "withoutChange": "fails"}]}));
        assert!(project.every_byte() == theirs, "{action}");
        assert_eq!(
            run.stdout.contains("\"stale\""),
            is_stale,
            "{action}: {run}"
        );
        assert_eq!(
            run.stdout.contains("Your files have changed since."),
            is_stale,
            "{action}: {run}"
        );
    }
}

#[test]
fn nothing_that_a_proof_does_reaches_the_checkout() {
    let project = Project::new().with_config("sandbox.mode", "off");
    let test = "git config core.editor evil; git branch mine; echo x >litter; rm greeting.txt; ln -s .. greeting.txt\n";
    let project = changed(project, test);
    let before = project.every_byte();
    project
        .json("validate T-1")
        .exits(3)
        .says("changed tracked files, which caf put back: greeting.txt");
    assert!(project.every_byte() == before);
}

#[test]
fn after_a_kill_the_lab_is_repaired_and_nothing_of_the_persons_is_undone() {
    let project = Project::new();
    let test = format!(
        "test ! -e litter || exit 1; {GREETS}test -e '{}' || {{ touch litter; rm greeting.txt; {} }}\n",
        project.shared("go").display(),
        project.pause()
    );
    let project = changed(project, &format!("set -e\n{test}"));
    let mut caf = project
        .command("validate T-1")
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while project.count("paused") == 0 {
        assert!(caf.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    caf.kill().unwrap();
    caf.wait().unwrap();
    let [lab] = &project.labs()[..] else {
        panic!("one lab")
    };
    fs::File::open(lab.with_extension("lock"))
        .unwrap()
        .lock()
        .unwrap();
    lab.join("git")
        .read_dir()
        .unwrap()
        .for_each(|dir| fs::write(dir.unwrap().path().join("index.lock"), "").unwrap());
    project.as_the_person(
        "echo mine >diary.txt; git remote add other ../other.git; git commit -qm Mine -- tests",
    );
    let theirs = project.every_byte();
    fs::write(project.shared("go"), "").unwrap();
    project.json("validate T-1 --dry-run").exits(0);
    assert!(project.every_byte() == theirs);
    assert_eq!(project.labs().len(), 1);
}

#[test]
fn install_runs_again_only_when_the_command_or_what_it_read_differs() {
    let project =
        Project::new().with_files(&[("package-lock.json", "1"), (".gitignore", "tools/\n")]);
    let (install, setup) = (
        project.counter("install") + "; mkdir tools; cat package-lock.json >tools/a",
        project.counter("setup"),
    );
    let project = project
        .with_config("install", [&*install])
        .with_config("setup", [setup]);
    let project = changed(project, &format!("test -e tools/a && {GREETS}"));
    let counts = || {
        project.judges(&[(GREETING, PASS, "; fails without the change")]);
        (project.count("install"), project.count("setup"))
    };
    assert_eq!([counts(), counts()], [(1, 2), (1, 2)]);
    project.write("greeting.txt", "hello again, world\n");
    assert_eq!(counts(), (1, 3));
    project.replace("caf.yaml", ">tools/a", ">tools/a; touch tools/b");
    assert_eq!(counts(), (2, 5));
    // The base keeps the old dependencies.
    project.write("package-lock.json", "2");
    assert_eq!([counts(), counts()], [(3, 6), (3, 6)]);
}

#[test]
fn the_base_is_not_blamed_for_an_install_that_is_out_of_date() {
    let files = [
        ("get.sh", "mkdir tools; cp version tools\n"),
        ("version", "1"),
        (".gitignore", "tools/\n"),
    ];
    let project = Project::new()
        .with_files(&files)
        .with_config("install", ["sh get.sh"]);
    let project = changed(
        project.with_config("checks", ["grep -qf version tools/version"]),
        GREETS,
    );
    project.json("validate T-1").exits(0);
    project.as_the_person("echo 2 >version; git commit -qm Upgrade version; git push -q");
    assert_lacks(
        &project.json("validate T-1").stdout,
        "already fails on the base",
    );
    project.json("validate T-1").exits(0);
}

#[test]
fn going_to_the_base_rewrites_only_what_differs_and_keeps_no_build_output() {
    let project = Project::new().with_files(&[("same.txt", "same\n"), (".gitignore", "out\n")]);
    let project = project.with_config(
        "setup",
        ["if grep -q world greeting.txt; then touch out; fi"],
    );
    let project = changed(project, "test -e out\n");
    let written = || {
        project.judges(&[(GREETING, PASS, "; fails without the change")]);
        let files = ["same.txt", "tests/greeting.sh"]
            .map(|path| project.labs()[0].join("trees/work").join(path));
        files.map(|file| file.metadata().unwrap().modified().unwrap())
    };
    assert_eq!(written(), written());
}

#[test]
fn a_failure_on_the_base_is_confirmed_once_and_after_a_failed_proof_the_others_are_not_tried_there()
{
    let project = Project::new().with_file("tests/bad.sh", "false\n");
    let test = format!("{}; {GREETS}", project.counter("proof"));
    let project = changed(project, &test);
    project.judges(&[
        (GREETING, PASS, "; fails without the change"),
        (GREETING, PASS, "; fails without the change"),
    ]);
    assert_eq!(project.count("proof"), 3);
    project.judges(&[(GREETING, PASS, "; fails without the change")]);
    assert_eq!(project.count("proof"), 5);
    project.judges(&[
        (GREETING, PASS, "exit 0"),
        ("automated test `tests/bad.sh`", FAIL, "exit 1"),
    ]);
    assert_eq!(project.count("proof"), 6);
}

#[test]
fn with_no_install_the_lab_keeps_a_copy_of_what_the_checkout_has_installed() {
    let project = Project::new().with_file(".gitignore", "node_modules/\n.venv/\n");
    project.write(
        ".venv/bin/greet",
        &format!("cat '{}/greeting.txt'\n", project.root().display()),
    );
    project.write("node_modules/words/wanted", "world\n");
    let project = changed(
        project,
        "touch node_modules/cache; sh .venv/bin/greet | grep -qf node_modules/words/wanted\n",
    );
    project
        .judges(&[(GREETING, PASS, "; fails without the change")])
        .has(json!({"warnings": []}));
    assert!(!project.exists("node_modules/cache"));
    project.write("node_modules/words/wanted", "moon\n");
    project.judges(&[(GREETING, FAIL, "exit 1")]);
}

#[test]
fn a_ticket_gets_no_pass_from_a_fix_that_git_was_told_to_overlook() {
    let project = Project::new()
        .with_agent(Implementer, WRONG_CODE)
        .at("validate");
    project.git(&["update-index", "--skip-worktree", "greeting.txt"]);
    project.write("greeting.txt", "hello, world\n");
    project.json("validate --dry-run").exits(0);
    project
        .json("validate")
        .exits(3)
        .has(json!({"criteria": [{"status": FAIL}]}));
}

#[test]
fn with_no_sandbox_a_proof_that_may_have_read_the_checkout_is_told_on() {
    let project = Project::new().with_config("sandbox.mode", "off");
    let work = format!(
        "write_code; echo 'grep -H world {}/greeting.txt' >tests/greeting.sh",
        project.root().display()
    );
    project
        .with_agent(Implementer, &work)
        .run()
        .exits(0)
        .warns("could not try the proofs on the commit's own files");
}

#[test]
fn a_build_sees_the_tags_and_those_folders_beside_the_repository_that_are_readable() {
    for (readable, status, reason) in [
        (json!([]), UNVERIFIED, "readable: [\"../common/wanted\"]"),
        (json!(["../common"]), PASS, "; fails without the change"),
    ] {
        let project = Project::new().with_config("sandbox.readable", readable);
        project.git(&["tag", "v1"]);
        project.write("../common/wanted", "world\n");
        let test = "git describe --tags | grep -q v1 && grep -qf ../common/wanted greeting.txt\n";
        changed(project, test).judges(&[(GREETING, status, reason)]);
    }
}

#[test]
fn the_lab_is_in_no_hidden_folder() {
    for (state, place) in [
        ("home/.local/state", "/home/caf-labs/"),
        ("state", "/state/caf/labs/"),
    ] {
        let project = Project::new();
        let state = project.machine.path(state);
        let project = changed(
            project.with_variable("XDG_STATE_HOME", state.to_str().unwrap()),
            &format!("pwd | grep {place}\n"),
        );
        project.judges(&[(GREETING, PASS, "")]);
    }
}

#[test]
fn validations_run_side_by_side_and_clean_removes_only_the_labs_that_are_free() {
    let project = Project::new();
    let test = project.pause() + GREETS;
    let project = changed(project, &test);
    let runs = [(); 2].map(|()| project.start_until_paused("validate T-1 --dry-run"));
    project
        .json("clean")
        .exits(0)
        .has(json!({"removed": [], "kept": [{}, {}]}));
    fs::write(project.shared("go"), "").unwrap();
    runs.into_iter()
        .for_each(|run| _ = run.join().unwrap().exits(0));
    assert_eq!(project.labs().len(), 2);
    project.caf("clean").exits(0).says("removed");
    assert!(project.labs().is_empty());
}

#[test]
fn a_lab_goes_when_its_repository_has_gone_or_it_has_grown_too_large() {
    let project = changed(Project::new(), GREETS);
    let other = changed(project.fresh_clone(), GREETS);
    other.json("validate T-1").exits(0);
    fs::remove_dir_all(other.root()).unwrap();
    project.json("validate T-1").exits(0);
    let [lab] = &project.labs()[..] else {
        panic!("one lab")
    };
    fs::File::create(lab.join("huge"))
        .unwrap()
        .set_len(21 << 30)
        .unwrap();
    fs::write(lab.join("record.json"), r#"{"uses": 10}"#).unwrap();
    project.json("validate T-1").exits(0);
    assert!(!lab.join("huge").exists());
}

#[test]
fn with_the_setting_every_command_works_beside_the_checkout_and_clean_spares_a_persons_files() {
    const THERE: &str = "../work.worktrees/T-1";
    let project = Project::new()
        .with_config("worktree", true)
        .with_file(".gitignore", ".env\n");
    project.write("greeting.txt", "half an edit\n");
    assert_lacks(
        &project.caf("plan T-1 --title Greet").exits(0).stderr,
        "leave it alone",
    );
    project.caf("clean").exits(0).says("T-1 is not finished");
    project.write(&format!("{THERE}/greeting.txt"), "mine\n");
    project
        .caf("run T-1")
        .refuses("work.worktrees/T-1, then repeat");
    project.git(&["-C", THERE, "restore", "greeting.txt"]);
    project.json("run T-1").exits(0).stands("done", None);
    project.write(&format!("{THERE}/.env"), "mine\n");
    project.caf("clean").exits(0).says("no commit holds: .env");
    fs::remove_file(project.root().join(THERE).join(".env")).unwrap();
    project.caf("clean").exits(0);
    assert!(!project.exists(THERE));
    project
        .json("resume T-1 --from-gate validate --run")
        .exits(0)
        .stands("done", None);
    assert_eq!(
        (project.branch().as_str(), project.uncommitted().as_str()),
        ("main", " M greeting.txt")
    );
}
