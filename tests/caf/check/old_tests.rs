//! The base's version of each edited or deleted test, on the new code.

use super::asking::project;
use super::reach::{python, with_mutants};
use super::*;

#[test]
#[ignore = "needs python3 and pytest"]
fn an_old_test_that_fails_on_the_new_code_says_what_changed() {
    let project = python("pytest");
    project.replace("shop.py", "else 5", "else 6");
    project.replace("test_shop.py", "[5, 0]", "[6, 0]");
    let old = json!({"path": "test_shop.py", "name": "test_fee", "line": 3, "onNewCode": "fails"});
    project
        .concludes("", "PROVED", "")
        .has(json!({"oldTests": [old]}));
    project.caf("check").says("Behaviour changed: the old test_shop.py::test_fee fails on the new code: assert [6, 0] == [5, 0]");

    project.write("shop.py", "");
    project.write(
        "test_other.py",
        "def test_other():\n    assert len([]) == 0\n",
    );
    project.git(&["rm", "--force", "test_shop.py"]);
    project
        .json("check")
        .has(json!({"oldTests": [{"onNewCode": "errors"}], "warnings": []}))
        .says("it has no new statement for a test to run");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_rewritten_test_is_no_warning_if_it_catches_as_much() {
    let project = with_mutants(python("pytest"));
    project.write(
        "shop.py",
        "def fee(total):\n    return 5 if total < 50 else 0\n",
    );
    let test =
        |assertion: &str| format!("import shop\n\ndef test_fee():\n    assert {assertion}\n");
    project.write(
        "test_shop.py",
        &test("(shop.fee(49), shop.fee(50)) == (5, 0)"),
    );
    project
        .concludes("", "COVERED", "")
        .has(json!({"oldTests": [{"onNewCode": "passes"}], "warnings": []}));
    // Neither version of the test would notice this boundary.
    project.replace("shop.py", "total < 50", "-9 < total < 50");
    project
        .concludes("", "UNPROVED", "the tests miss")
        .has(json!({"warnings": []}));
    project.write("test_shop.py", &test("shop.fee(49) > 0"));
    project
        .concludes("", "UNPROVED", "")
        .warns("tests-weakened");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_red_test_that_turns_green_by_itself_is_a_warning() {
    let project = project(
        &["python3", "pytest"],
        "pytest",
        &[(
            "test_a.py",
            "def test_a():\n    fee = 4\n    assert fee == 5\n",
        )],
    );
    project.replace("test_a.py", "fee = 4", "fee = 2 + 3");
    project
        .concludes("", "NO_CODE_CHANGE", "")
        .warns("A test that was red");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn what_both_versions_of_a_test_do_decides_its_warning() {
    const SHOP: &str = "def fee():\n    return 5\n\ndef tax():\n    return 1\n";
    const TESTS: &str = "import pytest, shop\nfrom shop import tax\nFEE = 5\n\ndef test_fee():\n    assert shop.fee() == FEE\n\n\
        def test_tax():\n    assert tax() == 1\n\n@pytest.mark.skipif(True, reason='slow')\ndef test_slow():\n    assert shop\n";
    let fee_test = "def test_fee():\n    assert shop.fee() == FEE\n";
    let tax_test = "def test_tax():\n    assert tax() == 1\n";
    let dearer = ("shop.py", "5", "6");
    let no_tax = [
        ("shop.py", "def tax():\n    return 1\n", ""),
        ("test_shop.py", "from shop import tax", ""),
        ("test_shop.py", tax_test, ""),
    ];
    for (edits, warning) in [
        (
            vec![dearer, ("test_shop.py", "== FEE", ">= FEE")],
            "so that it passes with the old behaviour and the new",
        ),
        (
            vec![dearer, ("test_shop.py", fee_test, "")],
            "no longer runs, and fails on the new code",
        ),
        (
            vec![
                dearer,
                (
                    "test_shop.py",
                    "def test_fee",
                    "@pytest.mark.skipif(1, reason='')\ndef test_fee",
                ),
            ],
            "is skipped, and fails",
        ),
        (
            vec![(
                "test_shop.py",
                "def test_fee",
                "@pytest.mark.skipif(0, reason='')\ndef test_fee",
            )],
            "",
        ),
        (
            vec![(
                "test_shop.py",
                "True, reason='slow'",
                "1 == 1, reason='long'",
            )],
            "",
        ),
        (no_tax.to_vec(), ""),
        (
            vec![
                dearer,
                (
                    "test_shop.py",
                    "    assert shop.fee()",
                    "    if shop.fee() < 6: assert shop.fee()",
                ),
            ],
            "passes with the old behaviour and the new",
        ),
        (
            [&no_tax[..], &[("test_shop.py", fee_test, "")]].concat(),
            "`test_fee` was removed",
        ),
    ] {
        let project = project(
            &["python3", "pytest"],
            "pytest",
            &[("shop.py", SHOP), ("test_shop.py", TESTS)],
        );
        for (path, old, new) in &edits {
            project.replace(path, old, new);
        }
        let said = project.json("check").json()["warnings"].to_string();
        assert!(
            said.contains(warning) && (said == "[]") == warning.is_empty(),
            "{edits:?}: {said}"
        );
    }
}

#[test]
#[ignore = "needs python3 and pytest"]
fn an_edited_table_or_expected_file_says_that_behaviour_changed() {
    let tests = "import shop\nFEE = 5\n\ndef test_table():\n    assert shop.fee == FEE\n";
    let reader = "import shop\n\ndef test_file():\n    assert shop.fee == int(open('tests/fee.txt').read())\n";
    let files = [
        ("shop.py", "fee = 5\n"),
        ("test_shop.py", tests),
        ("test_file.py", reader),
        ("tests/fee.txt", "5"),
    ];
    let project = project(&["python3", "pytest"], "pytest", &files);
    for path in ["shop.py", "test_shop.py", "tests/fee.txt"] {
        project.replace(path, "5", "6");
    }
    project.concludes("", "PROVED", "").has(json!({"oldTests": [
        {"name": "test_file", "onNewCode": "fails"}, {"name": "test_table", "onNewCode": "fails"}]}));
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_change_that_breaks_an_old_test_and_drops_it_is_not_covered() {
    let tests = "import shop\n\ndef test_same():\n    assert shop.same('a', 'a') and not shop.same('a', 'b')\n";
    let of_case = "\ndef test_case():\n    assert shop.same('a', 'A')\n";
    let files = [
        (
            "shop.py",
            "def same(a, b):\n    return a.lower() == b.lower()\n",
        ),
        ("test_shop.py", &format!("{tests}{of_case}")),
    ];
    let project = with_mutants(project(&["python3", "pytest"], "pytest", &files));
    project.write("shop.py", "def same(a, b):\n    return a == b\n");
    project.write("test_shop.py", tests);
    project
        .concludes(
            "",
            "UNPROVED",
            "tests were only removed; 1 old test fails on the new code",
        )
        .says("make the old test_shop.py::test_case pass again");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_test_that_tells_two_docstrings_apart_shows_a_change() {
    let files = [
        ("shop.py", "'Old.'\n"),
        (
            "test_shop.py",
            "import shop\n\ndef test_help():\n    assert shop.__doc__ == 'Old.'\n",
        ),
    ];
    let project = project(&["python3", "pytest"], "pytest", &files);
    files
        .iter()
        .for_each(|(path, _)| project.replace(path, "Old", "New"));
    assert_lacks(&project.concludes("", "PROVED", "").stdout, "was red");
}
