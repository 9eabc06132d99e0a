//! What the tests run and read of a change, and the verdicts that follow from that.

use super::asking::project;
use super::*;

const SHOP: &str = "def fee(total):\n    return 0 if total >= 50 else 5\n";
const TESTS: &str = "import shop\n\ndef test_fee():\n    assert [shop.fee(total) for total in (49, 50)] == [5, 0]\n";

pub fn python(check: &str) -> Project {
    project(
        &["python3", "pytest"],
        check,
        &[("shop.py", SHOP), ("test_shop.py", TESTS)],
    )
}

pub fn with_mutants(project: Project) -> Project {
    project.git(&["switch", "main"]);
    let project = project.with_config("agents.validator.mutants", Value::Null);
    project.git(&["switch", "--force-create", "feature"]);
    project
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_proved_line_does_not_speak_for_the_rest_of_its_change() {
    let project = python("pytest");
    project.write(
        "shop.py",
        &SHOP.replace(
            "    return",
            "    if total < 0:\n        return None\n    return 9 if total > 99 else",
        ),
    );
    project.write(
        "test_big.py",
        "import shop\n\ndef test_big():\n    assert shop.fee(int(open('total.txt').read())) == 9\n",
    );
    project.write("total.txt", "100\n");
    project.finds_files("PROVED", &["shop.py run [[3,3]]", "total.txt read []"]);
    project
        .caf("check --strict")
        .exits(0)
        .says("1 changed line is never run")
        .says("line 3 is never run")
        .says("add a test that runs shop.py:3");

    for (path, text, row, next) in [
        (
            "web/menu.js",
            "function (\n",
            "web/menu.js none []",
            "add a test for web/menu.js",
        ),
        (
            "wipe.py",
            "def wipe(db):\n    db.clear()\n",
            "wipe.py none [[2,2]]",
            "add a test for wipe.py",
        ),
        (
            "u/migrations/1.sql",
            "DELETE FROM users;\n",
            "u/migrations/1.sql none []",
            "a migration",
        ),
    ] {
        project.write(path, text);
        project
            .finds_files(
                "PARTLY_PROVED",
                &["shop.py run [[3,3]]", "total.txt read []", row],
            )
            .says(next);
        std::fs::remove_file(project.root().join(path)).unwrap();
    }
    project.replace(
        "shop.py",
        "def fee",
        "def wipe(db):\n    db.clear()\n\ndef fee",
    );
    project
        .caf("check --strict")
        .exits(5)
        .says("next: add a test for `wipe` in shop.py");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_test_that_only_names_something_new_shows_nothing() {
    let refactored = "def is_free(total):\n    return total >= 50\n\ndef fee(total):\n    return 0 if is_free(total) else 5\n";
    let renamed = SHOP.replace("fee", "cost");
    let wrong = SHOP.replace("50", "50 and total != 70");
    for (code, path, test) in [
        (
            refactored,
            "test_new.py",
            "import shop\n\ndef test_new():\n    assert callable(shop.is_free)\n",
        ),
        (
            &renamed,
            "test_shop.py",
            &TESTS.replace("shop.fee", "shop.cost"),
        ),
        (
            &SHOP.replace("total", "sum"),
            "test_shop.py",
            &TESTS.replace("fee(total)", "fee(sum=total)"),
        ),
        (
            &wrong,
            "test_new.py",
            "import empty\n\ndef test_new():\n    assert empty.__name__\n",
        ),
    ] {
        let project = python("pytest");
        project.write("shop.py", code);
        project.write("empty.py", "");
        project.write(path, test);
        project.concludes("", "UNPROVED", "it runs no changed code");
    }
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_test_of_a_new_name_must_catch_a_fault_itself() {
    let project = with_mutants(python("pytest"));
    project.write("shop.py", "def is_free(total):\n    return total >= 50\n\ndef fee(total):\n    return 0 if is_free(total) else 5\n");
    for (assertion, verdict) in [
        ("shop.is_free(1) != 7", "COVERED"),
        ("shop.is_free(50)", "PROVED"),
    ] {
        project.write(
            "test_shop.py",
            &format!("{TESTS}\ndef test_new():\n    assert {assertion}\n"),
        );
        project.concludes("", verdict, "");
    }
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_change_with_no_test_of_its_own_is_held_by_the_old_ones() {
    let project = with_mutants(python("pytest"));
    project.write(
        "shop.py",
        "def fee(total):\n    if total < 50:\n        return 5\n    return 0\n",
    );
    project
        .finds_files("COVERED", &["shop.py pinned []"])
        .has(json!({"next": null}));
    project.caf("check --strict").exits(0);

    project.write("requirements.txt", "six\n");
    project.concludes("", "UNPROVED", "changes or removes in requirements.txt");
    project.as_the_person("rm requirements.txt");

    let covered = project.read("shop.py");
    project.replace(
        "shop.py",
        "    return 0",
        "    if total is not None:\n        return 0",
    );
    project.concludes("", "UNPROVED", "the tests miss 1 of");
    project.write("shop.py", &covered);

    project.replace("shop.py", "total < 50", "0 < total < 50");
    project
        .finds_files("UNPROVED", &["shop.py run []"])
        .says("add a test that fails if shop.py:2 is run with");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn removed_code_and_code_beside_its_own_tests_are_not_taken_for_harmless() {
    let guarded = SHOP.replace(
        "    return",
        "    if total < 0:\n        raise ValueError\n    total += 0\n    return",
    );
    let tool = "def twice(x):\n    return 2 * x\n\ndef test_nothing():\n    assert 1\n";
    let files = [
        ("shop.py", &*guarded),
        ("test_shop.py", TESTS),
        ("tool.py", tool),
    ];
    let project = with_mutants(project(
        &["python3", "pytest"],
        "pytest test_shop.py tool.py",
        &files,
    ));
    project.replace(
        "shop.py",
        "    if total < 0:\n        raise ValueError\n",
        "",
    );
    project.replace("shop.py", "total >= 50", "50 <= total");
    project.concludes("", "UNPROVED", "changes or removes in shop.py");
    project.write("shop.py", &guarded);
    project.replace("tool.py", "2 *", "3 *");
    project.concludes("", "UNPROVED", "no test runs `twice` in tool.py");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_crash_or_an_old_red_test_shows_a_fix() {
    let crash = "import shop\n\ndef test_none():\n    shop.fee(None)\n";
    let mended = SHOP.replace("total >=", "(total or 0) >=");
    let fresh = python("pytest");
    fresh.write("shop.py", &mended);
    fresh.write("test_none.py", crash);
    fresh
        .finds_tests("PROVED", &["test_none | PASS | fails"])
        .has(json!({"warnings": []}));

    let red = project(
        &["python3", "pytest"],
        "pytest",
        &[
            ("shop.py", SHOP),
            ("test_shop.py", TESTS),
            ("test_none.py", crash),
        ],
    );
    red.write("shop.py", &mended);
    red.finds_tests("PROVED", &["test_none | PASS | fails"])
        .has(json!({"tests": [{"change": "unchanged"}]}));
}

#[test]
#[ignore = "needs python3 and pytest"]
fn the_probes_decide_no_result() {
    let refuses_probes =
        "import inspect, shop\n\ndef test_short():\n    assert len(inspect.getsource(shop)) < 99\n";
    for (check, files, evidence) in [
        (
            "sh lint.sh && pytest",
            &[("lint.sh", "! grep -q import shop.py\n")][..],
            "run",
        ),
        ("sh all.sh", &[("all.sh", "pytest\n")], "run"),
        ("pytest", &[("test_short.py", refuses_probes)], "run"),
        (
            "cp shop.py built.py && pytest",
            &[(
                "test_shop.py",
                &TESTS.replace("import shop", "import built as shop"),
            )],
            "run",
        ),
    ] {
        let project = project(
            &["python3", "pytest"],
            check,
            &[&[("shop.py", SHOP), ("test_shop.py", TESTS)], files].concat(),
        );
        project.replace("shop.py", "total >= 50", "50 <= total");
        let passes = json!({"checks": [{"status": "PASS"}], "warnings": []});
        project
            .finds_files("UNPROVED", &[&format!("shop.py {evidence} []")])
            .has(passes);
    }
    let project = python("pytest");
    project.replace("shop.py", "total >= 50", "50 <= total");
    project.write(
        "test_words.py",
        "def test_words():\n    assert 'sys' in open('shop.py').read()\n",
    );
    project.concludes("", "FAIL", "1 of 1 changed test fails");
}

/// `code` returns `FEE` to the test, and on its line `line` returns `TAX` from a function that no test calls.
#[track_caller]
fn assert_reaches(project: &Project, path: &str, code: &str, line: usize) {
    project.write(path, &code.replace("FEE", "0").replace("TAX", "1"));
    project
        .finds_files("PROVED", &[&format!("{path} run []")])
        .has(json!({"warnings": []}));
    project.write(path, &code.replace("FEE", "0").replace("TAX", "2"));
    project.finds_files("PARTLY_PROVED", &[&format!("{path} run [[{line},{line}]]")]);
}

fn old(code: &str) -> String {
    code.replace("FEE", "5").replace("TAX", "1")
}

#[test]
#[ignore = "needs node, jest and vitest"]
fn javascript() {
    let common =
        "'use strict'\nexports.fee = () => FEE\nexports.tax = function () { return TAX }\n";
    let typed =
        "export const fee = (): number => FEE\n\nexport function tax(): number { return TAX }\n";
    let required = "it('is free', () => require('assert').equal(require('./shop').fee(), 0))\n";
    for (check, path, code, test) in [
        (
            "node --test",
            "shop.js",
            common,
            format!("const it = require('node:test')\n{required}"),
        ),
        (
            "jest",
            "shop.js",
            common,
            format!("jest.mock('fs')\n{required}"),
        ),
        (
            "vitest run --globals",
            "shop.ts",
            typed,
            "import { fee } from './shop'\nit('is free', () => expect(fee()).toBe(0))\n".into(),
        ),
    ] {
        let project = project(
            &["node", "jest", "vitest"],
            check,
            &[(path, &old(code)), ("package.json", "{}")],
        );
        project.write("shop.test.js", &test);
        assert_reaches(&project, path, code, 3);
    }
}

#[test]
#[ignore = "needs go"]
fn go() {
    let code = "package shop\n\nfunc Fee() int { return FEE }\nfunc Tax() int { return TAX }\n";
    let project = Project::new()
        .with_tool("go")
        .with_shared_go_cache()
        .with_config("agents.validator.mutants", "off");
    let project = project
        .with_files(&[
            ("go.mod", "module shop\n\ngo 1.22\n"),
            ("shop.go", &old(code)),
        ])
        .on_feature();
    project.write("shop_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestFree(t *testing.T) {\n\tif Fee() != 0 {\n\t\tt.Fatal()\n\t}\n}\n");
    assert_reaches(&project, "shop.go", code, 4);
}

#[test]
#[ignore = "needs cargo"]
fn rust() {
    let code = "#![deny(warnings)]\npub fn fee() -> u8 { FEE }\npub fn tax() -> u8 { TAX }\n";
    let manifest = "[package]\nname = \"shop\"\nedition = \"2024\"\n";
    let project = project(
        &["cargo"],
        "cargo test",
        &[
            ("Cargo.toml", manifest),
            (".gitignore", "target\nCargo.lock\n"),
            ("src/lib.rs", &old(code)),
        ],
    );
    project.write(
        "tests/fee.rs",
        "#[test]\nfn free() { assert_eq!(shop::fee(), 0); }\n",
    );
    assert_reaches(&project, "src/lib.rs", code, 3);
}

#[test]
#[ignore = "needs Ruby and Java"]
fn ruby_and_java() {
    for (path, code, test) in [
        (
            "shop.rb",
            "def fee; FEE; end\n\ndef tax; TAX; end\n",
            "ruby -e 'require \"./shop\"; exit fee' || exit 1\n",
        ),
        (
            "Shop.java",
            "class Shop {\n  public static void main(String[] words) { System.exit(FEE); }\n  int tax() { return TAX; }\n}\n",
            "java -Xshare:auto -XX:TieredStopAtLevel=1 Shop.java || exit 1\n",
        ),
    ] {
        let project = Project::new()
            .with_config("agents.validator.mutants", "off")
            .with_file(path, &old(code))
            .on_feature();
        ["ruby", "java"]
            .iter()
            .for_each(|name| project.machine.add_system_program(name));
        project.write("tests/fee.sh", test);
        assert_reaches(&project, path, code, 3);
    }
}

#[test]
#[ignore = "needs python3 and pytest"]
fn the_page_marks_each_line_and_keeps_source_as_text() {
    let project = with_mutants(python("pytest"));
    let code = "def fee(total):\n    if total < 0:\n        return '</div><script>alert(1)</script>'\n    return 5 if total < 50 else 0\n";
    project.write("shop.py", code);
    let page = project.caf("check --format html").exits(0).stdout;
    for part in [
        "<span>2</span><b>run</b>",
        "<span>3</span><b>never run</b>",
        "<span>4</span><b>pinned</b>",
        "The tests also pass with <code>&lt;=</code> for <code>&lt;</code>",
        "<code>test_shop.py::test_fee</code>",
        "&lt;script&gt;",
    ] {
        assert_contains(&page, part);
    }
    assert_lacks(&page, "<script");
}
