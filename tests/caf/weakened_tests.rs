//! A change that weakens tests or adds dependencies is told to the reviewer and in the pull request.

use crate::support::*;

const TEST: &str = "def test_total():\n    assert total([1, 2]) == 3\n";
const LOOSEN: &str =
    "write_code; printf 'def test_total():\\n    assert total([1, 2])\\n' >tests/test_cart.py";

fn with_a_test() -> Project {
    Project::new().with_file("tests/test_cart.py", TEST)
}

#[test]
fn the_reviewer_and_the_pull_request_get_the_file_and_line() {
    let project = with_a_test().with_agent(
        Implementer,
        &format!("{LOOSEN}; echo leftpad >requirements.txt"),
    );
    let run = project
        .run()
        .exits(0)
        .warns("tests-weakened")
        .warns("dependencies-added");
    for text in [run.body(), project.prompt(Reviewer, 1)] {
        assert_contains(&text, "cart.py:2");
        assert_contains(&text, "leftpad");
    }
}

#[test]
fn skipping_validation_does_not_hide_it() {
    let project = with_a_test()
        .with_variable("AGENT_SKIP_ENABLED", "true")
        .with_agent(
            Planner,
            "write_spec; write_tasks '## Skip Agents' '- QA: only a word changes'",
        )
        .with_agent(Implementer, LOOSEN);
    project
        .run()
        .exits(0)
        .warns("gate-skipped")
        .warns("tests/test_cart.py:2");
}

#[test]
fn a_renamed_file_gives_no_warning() {
    let project = with_a_test().with_agent(
        Implementer,
        "write_code; mv tests/test_cart.py tests/test_basket.py",
    );
    assert_lacks(
        &project.run().exits(0).json()["warnings"].to_string(),
        "tests-weakened",
    );
}

#[test]
fn validating_with_no_pipeline_compares_the_work_tree_with_the_base() {
    let project = with_a_test()
        .with_config("baseBranch", "main")
        .with_file("tests/greeting.sh", "grep -q hello greeting.txt\n");
    let proofs = [("automated test `tests/greeting.sh`", PASS, "")];
    project.git(&["switch", "-c", "feature"]);
    project.git(&["rm", "tests/test_cart.py"]);
    project.commit("Drop a test");
    project.judges(&proofs).warns("tests/test_cart.py:1");
    project.write("tests/test_basket.py", TEST);
    assert_lacks(
        &project.judges(&proofs).json()["warnings"].to_string(),
        "tests-weakened",
    );
}
