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
    project.write("test_other.py", "def test_other():\n    assert 1\n");
    project.git(&["rm", "--force", "test_shop.py"]);
    project
        .json("check")
        .has(json!({"oldTests": [{"onNewCode": "errors"}]}))
        .warns("was removed");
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
