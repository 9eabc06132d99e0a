//! A planner may skip validation or review only if the owner allows it, and never silently.

use crate::support::*;

fn skipping(line: &str) -> Project {
    Project::new().with_agent(
        Planner,
        &format!("write_spec; write_tasks '## Skip Agents' '{line}'"),
    )
}

fn allowed(project: Project) -> Project {
    project.with_variable("AGENT_SKIP_ENABLED", "true")
}

#[test]
fn skips_are_off_by_default() {
    let project = skipping("- Reviewer: only a word changes").done();
    assert_eq!(project.calls_of(Reviewer), 1);
    let project =
        skipping("- QA: only a word changes").with_variable("AGENT_SKIP_ENABLED", "false");
    project
        .with_agent(Implementer, WRONG_CODE)
        .run()
        .exits(5)
        .has(json!({"lastFailedGate": "validate"}));
}

#[test]
fn skipped_validation_leaves_every_criterion_unverified() {
    let project = allowed(skipping("- QA: only a word changes"));
    let run = project
        .run()
        .exits(0)
        .stands("done", None)
        .warns("gate-skipped");
    assert_contains(&run.body(), "PASS: 0 · FAIL: 0 · UNVERIFIED: 1");
    assert_contains(&run.body(), "only a word changes");
    assert_eq!(project.calls_of(Reviewer), 1);
}

#[test]
fn a_skipped_review_is_said_above_the_criteria() {
    let project = allowed(skipping("- caf-reviewer: only a word changes"));
    let body = project
        .run()
        .exits(0)
        .stands("done", None)
        .warns("gate-skipped")
        .body();
    assert_contains(body.split("AC-1").next().unwrap(), "only a word changes");
    assert_eq!(project.calls(), [Planner, Implementer]);
}

#[test]
fn a_skip_without_a_reason_is_ignored_with_a_warning() {
    let project = allowed(skipping("- Reviewer:"));
    project.run().exits(0).warns("skip-ignored");
    assert_eq!(project.calls_of(Reviewer), 1);
}

#[test]
fn the_spec_gate_cannot_be_skipped() {
    allowed(skipping("- spec: nobody needs to read it")).waiting_for_approval();
}

#[test]
fn only_the_planner_can_skip() {
    let script = "write_code goodbye; write_tasks '## Skip Agents' '- QA: trust me'";
    allowed(Project::new())
        .with_agent(Implementer, script)
        .run()
        .exits(5)
        .has(json!({"lastFailedGate": "validate"}));
}
