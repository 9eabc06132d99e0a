//! The settings of the sandbox, and what caf does where there is none. `isolation` has what it keeps from a run.
#![cfg(target_os = "linux")]

use std::fs;

use crate::support::*;

const SECRET: &str = "dummy-secret-value";

/// Puts a file beside the work tree.
fn plant(project: &Project, path: &str, text: &str) {
    let path = project.machine.path(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn a_denial_is_no_result_and_names_the_setting_that_lifts_it() {
    for (script, file, key, entry) in [
        ("cat ../data/old", "data/old", "readable", "../data/old"),
        ("cat ../lib/old", "lib/old", "readable", "../lib/old"),
        ("cat .env.test", "work/.env.test", "copy", ".env.test"),
        ("echo >>MACHINE/data/old", "data/old", "writable", "../data"),
    ] {
        let project = Project::new().with_file(".gitignore", ".env*\n");
        let script = script.replace("MACHINE/", project.machine.path("").to_str().unwrap());
        let project = project.with_file("tests/probe.sh", &script);
        plant(&project, file, "text");
        project.judges(&[(
            "automated test `tests/probe.sh`",
            UNVERIFIED,
            &format!("{{{key}: [\"{entry}\"]}}"),
        )]);
        let project = project.with_config(&format!("sandbox.{key}"), [entry]);
        project.judges(&[("automated test `tests/probe.sh`", PASS, "")]);
    }
}

#[test]
fn an_agent_that_crashes_for_want_of_a_file_is_told_the_setting() {
    let project = Project::new().with_agent(Planner, "cat ../notes; write_spec");
    plant(&project, "notes", "text");
    assert_contains(&project.run().exits(6).body(), "readable: [\"../notes\"]");
}

#[test]
#[ignore = "needs python3"]
fn a_denial_to_one_old_test_does_not_excuse_breaking_another() {
    let tests = "import unittest
class Old(unittest.TestCase):
    def test_data(self): open('../data/old').close()
    def test_greeting(self): self.assertEqual(open('greeting.txt').read(), 'hello\\n')
";
    let project = Project::new()
        .with_tool("python3")
        .with_file("test_old.py", tests);
    plant(&project, "data/old", "text");
    let project = project.with_config("checks", ["python3 -m unittest"]);
    project.write("greeting.txt", "goodbye\n");
    project.concludes("", "FAIL", "`python3 -m unittest` fails");
}

#[test]
fn a_credential_in_gits_configuration_is_refused_before_any_agent_runs() {
    let login = format!("https://me:{SECRET}@127.0.0.1/shop");
    let header = format!("AUTHORIZATION: basic {SECRET}");
    for (name, value) in [
        ("remote.backup.url", login.as_str()),
        ("http.https://127.0.0.1/.extraheader", &header),
        (&format!("url.{login}.insteadOf"), "shop:"),
        ("includeIf.gitdir:ROOT/.git.path", "../../included"),
    ] {
        let project = Project::new();
        plant(
            &project,
            "included",
            &format!("[http]\nextraheader = {header}\n"),
        );
        project.git(&[
            "config",
            &name.replace("ROOT", project.root().to_str().unwrap()),
            value,
        ]);
        let before = project.snapshot();
        let run = project.run().exits(1).says("persist-credentials: false");
        assert_lacks(&run.to_string(), SECRET);
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn a_setting_that_cannot_be_kept_is_refused_before_any_agent_runs() {
    for (key, path, cause) in [
        (
            "sandbox.hidden",
            ".env",
            "nothing in the work tree can be hidden",
        ),
        ("sandbox.writable", "~/.gitconfig/below", "cannot create"),
    ] {
        let project = Project::new().with_config(key, json!([path]));
        project.run().exits(1).says(cause);
        assert_eq!(project.calls(), []);
    }
}

#[test]
#[ignore = "needs unshare and setpriv"]
fn with_no_sandbox_only_the_persons_own_tests_run_and_with_a_private_home() {
    let project = Project::new()
        .with_file("fee.sh", "")
        .with_proved_change()
        .on(System::CONTAINER);
    project.write("fee.sh", "[ 1 -lt 2 ]\n");
    project.write(
        "tests/fee.sh",
        "touch ~/new; grep -q . fee.sh && sh fee.sh\n",
    );
    let run = with_no_landlock(project.command("--json check"))
        .exits(0)
        .warns("no-sandbox");
    run.has(json!({"verdict": "PROVED", "mutants": {"caught": 0, "survived": 0}}))
        .says("only in a sandbox");
    assert!(!project.machine.path("home/new").exists());

    let project = Project::new().on(System::CONTAINER);
    let before = project.snapshot();
    with_no_landlock(project.command("run T-1 --title Greet")).refuses("sandbox: {mode: off}");
    assert_eq!(project.snapshot(), before);
    let project = project
        .with_config("sandbox.mode", "require")
        .with_proved_change();
    with_no_landlock(project.command("check")).refuses("`sandbox.mode` is `require`");
}

#[test]
fn off_confines_nothing_and_says_so() {
    let project = Project::new()
        .with_config("sandbox.mode", "off")
        .with_config("checks", json!(["touch ~/new"]));
    let run = project
        .run()
        .exits(0)
        .has(json!({"warnings": [{"kind": "no-sandbox"}]}));
    assert_contains(&run.body(), "No sandbox confined");
    assert!(project.machine.path("home/new").exists());
}

#[test]
#[ignore = "needs python3"]
fn a_loopback_server_a_terminal_and_shared_memory_work() {
    let program = "import multiprocessing, os, socket
server = socket.create_server(('127.0.0.1', 0))
socket.create_connection(server.getsockname()).send(b'hi')
assert server.accept()[0].recv(2) == b'hi'
os.openpty()
multiprocessing.Lock()
";
    for system in System::ALL.into_iter().filter(|system| system.is_root) {
        let project = Project::new()
            .with_tool("python3")
            .with_file("serve.py", program)
            .on(system);
        project
            .with_config("checks", ["python3 serve.py"])
            .with_proved_change()
            .concludes("", "PROVED", "");
    }
}
