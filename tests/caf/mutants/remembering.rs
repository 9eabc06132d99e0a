//! What has not changed is not tried again, and one mutant can be asked for.

use super::*;
use crate::check::runners::plain_project;

const SHOP: &str = "def is_free(total, least):\n    return total >= least\n\ndef is_small(total, most):\n    return total < most\n";
const TESTS: &str = "import shop\n\ndef test_is_free():\n    assert shop.is_free(9, 7)\n\ndef test_is_small():\n    assert shop.is_small(1, 7)\n";

fn project() -> Project {
    let project = plain_project(
        &["python3", "pytest"],
        &[("shop.py", "\n"), ("caf.yaml", "checks: [pytest]\n")],
    );
    project.write("shop.py", SHOP);
    project.write("test_shop.py", TESTS);
    project
}

#[test]
#[ignore = "needs python3 and pytest"]
fn only_what_an_edit_touches_is_tried_again() {
    let project = project();
    assert_lacks(
        &project
            .finds_mutants(json!({"caught": 2, "survived": 2}))
            .stdout,
        "remembered",
    );
    project.finds_mutants(json!({"caught": 2, "survived": 2, "remembered": 4}));
    project.replace("shop.py", "total < most", "most > total");
    project.finds_mutants(json!({"caught": 2, "survived": 2, "remembered": 2}));
    // The survivor that the new test reaches, and no other.
    project.write(
        "test_shop.py",
        &format!("{TESTS}\ndef test_edge():\n    assert shop.is_free(7, 7)\n"),
    );
    project.finds_mutants(json!({"caught": 3, "survived": 1, "remembered": 3}));
    project.replace(
        "test_shop.py",
        "assert shop.is_small(1, 7)",
        "assert shop.is_small(1, 7) != 5",
    );
    project.finds_mutants(json!({"caught": 2, "survived": 2, "remembered": 2}));
    project.replace("shop.py", "most > total", "is_free(most, total)");
    project.json("check");
    project.replace("shop.py", "total >= least", "least <= total");
    assert_lacks(&project.json("check").stdout, "remembered");
    project.caf("check").says("remembered from an earlier call");
    project.write("conftest.py", "import os\n");
    assert_lacks(&project.json("check").stdout, "remembered");
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_survivor_names_its_nearest_test_and_can_be_tried_alone() {
    let project = project();
    let found = project.finds_mutants(json!({"survivors": [{"nearestTest": "test_shop.py::test_is_free"}, {"nearestTest": "test_shop.py::test_is_small"}]})).json();
    let id = found["mutants"]["survivors"][0]["id"].as_str().unwrap();
    let alone = format!("check --mutant {id}");
    project
        .caf(&alone)
        .exits(0)
        .says(&format!("Mutant {id} survived."));

    project.write("shop.py", &format!("import os\n{SHOP}"));
    project.replace("test_shop.py", "(9, 7)", "(7, 7)");
    let chosen = json!({"id": id, "result": "caught", "caughtBy": "test_shop.py::test_is_free"});
    project.json(&alone).has(
        json!({"mutants": {"chosen": chosen, "notRun": 1, "note": "`--mutant` chose another"}}),
    );
    project
        .caf("check --mutant 000000")
        .exits(1)
        .says("this change has no mutant `000000`");
}
