//! A line for each test, from the real runners, in projects with no `caf.yaml`. `more_runners.rs` has the others.

use super::*;

pub fn plain_project(tools: &[&str], files: &[(&str, &str)]) -> Project {
    let project = tools
        .iter()
        .fold(Project::new(), |project, tool| project.with_tool(tool));
    ["dirname", "uname"]
        .iter()
        .for_each(|program| project.machine.add_system_program(program));
    project.git(&["rm", "caf.yaml"]);
    project.with_files(files).on_feature()
}

#[test]
#[ignore = "needs python3 and pytest"]
fn pytest() {
    let old = "import pytest, shop, subprocess\nROWS = [(10, 5)]\n\n@pytest.mark.parametrize('total, fee', ROWS)\n\
        def test_rows(total, fee):\n    assert shop.fee(total) == fee\n\ndef test_small():\n    assert shop.fee(1) == 5\n\n\
        def test_needs_a_server():\n    assert False\n";
    let files = [
        ("requirements.txt", "pytest\n"),
        ("shop.py", "def fee(total):\n    return 5\n"),
        ("tests/test_shop.py", old),
    ];
    let wheels = Machine::tools().join("wheels");
    let project = plain_project(&["python3"], &files)
        .with_variable("PIP_NO_INDEX", "1")
        .with_variable("PIP_FIND_LINKS", wheels.to_str().unwrap());
    project.write(
        "shop.py",
        "def fee(total):\n    return 0 if total >= 50 else 5\n",
    );
    let new = "\nclass TestBig:\n    def test_fee(self):\n        assert shop.fee(80) == 0\n\n\
        class TestTiny:\n    def test_fee(self):\n        assert shop.fee(2) == 5\n\n\
        @pytest.mark.skip\ndef test_later():\n    assert shop.fee(0)\n\n\
        def test_own_command():\n    subprocess.run(['pytest', '--version'], check=True)\n";
    project.write(
        "tests/test_shop.py",
        &(old.replace("(10, 5)", "(10, 5), (50, 0)") + new),
    );
    let tests = [
        "TestBig > test_fee | PASS | fails",
        "test_rows | PASS | fails",
        "TestTiny > test_fee | PASS | passes",
        "test_own_command | PASS | passes",
        "test_later | UNVERIFIED | -",
    ];
    let run = project
        .finds_tests("PROVED", &tests)
        .has(json!({"checks": [{"status": "FAILS_ON_BASE"}]}));
    assert_eq!(
        (
            &run.json()["tests"][0]["line"],
            &run.json()["tests"][1]["change"]
        ),
        (&json!(15), &json!("fixture"))
    );

    project.write("tests/test_shop.py", old);
    project.write(
        "shop.py",
        "def fee(total):\n    return 5\n\ndef tax():\n    return 1\n",
    );
    project.write(
        "tests/test_tax.py",
        "from shop import tax\n\ndef test_tax():\n    tax()\n",
    );
    project
        .finds_tests("UNPROVED", &["test_tax | PASS | errors"])
        .says("assert nothing")
        .warns("tests/test_tax.py:3");
    project.replace("tests/test_tax.py", "    tax()", "    assert tax() == 1");
    project.finds_tests("PROVED", &["test_tax | PASS | errors"]);

    // As many tests fail as on the base, but not the same.
    project.replace("shop.py", "return 5", "return 5 if total > 1 else 0");
    project.replace("tests/test_shop.py", "assert False", "assert shop.tax()");
    let run = project.finds_tests(
        "FAIL",
        &[
            "test_small | FAIL | -",
            "test_tax | PASS | -",
            "test_needs_a_server | PASS | -",
        ],
    );
    run.has(json!({"checks": [{"status": "FAIL"}]}));
}

#[test]
#[ignore = "needs node, jest and vitest"]
fn javascript() {
    for (script, head) in [
        (
            "node --test",
            "const { describe, it } = require('node:test');",
        ),
        ("jest", ""),
        ("vitest run --globals", ""),
    ] {
        let manifest = json!({"scripts": {"test": script}}).to_string();
        let files = [
            ("package.json", &*manifest),
            ("shop.js", "exports.fee = () => 5;\n"),
            (".gitignore", "node_modules\n"),
        ];
        let project = plain_project(&["node", "npm", "jest", "vitest"], &files)
            .with_variable("npm_config_offline", "true");
        project.write(
            "shop.js",
            "exports.fee = (total) => (total >= 50 ? 0 : 5);\n",
        );
        let tests = "const assert = require('assert'), { fee } = require('./shop');\n\
            describe('big', () => { it('costs', () => assert.equal(fee(80), 0)) });\n\
            describe('small', () => { it('costs', () => assert.equal(fee(1), 5)) });\n\
            for (const total of [50, 60]) { it(`ships ${total} free`, () => assert.equal(fee(total), 0)) }\n\
            it('isn\\'t 1 > 2', () => assert.equal(fee(2), 5));\n";
        project.write("shop.test.js", &format!("{head}\n{tests}"));
        let rows = [
            "big > costs | PASS | fails",
            "ships ${total} free | PASS | fails",
            "small > costs | PASS | passes",
            "isn't 1 > 2 | PASS | passes",
        ];
        project.finds_tests("PROVED", &rows);
    }
}

#[test]
#[ignore = "needs go"]
fn go() {
    let code = |body: &str| format!("package shop\n\nfunc Fee(total int) int {{\n\t{body}\n}}\n");
    let test = |name: &str, total: u8, fee: u8| {
        format!(
            "\nfunc Test{name}(t *testing.T) {{\n\tt.Run(\"a b\", func(t *testing.T) {{\n\t\tif Fee({total}) != {fee} {{\n\t\t\tt.Fail()\n\t\t}}\n\t}})\n}}\n"
        )
    };
    let old = format!("package shop\n\nimport \"testing\"\n{}", test("Old", 1, 5));
    let project = plain_project(
        &["go"],
        &[
            ("go.mod", "module shop\n\ngo 1.22\n"),
            ("shop.go", &code("return 5")),
            ("shop_test.go", &old),
        ],
    );
    project.write("shop.go", &code("return 5 - total/50*5"));
    project.write(
        "shop_test.go",
        &[old, test("Big", 50, 0), test("Small", 2, 5)].concat(),
    );
    project.finds_tests(
        "PROVED",
        &["TestBig | PASS | fails", "TestSmall | PASS | passes"],
    );
}

#[test]
#[ignore = "needs cargo and a linker"]
fn cargo() {
    let code = |body: &str, tests: &str| {
        format!(
            "pub fn fee(total: u8) -> u8 {{ {body} }}\n#[cfg(test)]\nmod tests {{\n#[test]\nfn old() {{ assert_eq!(super::fee(1), 5); }}\n{tests}}}\n"
        )
    };
    let manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n";
    let project = plain_project(
        &["cargo"],
        &[("Cargo.toml", manifest), ("src/lib.rs", &code("5", ""))],
    );
    project.write(
        "src/lib.rs",
        &code(
            "5 - total / 50 * 5",
            "#[test]\nfn big() { assert_eq!(super::fee(50), 0); }\n",
        ),
    );
    project.write(
        "tests/small.rs",
        "#[test]\nfn small() { assert_eq!(shop::fee(2), 5); }\n",
    );
    project.finds_tests("PROVED", &["big | PASS | fails", "small | PASS | passes"]);
}

#[test]
#[ignore = "needs python3"]
fn a_broken_test_that_the_change_does_not_touch_is_named() {
    let test = "import unittest, shop\nclass Shop(unittest.TestCase):\n    def test_fee(self):\n        self.assertEqual(shop.FEE, 5)\n";
    let project = plain_project(
        &["python3"],
        &[("shop.py", "FEE = 5\n"), ("test_shop.py", test)],
    );
    project.write("shop.py", "FEE = 6\n");
    project
        .concludes("", "UNPROVED", "no other test ran")
        .says("checks: [make test]");
    project.write("rules.yaml", "checks: [python3 -m unittest]\n");
    project.concludes("--config rules.yaml", "FAIL", "test_fee");
}

#[test]
#[ignore = "needs a minute"]
fn a_test_that_hangs_without_the_change_is_not_waited_for_long() {
    let project = Project::new().with_proved_change();
    project.write(TEST, "grep -q world greeting.txt || sleep 3000\n");
    assert_contains(&project.json("check").stderr, "timed out after 1m");
}

#[test]
#[ignore = "needs node and tape"]
fn tape() {
    let old = "const test = require('tape');\nconst shop = require('../shop');\n\
        test('small', (t) => { t.equal(shop.fee(1), 5); t.end(); });\n";
    let files = [
        (
            "package.json",
            r#"{"scripts": {"test": "tape 'test/*.js'"}}"#,
        ),
        ("caf.yaml", "checks: [npm test]\n"),
        (".gitignore", "node_modules\n"),
        ("shop.js", "exports.fee = (total) => 5;\n"),
        ("test/shop.js", old),
    ];
    let project = plain_project(&["node", "npm"], &files);
    let installed = Machine::tools().join("runners/node_modules");
    std::fs::create_dir_all(project.root().join("node_modules/.bin")).unwrap();
    for path in ["tape", ".bin/tape"] {
        std::os::unix::fs::symlink(
            installed.join(path),
            project.root().join("node_modules").join(path),
        )
        .unwrap();
    }
    project.write(
        "shop.js",
        "exports.fee = (total) => (total >= 50 ? 0 : 5);\nexports.tax = () => 1;\n",
    );
    let new = "test('big', (t) => { t.ok(true); t.equal(shop.fee(80), 0); t.end(); });\n\
        test('tiny', (t) => { t.test('two', (s) => { s.equal(shop.fee(2), 5); s.end(); }); t.end(); });\n\
        test('tax', (t) => { t.equal(shop.tax(), 1); t.end(); });\n";
    project.write("test/shop.js", &[old, new].concat());
    project.finds_tests(
        "PROVED",
        &[
            "big | PASS | fails",
            "tax | PASS | errors",
            "tiny | PASS | passes",
            "two | PASS | passes",
        ],
    );

    project.replace("shop.js", ": 5", ": 6");
    project.concludes("", "FAIL", "");
}

#[test]
fn a_script_that_prints_tap_is_counted() {
    let script = "echo 1..2; echo 'ok 1 - starts'\nif grep -q world greeting.txt; then echo 'ok 2 - greets'; else echo 'not ok 2 - greets'; exit 1; fi\n";
    let project = Project::new().on_feature();
    project.write(TEST, script);
    project.write("greeting.txt", "hello, world\n");
    let run = project.concludes("", "PROVED", "");
    assert_contains(&run.stderr, "2 tests passed");
    assert_contains(&run.stderr, "1 test failed, 1 passed");
}
