//! With no `caf.yaml`: what caf takes from the project, what it drops, and what it says when it is stuck.

use super::runners::plain_project;
use super::*;
use crate::support::act::write_script;

const WORKFLOW: &str = ".github/workflows/ci.yml";
const OLD_TEST: &str = "require('node:test')('starts', () => require('fs').writeFileSync(`${process.env.PLACE}/a`, ''));\n";
const NEW_TEST: &str =
    "require('node:test')('fee', () => require('assert').equal(require('../shop').fee, 6));\n";

fn workflow(script: &str) -> String {
    json!({"on": "pull_request", "jobs": {"test": {"env": {"PLACE": "data"}, "steps": [{"run": script}]}}}).to_string()
}

fn shop(script: &str) -> Project {
    let scripts = json!({"scripts": {"test": "node --test", "lint": "echo untidy; exit 1", "build": "exit 1", "test:gone": "./gone"}});
    let files = [
        ("package.json", &*scripts.to_string()),
        ("shop.js", "exports.fee = 5;\n"),
        ("test/old.js", OLD_TEST),
        (".gitignore", "data\nnode_modules\n"),
        (WORKFLOW, &workflow(script)),
    ];
    let project =
        plain_project(&["node", "npm"], &files).with_variable("npm_config_offline", "true");
    project.write("shop.js", "exports.fee = 6;\n");
    project.write("test/new.js", NEW_TEST);
    project
}

#[test]
#[ignore = "needs node and npm"]
fn the_test_jobs_steps_are_followed_and_what_the_base_fails_is_dropped() {
    let project =
        shop("npm install\nmkdir data\nnpm run lint\nnpm run build\nnpm test\nnpm publish");
    let run = project.concludes("", "PROVED", "");
    assert_eq!(
        run.json()["checks"],
        json!([{"command": "npm test", "status": "PASS"}])
    );
    for dropped in ["npm run lint", "npm run build"] {
        assert_contains(
            &run.stderr,
            &format!("`{dropped}` fails on the base too, so caf drops it"),
        );
    }
    assert_lacks(&run.stderr, "untidy");

    // A change cannot take a check away.
    project.write(
        WORKFLOW,
        &workflow("npm install\nmkdir data\nnode --test test/new.js"),
    );
    project.write("test/old.js", &OLD_TEST.replace("/a`", "/a/b`"));
    project.concludes("", "FAIL", "`npm test` fails");
}

#[test]
#[ignore = "needs node and npm"]
fn init_says_where_each_line_is_from_and_drops_a_linter_that_fails() {
    let project = shop("npm install\nnpm run lint\nnpm test");
    project
        .caf("init")
        .exits(0)
        .says("`npm run lint` fails on this commit");
    assert_contains(
        &project.read("caf.yaml"),
        "# Left out, as it fails already: npm run lint\nchecks:\n  # From .github/workflows/ci.yml, job test\n  - npm test\n",
    );
}

#[test]
#[ignore = "needs node and npm"]
fn each_side_is_installed_as_its_own_files_say() {
    let project = shop("mkdir data\nnpm test");
    project.write(WORKFLOW, &workflow("mkdir data data/new\nnpm test"));
    project.write("test/old.js", &OLD_TEST.replace("/a`", "/new/a`"));
    project.concludes("", "PROVED", "");
}

#[test]
#[ignore = "needs node and npm"]
fn a_job_that_cannot_install_gives_way_to_the_manifest() {
    let project = shop("npm ci\nnpm test");
    project.git(&["stash", "--include-untracked"]);
    project.git(&["switch", "main"]);
    project.write(
        "package-lock.json",
        r#"{"lockfileVersion": 3, "packages": {"": {}}}"#,
    );
    project.write(
        "part/package.json",
        r#"{"name": "part", "version": "1.0.0"}"#,
    );
    project.replace(
        "package.json",
        "{",
        r#"{"dependencies": {"part": "file:part"}, "#,
    );
    let project = project.with_files(&[]);
    project.git(&["switch", "--force-create", "feature"]);
    project.git(&["stash", "pop"]);
    project
        .concludes("", "PROVED", "")
        .says("a plain install from the manifests");
}

#[test]
fn a_change_to_docs_runs_no_suite_unless_code_names_them() {
    let config = "install: ['echo installing']\nchecks: [sh tests/all.sh]\n";
    let files = [
        ("caf.yaml", config),
        ("tests/all.sh", "grep -q price help.md\n"),
        ("help.md", "price\n"),
    ];
    let project = Project::new().with_files(&files).on_feature();
    project.write("notes/plan.md", "Later.\n");
    let run = project
        .concludes("", "NO_CODE_CHANGE", "")
        .says("no suite runs");
    assert_eq!(run.json()["checks"], json!([]));
    assert_lacks(&run.stderr, "installing");
    project.write("help.md", "nothing\n");
    project.concludes("", "FAIL", "");

    for reader in [
        ("show.sh", "cat \"notes/$1.md\"\n"),
        ("pytest.ini", "[pytest]\naddopts = --doctest-glob=*.md\n"),
    ] {
        let project = Project::new()
            .with_files(&[&files[..], &[reader]].concat())
            .on_feature();
        project.write("notes/plan.md", "Later.\n");
        project
            .concludes("", "NO_CODE_CHANGE", "")
            .says("sh tests/all.sh");
    }
}

/// Its `npm test` prints the version of the `node` that it finds.
fn with_node_20(files: &[(&str, &str)]) -> Project {
    let config = [("caf.yaml", "install: [npm ci]\nchecks: [npm test]\n")];
    let project = Project::new()
        .with_files(&[&config, files].concat())
        .with_proved_change();
    write_script(&project.machine, "bin/node", "echo v20.1.0");
    write_script(&project.machine, "bin/npm", "node --version");
    project
}

#[test]
fn the_toolchain_that_the_project_asks_for_is_used_or_else_named_at_the_start() {
    let in_ci =
        "on: push\njobs: {a: {steps: [{uses: actions/setup-node@v4, with: {node-version: 22}}]}}";
    for (file, folder, is_required) in [
        (
            ("package.json", r#"{"engines": {"node": ">=21"}}"#),
            ".nvm/versions/node/v22.3.0",
            true,
        ),
        (
            (".nvmrc", "\u{feff}v22\r\n"),
            ".local/share/mise/installs/node/22.3.0",
            true,
        ),
        (
            (".tool-versions", "ruby 3\nnodejs 22.3.0\n"),
            ".asdf/installs/nodejs/22.3.0",
            true,
        ),
        ((WORKFLOW, in_ci), ".nvm/versions/node/v22.3.0", false),
    ] {
        let project = with_node_20(&[file]);
        let stderr = project.caf("check").stderr;
        let told = stderr.find("and this machine has 20.1.0. Install it, as with `nvm install 2");
        assert_eq!(
            told.is_some_and(|at| Some(at) < stderr.find("npm ci")),
            is_required,
            "{stderr}"
        );

        std::fs::create_dir_all(project.machine.path(&format!("home/{folder}/bin"))).unwrap();
        write_script(
            &project.machine,
            &format!("home/{folder}/bin/node"),
            "echo v22.3.0",
        );
        project.caf("check").says("caf uses Node.js 22.3.0");
        let logs = project
            .root()
            .join(".git/caf/logs/.check")
            .read_dir()
            .unwrap();
        let logs = String::from_iter(
            logs.map(|log| std::fs::read_to_string(log.unwrap().path()).unwrap()),
        );
        assert_contains(&logs, "v22.3.0");
    }
}

#[test]
fn a_missing_package_manager_is_the_hint() {
    let files = [
        ("pyproject.toml", "[tool.poetry]\n"),
        ("test_a.py", "def test_a(): ...\n"),
    ];
    let project = plain_project(&[], &files);
    project.write("shop.py", "FEE = 5\n");
    let hint = "This project needs `poetry`, which is not on PATH. Install Poetry, as with `pipx install poetry`.";
    let run = project
        .concludes("", "UNPROVED", "could not set the project up")
        .has(json!({"hint": hint}));
    assert!(run.stderr.find(hint).unwrap() < run.stderr.find("poetry install").unwrap());
}

#[test]
#[ignore = "needs python3"]
fn a_check_that_finds_no_test_does_not_hide_the_missing_module() {
    let test =
        "import unittest, respx\nclass A(unittest.TestCase):\n  def test_a(self): assert respx\n";
    let files = [
        ("caf.yaml", "checks: [python3 -m unittest]\n"),
        ("shop.py", "FEE = 4\n"),
        ("src/test_a.py", test),
    ];
    let project = plain_project(&["python3"], &files);
    project.write("shop.py", "FEE = 5\n");
    project.replace("src/test_a.py", "assert respx", "assert respx.mock");
    let run = project.concludes("", "UNPROVED", "No module named 'respx'");
    assert_contains(run.json()["hint"].as_str().unwrap(), "the module `respx`");
}

#[test]
fn each_cause_gets_its_own_reason_and_hint() {
    for (output, hint) in [
        (
            "ModuleNotFoundError: No module named 'respx'",
            "pip install pytest respx` to `install`",
        ),
        (
            "Error: connect ECONNREFUSED 127.0.0.1:6379",
            "localhost:6379",
        ),
        ("Error: SHOP_KEY is not set", "`env: {SHOP_KEY: VALUE}`"),
        (
            "Error: ENOENT: no such file or directory, open 'data/a.db'",
            "`mkdir -p data`",
        ),
        (
            "Error: the disk is a teapot",
            "Correct or remove `sh prepare.sh`",
        ),
    ] {
        let script = format!("echo \"{output}\"; echo bye; exit 1\n");
        let files = [
            ("caf.yaml", "setup: [sh prepare.sh]\n"),
            ("prepare.sh", &script),
        ];
        let run = Project::new()
            .with_files(&files)
            .with_proved_change()
            .concludes("", "UNPROVED", output);
        assert_contains(run.json()["hint"].as_str().unwrap(), hint);
    }
}
