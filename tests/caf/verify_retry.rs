//! The loop inside `implement`, and the owner's `setup`.

use crate::support::*;

const CHECK: &str = "test ! -e untidy.txt || { cat untidy.txt; exit 1; }";
const UNTIDY: &str = "write_code; echo 'line 3 is too long' >untidy.txt";

#[test]
fn the_agent_is_called_again_with_the_failing_check_and_its_output() {
    let project = Project::new()
        .with_config("checks", json!([CHECK]))
        .with_call(Implementer, 1, UNTIDY)
        .with_call(Implementer, 2, "rm untidy.txt")
        .at("implement");
    project
        .json("implement")
        .exits(0)
        .stands("running", "validate")
        .has(json!({"counters": {"validate": 0}}));
    assert_contains(&project.prompt(Implementer, 2), CHECK);
    assert_contains(&project.prompt(Implementer, 2), "line 3 is too long");
}

#[test]
#[ignore = "slow"]
fn a_claim_of_success_that_does_not_verify_escalates_after_three_calls() {
    for script in [
        UNTIDY,
        "write_report SUCCESS",
        "write_code; rm tests/greeting.sh",
    ] {
        let project = Project::new()
            .with_config("checks", json!([CHECK]))
            .with_agent(Implementer, script);
        project
            .run()
            .exits(5)
            .has(json!({"lastFailedGate": "implementation", "pullRequest": {"draft": true}}));
        assert_eq!(
            project.calls(),
            [Planner, Implementer, Implementer, Implementer],
            "{script}"
        );
        assert_contains(
            &project.read(&task_file("verify-report.md")),
            "Status: NEEDS_HUMAN",
        );
    }
}

#[test]
fn the_code_must_differ_from_the_base_even_if_the_named_test_exists() {
    let project = Project::new()
        .with_file("tests/greeting.sh", "true\n")
        .with_agent(Implementer, "write_report SUCCESS");
    project
        .run()
        .exits(5)
        .has(json!({"lastFailedGate": "implementation"}));
}

#[test]
fn each_implement_has_its_own_attempts() {
    let project = Project::new()
        .with_config("agents.implementer.maxVerifyAttempts", 2)
        .with_agent(Implementer, "true");
    project.run().exits(5);
    project.json("resume --run").exits(5);
    assert_eq!(project.calls_of(Implementer), 4);
}

#[test]
fn an_agent_that_gives_up_escalates_at_once() {
    let script =
        "write_report NEEDS_HUMAN '## Proposed Spec Changes' '- AC-1 contradicts the style guide.'";
    let project = Project::new().with_agent(Implementer, script);
    let run = project
        .run()
        .exits(5)
        .has(json!({"outcome": "ESCALATE", "lastFailedGate": "implementation"}));
    assert_contains(&run.body(), "AC-1 contradicts the style guide.");
    assert_eq!(project.calls(), [Planner, Implementer]);

    project.script(
        Implementer,
        "write_code; rm \"$CAF_TASK_DIR/verify-report.md\"",
    );
    project.json("resume --run").exits(0).stands("done", None);
}

#[test]
fn caf_writes_the_report_if_the_agent_does_not() {
    let project = Project::new()
        .with_agent(
            Implementer,
            "write_code; rm \"$CAF_TASK_DIR/verify-report.md\"",
        )
        .done();
    assert_contains(
        &project.read(&task_file("verify-report.md")),
        "Status: SUCCESS",
    );
}

/// Setup "builds" the greeting into an ignored folder, and the check wants that build to be current.
fn with_build() -> Project {
    Project::new()
        .with_file(".gitignore", "build/\n")
        .with_config("setup", json!(["mkdir -p build && cp greeting.txt build/"]))
        .with_config(
            "checks",
            json!(["test \"$(cat greeting.txt)\" = \"$(cat build/greeting.txt)\""]),
        )
}

#[test]
fn setup_runs_before_the_first_agent_and_never_in_the_checkout() {
    let project = with_build()
        .with_agent(Planner, "test -f build/greeting.txt; write_spec")
        .done();
    assert!(!project.exists("build"));
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer]);
}

#[test]
fn setup_runs_again_in_a_fresh_clone() {
    let project = with_build().at("validate");
    project.push();
    let clone = project.fresh_clone();
    clone
        .json("validate T-1")
        .exits(0)
        .stands("running", "review");
    assert!(
        !clone.exists("build"),
        "the check found its build in the lab"
    );
}

#[test]
fn setup_that_fails_on_the_base_halts_at_no_cost() {
    let project = Project::new()
        .with_config("setup", json!(["cat ../mirror"]))
        .with_config("sandbox.readable", ["../mirror"]);
    let run = project
        .run()
        .exits(6)
        .has(json!({"status": "halted", "counters": {"jobRetries": 0}}));
    assert_contains(&run.body(), "cat ../mirror");
    assert_eq!(project.calls(), []);

    project.write("../mirror", "back up\n");
    project
        .json("resume --run")
        .exits(0)
        .stands("done", None)
        .has(json!({"counters": {"resumes": 0}}));
}

#[test]
fn setup_that_fails_on_the_branch_is_a_failed_check() {
    let project = Project::new()
        .with_config("setup", json!([CHECK]))
        .with_call(Implementer, 1, UNTIDY)
        .with_call(Implementer, 2, "rm untidy.txt")
        .done();
    assert_contains(&project.prompt(Implementer, 2), "line 3 is too long");
}

#[test]
fn configured_variables_reach_setup_checks_proofs_and_the_implementer() {
    let check = "test \"$FLAVOUR\" = mint";
    let project = Project::new()
        .with_config("env.FLAVOUR", "mint")
        .with_config("setup", json!([check]))
        .with_config("checks", json!([check]))
        .with_agent(
            Implementer,
            &format!("write_code; echo '{check}' >>tests/greeting.sh"),
        )
        .done();
    assert_eq!(project.agent_variables(Implementer, 1)["FLAVOUR"], "mint");
}
