//! The run without the change, and the files that proofs lean on.

use crate::support::*;

const GREETS: &str = "grep -qx 'hello, world' greeting.txt\n";
const GREETING: &str = "automated test `tests/greeting.sh`";
const OLD_CALC: &str = "def add(a, b):\n    return a - b\n";
const NEW_CALC: &str = "def add(a, b):\n    return a + b\n";
const CALC_TEST: &str = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n";

/// The greeting and its test are changed, and not committed.
fn changed(project: Project) -> Project {
    project.write("greeting.txt", "hello, world\n");
    project.write("tests/greeting.sh", GREETS);
    project.git(&["add", "tests"]);
    project
}

fn without_change(run: &Run) -> Value {
    run.json()["criteria"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["withoutChange"].clone())
        .collect()
}

fn warnings(run: &Run, kind: &str) -> String {
    let all = run.json()["warnings"].as_array().unwrap().clone();
    all.iter()
        .filter(|warning| warning["kind"] == kind)
        .map(|warning| warning["message"].to_string())
        .collect()
}

#[test]
fn the_pull_request_says_that_the_test_fails_without_the_change() {
    let project = Project::new();
    let run = project.run().exits(0);
    assert_eq!(without_change(&run), json!(["fails"]));
    assert_contains(&run.body(), "; fails without the change");
}

#[test]
fn each_proof_gets_its_own_finding_and_the_work_tree_stays_as_it_is() {
    let project = changed(
        Project::new().with_config("agents.validator.allowedCommands", json!(["sh *", "./*"])),
    );
    project.write("tests/old.sh", "grep -q hello greeting.txt\n");
    project.write("new.sh", "true\n");
    project.git(&["add", "."]);
    let run = project.judges(&[
        (GREETING, PASS, "; fails without the change"),
        (
            "automated test `tests/old.sh`",
            PASS,
            "; also passes without the change",
        ),
        (
            "command: sh new.sh",
            PASS,
            "; cannot run without the change",
        ),
    ]);
    assert_eq!(without_change(&run), json!(["fails", "passes", "errors"]));
    assert_eq!(warnings(&run, "proves-nothing-new"), "");
    let before = project.snapshot();
    project.json("validate T-1 --dry-run").exits(0);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_proof_that_passes_either_way_is_treated_as_the_setting_says() {
    for (mode, exit, found) in [
        ("report", 0, json!("passes")),
        ("require", 5, json!("passes")),
        ("off", 0, json!(null)),
    ] {
        let project = Project::new().with_config("agents.validator.baseline", mode);
        let run = project
            .with_agent(Implementer, "write_code; echo true >tests/greeting.sh")
            .run()
            .exits(exit);
        assert_eq!(without_change(&run), json!([found]));
        assert_eq!(
            warnings(&run, "proves-nothing-new").is_empty(),
            mode == "off"
        );
    }
}

#[test]
fn with_no_change_nothing_is_claimed_and_require_is_not_met() {
    for (mode, exit) in [("report", 0), ("require", 5)] {
        let project = Project::new()
            .with_config("agents.validator.baseline", mode)
            .with_file("tests/greeting.sh", "true\n");
        let run = project
            .judges(&[(GREETING, PASS, "does not differ from the base")])
            .exits(exit);
        assert_eq!(without_change(&run), json!([null]));
        assert_eq!(warnings(&run, "proves-nothing-new"), "");
    }
}

#[test]
fn each_side_builds_its_own_code() {
    let project = Project::new().with_file(".gitignore", "dist/\n");
    let project = changed(project.with_config(
        "setup",
        json!(["mkdir -p dist; cat greeting.txt >dist/out"]),
    ));
    project.write("tests/greeting.sh", "grep -q world dist/out\n");
    project.judges(&[(GREETING, PASS, "; fails without the change")]);
    assert!(!project.exists("dist"));
}

#[test]
fn variables_that_point_into_the_work_tree_point_into_the_lab() {
    for name in ["PYTHONPATH", "CARGO_TARGET_DIR"] {
        let project = Project::new();
        let root = project.root().display().to_string();
        let project = changed(project.with_variable(name, &root));
        project.write(
            "tests/greeting.sh",
            &format!("grep -q world \"${name}/greeting.txt\"\n"),
        );
        project.judges(&[(GREETING, PASS, "; fails without the change")]);
    }
}

#[test]
fn a_link_into_the_work_tree_does_not_bring_the_new_code_to_the_base() {
    for (mode, reason, without) in [
        ("auto", "fails without the change", json!("fails")),
        ("off", "reaches into the work tree", json!(null)),
    ] {
        let project = Project::new().with_config("sandbox.mode", mode);
        std::os::unix::fs::symlink(project.root(), project.root().join("live")).unwrap();
        let project = changed(project.with_files(&[]));
        project.write("tests/greeting.sh", "grep -q world live/greeting.txt\n");
        assert_eq!(
            without_change(&project.judges(&[(GREETING, PASS, reason)])),
            json!([without])
        );
    }
}

#[test]
fn a_timeout_on_the_base_is_no_failure() {
    let project = changed(Project::new().with_config("agents.validator.timeout", "2s"));
    project.write(
        "tests/greeting.sh",
        "grep -q world greeting.txt || sleep 300\n",
    );
    assert_eq!(
        without_change(&project.judges(&[(GREETING, PASS, "timed out on the base")])),
        json!([null])
    );
}

#[test]
fn a_proof_that_needs_an_ignored_source_file_is_no_pass_and_names_it() {
    let work = "write_code; mkdir lib; cat tests/greeting.sh >lib/check.sh; echo '. lib/check.sh' >tests/greeting.sh";
    let run = Project::new()
        .with_file(".gitignore", "lib/\n")
        .with_agent(Implementer, work)
        .run()
        .exits(5);
    let run = run
        .has(json!({"criteria": [{"status": FAIL}]}))
        .warns("They are saved as");
    assert_contains(&warnings(&run, "left-uncommitted"), "lib/check.sh");
}

#[test]
fn a_persons_untracked_file_passes_no_proof() {
    let project = Project::new().with_agent(
        Implementer,
        "write_code; echo 'cat words.csv' >>tests/greeting.sh",
    );
    project.write("words.csv", "x\n");
    project
        .run()
        .exits(5)
        .has(json!({"criteria": [{"status": FAIL}]}))
        .says("words.csv");
}

#[test]
fn without_a_pipeline_an_untracked_test_counts_and_is_named() {
    let project = changed(Project::new());
    project.git(&["reset"]);
    let run = project.judges(&[(GREETING, PASS, "; fails without the change")]);
    assert_contains(&warnings(&run, "untracked-files"), "tests/greeting.sh");
}

#[test]
#[ignore = "needs python3"]
fn python_runs_the_old_code_or_says_that_it_may_not_have() {
    let project = Project::new()
        .with_tool("python3")
        .with_file("calc.py", OLD_CALC);
    project.write("calc.py", NEW_CALC);
    project.write("tests/test_calc.py", CALC_TEST);
    project.write("extra.py", NEW_CALC);
    project.write("tests/test_extra.py", &CALC_TEST.replace("calc", "extra"));
    project.judges(&[
        (
            "automated test `tests/test_calc.py`",
            PASS,
            "1 test passed; fails without the change",
        ),
        (
            "automated test `tests/test_extra.py`",
            PASS,
            "1 test passed; cannot run",
        ),
    ]);

    let project = Project::new()
        .with_tool("python3")
        .with_file("src/calc.py", OLD_CALC);
    let site = project.root().with_file_name("site");
    std::fs::create_dir(&site).unwrap();
    std::fs::write(
        site.join("sitecustomize.py"),
        "import os, site\nsite.addsitedir(os.path.dirname(__file__))\n",
    )
    .unwrap();
    std::fs::write(
        site.join("calc.pth"),
        project.root().join("src").to_str().unwrap(),
    )
    .unwrap();
    let project = project.with_variable("PYTHONPATH", site.to_str().unwrap());
    project.write("src/calc.py", NEW_CALC);
    project.write("tests/test_calc.py", CALC_TEST);
    project.judges(&[(
        "automated test `tests/test_calc.py`",
        PASS,
        "fails without the change",
    )]);
    project.replace("caf.yaml", "sandbox:\n", "sandbox:\n  mode: 'off'\n");
    project.judges(&[("automated test `tests/test_calc.py`", PASS, "editable mode")]);
}

#[test]
#[ignore = "slow"]
fn rust_builds_the_old_code_with_the_new_inline_tests() {
    let project = Project::new().with_tool("cargo").with_files(&[
        (
            "Cargo.toml",
            "[package]\nname = \"calc\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
        ),
        (".gitignore", "Cargo.lock\n"),
        ("src/lib.rs", "pub fn two() -> u8 { 1 }\n"),
    ]);
    let shared = project
        .root()
        .with_file_name("tmp/target")
        .display()
        .to_string();
    let project = project
        .with_config("sandbox.writable", json!([shared]))
        .with_variable("CARGO_TARGET_DIR", &shared);
    std::fs::create_dir(&shared).unwrap();
    project.write(
        "src/lib.rs",
        "pub fn two() -> u8 { 2 }\n#[test]\nfn is_two() { assert_eq!(two(), 2); }\n",
    );
    project.write(
        "tests/two.rs",
        "#[test]\nfn is_two() { assert_eq!(calc::two(), 2); }\n",
    );
    project.git(&["add", "."]);
    let run = project.judges(&[
        (
            "automated test `tests/two.rs`",
            PASS,
            "1 test passed; fails without the change",
        ),
        ("automated test `src/lib.rs::is_two`", PASS, "1 test passed"),
        ("command: cargo test --lib", PASS, "1 test passed"),
    ]);
    assert_eq!(without_change(&run), json!(["fails", "fails", "fails"]));

    project.write(
        "src/lib.rs",
        "mod new;\nmod inner {\n    #[test]\n    fn is() { assert!(cfg!(test)); }\n}\n",
    );
    project.git(&["rm", "--force", "tests/two.rs"]);
    project.write("src/new.rs", "#[test]\nfn is() { assert!(cfg!(test)); }\n");
    let run = project.judges(&[
        (
            "automated test `src/lib.rs`",
            PASS,
            "holds both changed tests and code",
        ),
        ("automated test `src/new.rs`", PASS, "1 test passed"),
    ]);
    assert_eq!(without_change(&run), json!([null, "errors"]));
}

#[test]
fn rust_code_below_unchanged_inline_tests_is_code() {
    let tests =
        "#[cfg(test)]\nmod tests {\n#[test]\nfn is_two() { assert_eq!(super::two(), 2); }\n}\n";
    let library = |two: u8| format!("{tests}pub fn two() -> u8 {{ {two} }}\n");
    let project = Project::new().with_tool("cargo").with_files(&[
        (
            "Cargo.toml",
            "[package]\nname = \"calc\"\nedition = \"2021\"\n",
        ),
        (".gitignore", "Cargo.lock\ntarget\n"),
        ("src/lib.rs", &library(1)),
    ]);
    project.write("src/lib.rs", &library(2));
    project.judges(&[(
        "automated test `src/lib.rs::is_two`",
        PASS,
        "1 test passed; fails without the change",
    )]);
}

#[test]
#[ignore = "needs node"]
fn node_tells_a_failed_test_from_a_missing_module() {
    let project = Project::new()
        .with_tool("node")
        .with_file("old.js", "exports.two = 1;\n");
    for name in ["old", "new"] {
        project.write(&format!("{name}.js"), "exports.two = 2;\n");
        let test = "require('node:test')('two', () => require('node:assert').equal(two, 2));";
        project.write(
            &format!("{name}.test.js"),
            &format!("const {{two}} = require('./{name}');\n{test}\n"),
        );
    }
    project.judges(&[
        (
            "automated test `old.test.js`",
            PASS,
            "1 test passed; fails without the change",
        ),
        (
            "automated test `new.test.js`",
            PASS,
            "1 test passed; cannot run",
        ),
    ]);
}
