//! With the real runners, in projects with no `caf.yaml`.

use super::*;
use crate::check::runners::plain_project;

/// `code` is the source after the change, and `test` tries 80 and 10, far from the boundary.
#[track_caller]
fn misses_only_the_boundary(project: &Project, code: (&str, &str), test: (&str, &str)) -> Run {
    [code, test]
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    let survivors = json!([{"original": ">=", "replacement": ">"}]);
    project.finds_mutants(json!({"survivors": survivors, "notRun": 0}))
}

#[test]
#[ignore = "needs python3"]
fn unittest_sees_a_fault_of_the_same_length_within_the_same_second() {
    let project = plain_project(
        &["python3"],
        &[("shop.py", "def is_free(total, least):\n    pass\n")],
    );
    let code = "def is_free(total, least):\n    return total >= least + 1 + 1\n";
    let test = "import unittest, shop\nclass Shop(unittest.TestCase):\n    def test_free(self):\n        \
        self.assertEqual([shop.is_free(9, 7), shop.is_free(8, 7)], [True, False])\n";
    [("shop.py", code), ("test_shop.py", test)]
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project.finds_mutants(json!({"caught": 3, "survived": 0}));
}

#[test]
#[ignore = "needs node and npm"]
fn node_lets_the_rest_of_the_suite_catch_what_the_new_tests_miss() {
    let test = |total, fee| {
        format!(
            "require('node:test')('fee', () => require('assert').equal(require('./shop')({total}), {fee}));\n"
        )
    };
    let manifest = r#"{"scripts": {"test": "node --test"}}"#;
    let files = [
        ("package.json", manifest),
        ("shop.js", "module.exports = () => 5;\n"),
        ("old.test.js", &test(10, 5)),
    ];
    let project = plain_project(&["node", "npm"], &files);
    let code =
        "module.exports = (total) => (total >= LEAST ? 0 : 5);\nconst LEAST = Number('50');\n";
    misses_only_the_boundary(&project, ("shop.js", code), ("new.test.js", &test(80, 0)));
}

#[test]
#[ignore = "needs go"]
fn go_does_not_count_a_fault_that_does_not_build() {
    let files = [
        ("go.mod", "module shop\n\ngo 1.21\n"),
        ("shop.go", "package shop\n"),
    ];
    let project = plain_project(&["go"], &files).with_shared_go_cache();
    let code = "package shop\n\nfunc Size(total, least int, a, b string) string {\n\tif total >= least {\n\t\treturn a + b\n\t}\n\treturn a\n}\n";
    let test = "package shop\n\nimport \"testing\"\n\nfunc TestSize(t *testing.T) {\n\t\
        if Size(80, 50, \"a\", \"b\") != \"ab\" || Size(10, 50, \"a\", \"b\") != \"a\" {\n\t\tt.Fail()\n\t}\n}\n";
    misses_only_the_boundary(&project, ("shop.go", code), ("shop_test.go", test))
        .has(json!({"mutants": {"caught": 2, "unbuildable": 1}}));
}

#[test]
#[ignore = "needs cargo"]
fn cargo_with_the_tests_in_the_same_file() {
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = \"shop\"\nedition = \"2021\"\n",
        ),
        ("src/lib.rs", "\n"),
        (".gitignore", "target\nCargo.lock\n"),
    ];
    let code = "pub fn is_free(total: u32, least: u32) -> u8 {\n    if total >= least { b'y' } else { b'n' }\n}\n\n#[cfg(test)]\nmod tests {\n    \
        #[test]\n    fn free() {\n        assert_eq!([super::is_free(80, 50), super::is_free(10, 50)], *b\"yn\");\n    }\n}\n";
    misses_only_the_boundary(
        &plain_project(&["cargo"], &files),
        ("src/lib.rs", code),
        ("src/lib.rs", code),
    )
    .has(json!({"mutants": {"caught": 2}}));
}

#[test]
#[ignore = "needs python3"]
fn a_suite_that_trips_over_what_a_test_left_catches_nothing() {
    let files = [
        ("shop.py", "def is_free(total, least):\n    pass\n"),
        ("caf.yaml", "checks: [python3 -m unittest]\n"),
    ];
    let code = "def is_free(total, least):\n    return total >= least\n";
    let test = "import unittest, shop\nclass Shop(unittest.TestCase):\n    def test_free(self):\n        \
        open('left', 'x').close()\n        self.assertIs(shop.is_free(80, 50), True)\n";
    misses_only_the_boundary(
        &plain_project(&["python3"], &files),
        ("shop.py", code),
        ("test_shop.py", test),
    );
}

#[test]
#[ignore = "needs python3"]
fn a_suite_that_is_too_slow_to_try_is_named() {
    let test = "import unittest, fee\nclass T(unittest.TestCase):\n    def test_a(self):\n        assert fee.of(90)\n";
    let slow = "import unittest, time, fee\nclass T(unittest.TestCase):\n    def test_a(self):\n        time.sleep(4 + fee.of(1))\n";
    let project = Project::new()
        .with_tool("python3")
        .with_files(&[
            ("fee.py", "def of(a):\n    return False\n"),
            ("test_slow.py", slow),
            (".gitignore", "__pycache__\n"),
        ])
        .with_config("checks", json!(["python3 -m unittest"]))
        .with_config("agents.validator.mutantBudget", "30s");
    project.write("fee.py", "def of(a):\n    return a > 50\n");
    project.write("test_fee.py", test);
    project
        .caf("check")
        .exits(0)
        .says("without the slow `python3 -m unittest`, which may catch more.");
}
