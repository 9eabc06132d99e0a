//! The reviewer's verdict.

use crate::support::*;

#[test]
fn reworked_code_is_validated_again_before_the_next_review() {
    let project = Project::new()
        .with_call(Reviewer, 1, ASK_FOR_CHANGES)
        .with_call(Implementer, 2, "echo 'The comma is a pause.' >notes.txt")
        .at("review");
    project
        .json("review")
        .exits(3)
        .stands("running", "implement")
        .has(json!({"outcome": "REWORK", "counters": {"reviewer": 1}}));
    for (step, next) in [
        ("implement", "validate"),
        ("validate", "review"),
        ("review", "open-pr"),
    ] {
        project.json(step).exits(0).stands("running", next);
    }
    assert_contains(&project.prompt(Implementer, 2), "Explain the comma.");
}

#[test]
fn the_implementer_keeps_the_open_notes_beside_a_later_failure() {
    let project = Project::new()
        .with_call(Reviewer, 1, ASK_FOR_CHANGES)
        .with_call(Implementer, 2, WRONG_CODE);
    project
        .run()
        .exits(0)
        .has(json!({"counters": {"validate": 1, "reviewer": 1}}));
    assert_contains(&project.prompt(Implementer, 3), "Explain the comma.");
    assert_contains(&project.prompt(Implementer, 3), "wrong greeting: goodbye");
}

#[test]
fn the_validation_counter_is_not_reset_by_a_review() {
    let project = Project::new()
        .with_call(Implementer, 1, WRONG_CODE)
        .with_call(Reviewer, 1, ASK_FOR_CHANGES)
        .with_call(Implementer, 3, WRONG_CODE);
    project
        .run()
        .exits(5)
        .has(json!({"lastFailedGate": "validate", "counters": {"validate": 1, "reviewer": 1}}));
}

#[test]
#[ignore = "slow"]
fn rework_ends_at_the_ceiling() {
    for retries in [0, 1, 2] {
        let project = Project::new()
            .with_config("agents.reviewer.maxRetries", retries)
            .with_agent(Reviewer, ASK_FOR_CHANGES);
        let run = project
            .run()
            .exits(5)
            .has(json!({"lastFailedGate": "reviewer", "counters": {"reviewer": retries}}));
        assert_contains(&run.body(), "Explain the comma.");
        assert_eq!(project.calls_of(Reviewer), retries + 1);
    }
}

#[test]
fn defer_escalates_at_once() {
    let project = Project::new().with_agent(Reviewer, "write_review DEFER 'Legal must see this.'");
    let run = project
        .run()
        .exits(5)
        .has(json!({"outcome": "ESCALATE", "lastFailedGate": "reviewer"}));
    assert_contains(&run.body(), "Legal must see this.");
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer]);
}

#[test]
#[ignore = "slow"]
fn without_a_readable_verdict_the_reviewer_is_asked_once_more() {
    for script in [
        "echo 'Verdict: APPROVE'",
        "write_review 'do not approve'",
        "write_review 'APPROVE | DEFER'",
    ] {
        let project = Project::new().with_agent(Reviewer, script);
        project
            .run()
            .exits(5)
            .has(json!({"lastFailedGate": "reviewer", "counters": {"reviewer": 0}}));
        assert_eq!(
            project.calls(),
            [Planner, Implementer, Reviewer, Reviewer],
            "{script}"
        );
    }
    Project::new().with_call(Reviewer, 1, "true").done();
}

#[test]
fn an_earlier_approval_is_not_a_verdict_on_new_code() {
    let project = Project::new().done();
    project.script(Reviewer, "true");
    project.commit_file("extra.txt", "more\n");
    project
        .carry_on()
        .exits(5)
        .has(json!({"lastFailedGate": "reviewer", "pullRequest": {"draft": true}}));
}

#[test]
fn notes_that_an_interrupted_review_left_untracked_neither_count_nor_hide_the_same_notes() {
    for (script, code) in [("write_review APPROVE", 0), ("true", 5)] {
        let project = Project::new().with_agent(Reviewer, script).at("review");
        project.write(&task_file("review-notes.md"), "Verdict: APPROVE\n\n");
        project.run().exits(code);
    }
}
