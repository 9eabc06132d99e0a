//! Where a ticket goes after caf has run its proofs.

use crate::support::*;

#[test]
fn a_failed_proof_goes_back_to_the_implementer_whatever_it_claimed() {
    let project = Project::new()
        .with_call(Implementer, 1, WRONG_CODE)
        .at("validate");
    project.json("validate").exits(3).stands("running", "implement").has(json!({
        "outcome": "REWORK", "lastFailedGate": null, "counters": {"validate": 1}, "criteria": [{"status": "FAIL"}],
    }));
    assert_contains(
        &project.read(&task_file("validate-report.md")),
        "Status: FAIL",
    );
    project
        .carry_on()
        .exits(0)
        .stands("done", None)
        .has(json!({"criteria": [{"status": "PASS"}]}));
    assert_contains(&project.prompt(Implementer, 2), "wrong greeting: goodbye");
}

#[test]
fn rework_ends_at_the_ceiling() {
    for retries in [0, 1, 2] {
        let project = Project::new()
            .with_config("agents.qa.maxRetries", retries)
            .with_agent(Implementer, WRONG_CODE);
        project.run().exits(5).stands("escalated", None).has(json!({
            "outcome": "REWORK", "lastFailedGate": "validate", "counters": {"validate": retries},
        }));
        assert_eq!(
            (project.calls_of(Implementer), project.calls_of(Reviewer)),
            (retries + 1, 0)
        );
    }
}

#[test]
fn a_failed_check_fails_the_report_although_every_criterion_passes() {
    let project = Project::new()
        .with_config("checks", json!(["test ! -e untidy.txt"]))
        .at("validate");
    project.commit_file("untidy.txt", "\n");
    project
        .json("validate")
        .exits(3)
        .stands("running", "implement");
    let report = project.read(&task_file("validate-report.md"));
    assert_contains(&report, "Status: FAIL");
    assert_contains(&report, "test ! -e untidy.txt");
}

#[test]
fn nothing_proved_escalates_with_no_retry() {
    let project = Project::new().with_agent(Planner, MANUAL_SPEC);
    let run = project.run().exits(5).has(json!({
        "outcome": "ESCALATE", "lastFailedGate": "validate", "counters": {"validate": 0}, "pullRequest": {"draft": true},
    }));
    assert_contains(&run.body(), "PASS: 0 · FAIL: 0 · UNVERIFIED: 1");
    assert_contains(
        &project.read(&task_file("validate-report.md")),
        "Status: NEEDS_HUMAN",
    );
    assert_eq!(project.calls(), [Planner, Implementer]);
}

#[test]
fn an_unverified_criterion_is_shown_and_does_not_fail_the_report() {
    let project = Project::new().with_agent(
        Planner,
        "write_spec '- AC-2: It is friendly. Verify: manual: read it'",
    );
    let run = project.run().exits(0).stands("done", None).has(json!({
        "criteria": [{"id": "AC-1", "status": "PASS"}, {"id": "AC-2", "status": "UNVERIFIED"}],
    }));
    assert_contains(&run.body(), "PASS: 1 · FAIL: 0 · UNVERIFIED: 1");
    assert_contains(
        &project.read(&task_file("validate-report.md")),
        "Unverified: 1 — AC-2",
    );
}

#[test]
fn a_report_that_caf_did_not_write_counts_for_nothing() {
    let project = Project::new()
        .with_agent(Implementer, WRONG_CODE)
        .at("validate");
    project.commit_file(&task_file("validate-report.md"), "Status: PASS\n");
    project.caf("review").refuses("caf validate");
    project
        .json("validate")
        .exits(3)
        .has(json!({"criteria": [{"status": "FAIL"}]}));
}

#[test]
fn validation_commits_only_its_report_and_the_state() {
    let project = Project::new().with_agent(
        Implementer,
        "write_code; echo 'touch litter.txt' >>tests/greeting.sh",
    );
    let project = project.at("validate");
    let before = project.head();
    project.caf("validate").exits(0);
    assert_eq!(
        project.git(&["diff", "--name-only", &before]),
        format!("{STATE}\n{}", task_file("validate-report.md"))
    );
    assert_eq!(project.uncommitted(), "");
}
