//! No command runs twice on the same code in the same checkout, and sparing a run changes no verdict.

use crate::support::*;

/// How often the command ran on the new code in the lab.
fn in_lab(project: &Project, command: &str) -> usize {
    let is_wanted = |run: &str| {
        run.starts_with(&format!("{command} on hello, world in ")) && run.contains("/caf-labs/")
    };
    project
        .counted_runs()
        .iter()
        .filter(|(run, _)| is_wanted(run))
        .map(|(_, count)| count)
        .sum()
}

#[test]
#[ignore = "slow"]
fn a_ticket_that_passes_first_time_runs_each_command_once_per_code_tree_and_checkout() {
    for stops in [&[][..], &["gate", "implement", "validate", "review"]] {
        let project = stops
            .iter()
            .fold(Project::counting_runs(), |project, step| project.at(step));
        let pass = json!({"status": PASS});
        let criteria = project
            .run()
            .stands("done", None)
            .has(json!({"criteria": [pass, pass, {}, pass, pass]}))
            .json();
        assert_contains(
            criteria["criteria"][2]["reason"].as_str().unwrap(),
            "tests were not counted",
        );

        let runs = project.counted_runs();
        // A failure on the base is confirmed, and the base with the change's tests is another tree to set up.
        let is_repeated = |run: &str| {
            run.starts_with("proof on hello in") || run.starts_with("setup on hello in")
        };
        let expected = |run: &str| if is_repeated(run) { 2 } else { 1 };
        assert!(
            runs.iter().all(|(run, count)| *count == expected(run)),
            "{runs:#?}"
        );
        for command in ["setup", "check", "lint", "test", "proof"] {
            assert_eq!(in_lab(&project, command), 1, "{command} in {runs:#?}");
        }
    }
}

#[test]
fn a_check_that_passed_with_no_tests_proves_nothing() {
    let rule = json!([{"match": "tests/*", "run": "sh {file}", "junit": "report.xml"}]);
    let spec = "write_criteria '- AC-1: A. Verify: command `pytest`' '- AC-2: B. Verify: automated test `tests/none.sh`'";
    let project = Project::new()
        .with_files(&[
            (".gitignore", "report.xml\n"),
            ("tests/none.sh", "echo '<testsuite/>' >report.xml\n"),
        ])
        .with_config("agents.validator.tests", rule)
        .with_config("checks", json!(["pytest", "sh tests/none.sh"]))
        .with_agent(Planner, spec);
    project
        .machine
        .link("pytest", &project.machine.path("bin/true"));
    project
        .at("validate")
        .json("validate")
        .has(json!({"criteria": [{"status": UNVERIFIED}, {"status": UNVERIFIED}]}));
}

#[test]
fn saved_runs_that_were_changed_are_not_believed() {
    let project = Project::counting_runs().at("validate");
    project.replace(".git/caf/check-runs", "lint ran", "anything");
    project.carry_on().stands("done", None);
    assert_eq!(in_lab(&project, "lint"), 2);
}

#[test]
fn a_run_that_printed_a_secret_is_not_saved() {
    let project = Project::new()
        .with_variable("NPM_TOKEN", "dummy-npm-token-0123456789")
        .with_config("sandbox.passEnv", json!(["NPM_TOKEN"]))
        .with_config("checks", json!(["echo $NPM_TOKEN", "echo harmless"]));
    let saved = project.at("validate").read(".git/caf/check-runs");
    assert_contains(&saved, "harmless");
    assert_lacks(&saved, "dummy-npm-token");
}
