//! What only the runner knows: which tests there are, how they are run, and what became of each.

use super::*;

const PYTHON_OLD: &str = "def fee(total):\n    return 5\n";
const PYTHON_NEW: &str = "def fee(total):\n    return 0 if total >= 50 else 5\n";
const PYTHON_TEST: &str = "import shop\n\ndef test_free():\n    assert shop.fee(80) == 0\n";
const JS_OLD: &str = "exports.fee = () => 5;\n";
const JS_NEW: &str = "exports.fee = (total) => (total >= 50 ? 0 : 5);\n";
const FREE: &str = "test_free | PASS | fails";

pub fn project(tools: &[&str], check: &str, files: &[(&str, &str)]) -> Project {
    let project = tools
        .iter()
        .fold(Project::new(), |project, tool| project.with_tool(tool));
    ["dirname", "uname", "tail"]
        .iter()
        .for_each(|program| project.machine.add_system_program(program));
    let project = project
        .with_config("checks", json!([check]))
        .with_config("agents.validator.mutants", "off");
    project
        .with_files(files)
        .with_variable("npm_config_offline", "true")
        .on_feature()
}

/// With the new code in the work tree, and no new test yet.
fn python(check: &str, files: &[(&str, &str)]) -> Project {
    let project = project(
        &["python3", "pytest"],
        check,
        &[&[("shop.py", PYTHON_OLD)], files].concat(),
    );
    project.write("shop.py", PYTHON_NEW);
    project
}

fn node(script: &str, files: &[(&str, &str)]) -> Project {
    let manifest = json!({"scripts": {"test": script}}).to_string();
    let own = [
        ("package.json", &*manifest),
        ("shop.js", JS_OLD),
        (".gitignore", "node_modules\n"),
    ];
    let project = project(
        &["node", "npm", "jest"],
        "npm test",
        &[&own, files].concat(),
    );
    project.write("shop.js", JS_NEW);
    project
}

#[test]
#[ignore = "needs python3 and pytest"]
fn nothing_around_the_runner_hides_a_broken_test() {
    let files = [
        (
            "test_a_red.py",
            "def test_red():\n    assert False, object()\n",
        ),
        ("test_a_unloadable.py", "import nowhere\n"),
        (
            "test_b.py",
            "import shop\n\ndef test_flat():\n    assert shop.fee(60) == 5, \"Permission denied: '/srv/a'\"\n",
        ),
        ("suite.sh", "pytest \"$@\"\n"),
    ];
    for check in [
        "pytest -x",
        "python3 -m pytest -q | tail -1",
        "sh suite.sh --maxfail=1 || true",
    ] {
        let project = python(check, &files);
        project.write("test_new.py", PYTHON_TEST);
        project.concludes("", "FAIL", "fails: test_flat");
        project.replace("shop.py", "50", "70");
        project
            .finds_tests("PROVED", &[FREE])
            .has(json!({"checks": [{"status": "FAILS_ON_BASE"}]}));
    }
}

#[test]
#[ignore = "needs python3, pytest and pytest-xdist"]
fn a_broken_test_that_needs_more_than_itself_is_not_blamed_on_the_base() {
    let flat = |first: &str| {
        format!("import os, shop\n\ndef test_flat():\n    {first}\n    assert shop.fee(60) == 5\n")
    };
    let fills = "import shop\n\ndef test_fills():\n    shop.cart = open('cart', 'w')\n\n";
    let has_cart = "\ndef test_cart():\n    assert shop.cart\n";
    for (check, old) in [
        ("pytest", format!("{fills}{}", flat("shop.cart"))),
        ("pytest", flat("shop.is_open")),
        ("pytest first.py test_old.py", flat("shop.cart") + has_cart),
        ("sh steps.sh", flat("open('cart')")),
        ("pytest -x -n 2", flat("os.environ['PYTEST_XDIST_WORKER']")),
    ] {
        let steps = "set -e\npytest first.py\npytest\n";
        let project = python(
            check,
            &[
                ("test_old.py", &old),
                ("first.py", fills),
                ("test_opening.py", "import shop\nshop.is_open = True\n"),
                ("steps.sh", steps),
            ],
        );
        project.write("test_new.py", PYTHON_TEST);
        project.concludes("", "FAIL", "fails: test_flat");
        project.replace("shop.py", "50", "70");
        project.finds_tests("PROVED", &[FREE]);
    }
}

#[test]
#[ignore = "needs python3 and pytest"]
fn an_old_failure_hides_no_subtest_and_no_later_runner() {
    let old = "import unittest, shop\n\nclass Fees(unittest.TestCase):\n    def test_rows(self):\n\
        \x20       for total, fee in [(1, 9), (60, 5)]:\n            with self.subTest(total):\n\
        \x20               self.assertEqual(shop.fee(total), fee)\n";
    python("python3 -m unittest", &[("test_old.py", old)]).concludes("", "FAIL", "test_rows");

    let files = [
        ("test_red.py", "def test_red():\n    assert 0\n"),
        ("steps.sh", "pytest && pytest later.py\n"),
    ];
    let project = python("sh steps.sh", &files);
    project.write("test_new.py", PYTHON_TEST);
    project.concludes("", "PARTLY_PROVED", "`sh steps.sh` gave no result");
}

#[test]
fn the_settings_of_a_runner_or_a_linter_are_no_code() {
    let project = Project::new().on_feature();
    for path in ["pytest.ini", "web/vitest.config.ts", ".rspec", "ruff.toml"] {
        project.write(path, "\n");
    }
    project.concludes("", "NO_CODE_CHANGE", "pytest.ini");
}

#[test]
fn a_folder_that_is_only_named_like_tests_holds_code() {
    for path in ["app/api/test/route.js", "spec/openapi.json"] {
        let project = Project::new().with_file(path, "1\n").on_feature();
        project.write(path, "2\n");
        project.concludes("", "UNPROVED", "the code changed");
    }
}

#[test]
#[ignore = "needs python3, pytest, node and jest"]
fn a_check_that_gets_to_no_test_has_no_result() {
    for check in [
        "false && pytest",
        "pytest --collect-only",
        "pytest --no-such-option",
    ] {
        let project = python(check, &[("pytest.ini", "")]);
        project.write("test_new.py", PYTHON_TEST);
        project
            .concludes("", "PARTLY_PROVED", "gave no result")
            .has(json!({"checks": [{"status": "NO_RESULT"}]}));
    }
    let project = node("jest --passWithNoTests --testPathIgnorePatterns test", &[]);
    project.write(
        "shop.test.js",
        "it('is free', () => expect(require('./shop').fee(80)).toBe(0));\n",
    );
    project
        .concludes("", "UNPROVED", "gave no result")
        .has(json!({"checks": [{"status": "NO_RESULT"}]}));
}

#[test]
#[ignore = "needs python3 and pytest"]
fn python_tests_are_those_that_the_runner_finds() {
    let mixin = "import unittest, shop\n\nclass Fees:\n    def test_free(self):\n        self.assertEqual(shop.fee(80), 0)\n\n\
        class ShopTests(Fees, unittest.TestCase):\n    pass\n";
    let alias = "import shop\nfrom unittest import TestCase\nsame = TestCase().assertEqual\n\ndef test_free():\n    same(shop.fee(80), 0)\n";
    let accented = PYTHON_TEST.replace("free", "größe");
    let large = format!("{PYTHON_TEST}{}", "# Much to say.\n".repeat(80_000));
    for (check, path, text, row) in [
        (
            "pytest -o python_files=check_*.py",
            "check_fee.py",
            PYTHON_TEST,
            FREE,
        ),
        ("python3 -m unittest", "test_fee.py", mixin, FREE),
        ("pytest", "test_fee.py", alias, FREE),
        (
            "pytest",
            "test_fee.py",
            &accented,
            "test_größe | PASS | fails",
        ),
        ("pytest", "test_fee.py", &large, FREE),
    ] {
        let project = python(check, &[]);
        project.write(path, text);
        project
            .finds_tests("PROVED", &[row])
            .has(json!({"warnings": []}));
    }
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_failing_test_is_found_in_any_encoding_and_among_any_number_of_files() {
    let project = python("true", &[("pytest.ini", "")]);
    for number in 0..60 {
        project.write(
            &format!("test_{number}.py"),
            &PYTHON_TEST.replace("80", &format!("8{number}")),
        );
    }
    std::fs::write(
        project.root().join("test_z.py"),
        b"# coding: latin-1\ndef test_z():\n    assert '\xe9' == ''\n",
    )
    .unwrap();
    let run = project.concludes("", "FAIL", "1 of 61 changed tests fails");
    assert_eq!(run.stderr.matches("  proof: ").count(), 1, "{run}");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn no_test_runs_more_often_than_its_result_needs() {
    let conftest = "import os\n\ndef pytest_runtest_call(item):\n    print(item.name, file=open(os.environ['CALLS'], 'a'))\n";
    let old = "def test_green():\n    assert True\n\ndef test_red():\n    assert False\n";
    let project = python("pytest", &[("conftest.py", conftest), ("test_old.py", old)]);
    let calls = project.machine.path("agent/calls/tests");
    let project = project.with_variable("CALLS", calls.to_str().unwrap());
    project.write("test_new.py", PYTHON_TEST);
    project.finds_tests("PROVED", &[FREE]);
    let calls = std::fs::read_to_string(calls).unwrap();
    // A failure is repeated once. The file of `test_red` goes to the base, where `test_free` fails.
    assert_eq!(
        ["green", "red", "free"].map(|name| calls.matches(&format!("_{name}")).count()),
        [2, 3, 3],
        "{calls}"
    );
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_doc_that_the_tests_read_is_data() {
    let project = python(
        "pytest",
        &[
            ("greeting.md", "Hello.\n"),
            ("test_old.py", "def test_old():\n    assert 1\n"),
        ],
    );
    project.write("shop.py", PYTHON_OLD);
    project.write("greeting.md", "Be brief.\n");
    project.concludes("", "NO_CODE_CHANGE", "greeting.md");
    project.write(
        "test_new.py",
        "def test_brief():\n    assert 'brief' in open('greeting.md').read()\n",
    );
    project.finds_tests("PROVED", &["test_brief | PASS | fails"]);
}

#[test]
#[ignore = "needs node"]
fn a_test_does_not_fail_for_a_build_that_caf_left_out() {
    let test = "require('node:test')('test_free', () => require('assert').equal(require('./built').fee(80), 0));\n";
    for (scripts, verdict) in [
        (json!({"test": "npm run build && node --test"}), "UNPROVED"),
        (json!({"pretest": "tsc", "test": "node --test"}), "UNPROVED"),
        (json!({"test": "eslint . && node --test"}), "FAIL"),
    ] {
        let manifest = json!({"scripts": scripts}).to_string();
        let project = project(
            &["node"],
            "true",
            &[("package.json", &manifest), ("shop.js", JS_OLD)],
        );
        project.write("shop.js", JS_NEW);
        project.write("fee.test.js", test);
        project.concludes(
            "",
            verdict,
            if verdict == "FAIL" {
                "fails"
            } else {
                "without the build"
            },
        );
    }
}

#[test]
#[ignore = "needs node and jest"]
fn javascript_tests_run_by_the_projects_own_script() {
    let by_node = |module: &str| {
        format!(
            "const {{ strictEqual: same }} = require('node:assert');\n\
            require('node:test')('test_free', () => same(require('{module}').fee(Number(process.env.TOTAL ?? 80)), 0));\n"
        )
    };
    let by_jest = |module: &str| {
        format!("it('test_free', () => expect(require('{module}').fee(80)).toBe(0));\n")
    };
    for (script, path, text) in [
        (
            "cp shop.js dist/shop.js && node --test",
            "fee.test.js",
            by_node("./dist/shop"),
        ),
        (
            "node --env-file=test.env --test",
            "fee.test.js",
            by_node("./shop").replace(" ?? 80", ""),
        ),
        ("node --test", "app/[id]/fee.test.js", by_node("../../shop")),
        ("jest", "app/[id]/fee.test.js", by_jest("../../shop")),
        (
            "jest --bail --testMatch '**/*.check.js'",
            "fee.check.js",
            by_jest("./shop"),
        ),
    ] {
        let project = node(
            script,
            &[("dist/shop.js", JS_OLD), ("test.env", "TOTAL=80\n")],
        );
        project.write(path, &text);
        project.finds_tests("PROVED", &[FREE]);
    }
}

#[test]
#[ignore = "needs go"]
fn go_tests_keep_the_checks_tags_and_may_be_methods_of_a_suite() {
    let code = |fee: u8| format!("package shop\n\nfunc Fee() int {{\n\treturn {fee}\n}}\n");
    let project = Project::new().with_tool("go").with_shared_go_cache();
    let project = project
        .with_config("checks", json!(["go test -tags slow ./..."]))
        .with_config("agents.validator.mutants", "off");
    let project = project
        .with_files(&[
            ("go.mod", "module shop\n\ngo 1.22\n"),
            ("shop.go", &code(5)),
        ])
        .on_feature();
    project.write("shop.go", &code(0));
    project.write(
        "shop_test.go",
        "//go:build slow\n\npackage shop\n\nimport \"testing\"\n\ntype Suite struct{}\n\n\
        func (Suite) TestFree(t *testing.T) {\n\tif Fee() != 0 {\n\t\tt.Fatal()\n\t}\n}\n\n\
        func TestSuite(t *testing.T) {\n\tt.Run(\"TestFree\", func(t *testing.T) { Suite{}.TestFree(t) })\n}\n",
    );
    project.finds_tests(
        "PROVED",
        &["TestFree | PASS | fails", "TestSuite | PASS | fails"],
    );
}

#[test]
#[ignore = "needs cargo"]
fn rust_tests_keep_the_checks_features_and_may_refresh_a_stale_lock() {
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = \"shop\"\nversion = \"0.2.0\"\nedition = \"2021\"\n[features]\nfree = []\n",
        ),
        (
            "Cargo.lock",
            "version = 4\n\n[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\n",
        ),
        (".gitignore", "target\n"),
        ("src/lib.rs", "pub fn fee() -> u8 { 5 }\n"),
    ];
    let project = project(&["cargo"], "cargo test --all-features", &files);
    project.write("src/lib.rs", "pub fn fee() -> u8 { 0 }\n");
    project.write(
        "tests/fee.rs",
        "#[cfg(feature = \"free\")]\n#[test]\nfn test_free() { assert_eq!(shop::fee(), 0); }\n",
    );
    project.finds_tests("PROVED", &[FREE]);
}

#[test]
fn checks_that_run_at_once_have_a_log_each() {
    let project = Project::new()
        .with_config("checks", json!(["sleep 1; grep -qx hello greeting.txt"]))
        .with_proved_change();
    let commands = [project.command("check"), project.command("check")];
    let runs = std::thread::scope(|scope| {
        commands
            .map(|command| scope.spawn(|| Run::of(command, "")))
            .map(|one| one.join().unwrap())
    });
    let [one, other] = runs.map(|run| {
        run.exits(3)
            .stdout
            .lines()
            .find(|line| line.starts_with("log: "))
            .unwrap()
            .to_owned()
    });
    assert_ne!(one, other);
}

#[test]
#[ignore = "needs pytest"]
fn what_another_test_is_denied_takes_no_result_on_the_base_away() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let online = format!("import socket\nsocket.create_connection(('127.0.0.1', {port}))\n");
    let project = python("pytest", &[("test_online.py", &online)]);
    project.write("test_shop.py", PYTHON_TEST);
    project.concludes(
        "",
        "PROVED",
        "1 of 1 changed test fails without this change",
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_build_that_only_the_new_tests_break_on_the_base_lets_them_run() {
    let builds = "test ! -e test_shop.py || grep -q 50 shop.py";
    for (build, verdict) in [(builds, "PROVED"), ("grep -q 50 shop.py", "UNPROVED")] {
        let project = python("pytest", &[]);
        project.write(
            "../caf.yaml",
            &format!("{}setup: ['{build}']\n", project.read("caf.yaml")),
        );
        project.write("test_shop.py", PYTHON_TEST);
        project.write(".nvmrc", "22\n");
        project.concludes("--config ../caf.yaml", verdict, "");
    }
}
