//! Which step may run, and what happens when the spec or the code changes under a ticket.

use crate::support::*;

#[test]
fn a_step_that_is_not_next_is_refused_naming_the_one_that_is() {
    let project = Project::new();
    let steps = ["plan", "gate", "implement", "validate", "review"];
    for next in &steps[1..] {
        project.run_until(next);
        let before = project.snapshot();
        for step in steps.iter().filter(|step| *step != next) {
            project.caf(step).refuses(&format!("caf {next}"));
        }
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn a_waiting_ticket_takes_only_the_gate() {
    let project = Project::new().waiting_for_approval();
    for step in ["plan", "implement", "validate", "review"] {
        project.caf(step).refuses("caf approve");
    }
    project.caf("gate").exits(4);
}

#[test]
fn a_person_may_implement() {
    let project = Project::new().at("implement");
    project.implement_by_hand();
    project
        .json("validate")
        .exits(0)
        .stands("running", "review");
    project.carry_on().exits(0).stands("done", None);
    assert_eq!(project.calls(), [Planner, Reviewer]);
}

#[test]
fn a_commit_in_the_task_folder_is_not_an_implementation() {
    let project = Project::new().at("implement");
    project.commit_file(&task_file("design.md"), "An idea.\n");
    project.caf("validate").refuses("caf implement");
}

#[test]
#[ignore = "slow"]
fn a_changed_spec_clears_the_evidence_and_goes_back_to_the_gate() {
    for step in ["implement", "validate", "review", "open-pr"] {
        let project = Project::new().at(step);
        let calls = project.calls();
        project.edit_spec();
        let run = project.json(step).exits(3).stands("running", "gate");
        assert!(
            run.json()["criteria"]
                .as_array()
                .unwrap()
                .iter()
                .all(|found| found["status"] != "PASS"),
            "{run}"
        );
        assert_eq!(
            (project.calls(), project.uncommitted()),
            (calls, String::new())
        );
        project
            .carry_on()
            .exits(0)
            .stands("done", None)
            .says("AC-9");
    }
}

#[test]
fn the_task_list_is_part_of_the_spec_and_the_status_line_is_not() {
    let project = Project::new().at("review");
    project.replace(SPEC, "Status: DRAFT", "Status: APPROVED");
    project.json("review").exits(0).stands("running", "open-pr");
    project.commit_file(&task_file("tasks.md"), "## Tasks\n- T1: Something else.\n");
    project.json("open-pr").exits(3).stands("running", "gate");
}

#[test]
fn code_changed_after_validation_is_validated_again() {
    for step in ["review", "open-pr"] {
        let project = Project::new().at(step);
        let calls = project.calls();
        project.commit_file("greeting.txt", "goodbye\n");
        project.json(step).exits(3).stands("running", "validate");
        assert_eq!(project.calls(), calls);
        project
            .json("validate")
            .exits(3)
            .has(json!({"criteria": [{"status": "FAIL"}]}));
    }
}

#[test]
fn a_done_ticket_whose_code_changes_is_a_draft_until_it_passes_again() {
    let project = Project::new().done();
    project.commit_file("extra.txt", "more\n");
    let run = project
        .json("open-pr")
        .exits(3)
        .stands("running", "validate")
        .has(json!({"pullRequest": {"draft": true}}));
    assert_contains(&run.body(), "PASS: 0 · FAIL: 0 · UNVERIFIED: 1");
    project
        .carry_on()
        .exits(0)
        .stands("done", None)
        .has(json!({"pullRequest": {"draft": false}}));
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer, Reviewer]);
}

#[test]
fn run_notices_a_change_to_a_done_ticket() {
    let project = Project::new().done();
    project.commit_file("greeting.txt", "goodbye\n");
    project.carry_on().exits(0).stands("done", None);
    assert_eq!(project.read("greeting.txt"), "hello, world\n");
}

#[test]
fn a_stopped_ticket_moves_only_by_resume() {
    let project = Project::new().failed_validation();
    project.implement_by_hand();
    for step in ["plan", "gate", "implement", "validate", "review"] {
        project.caf(step).refuses("caf resume");
    }
    project
        .carry_on()
        .exits(5)
        .has(json!({"status": "escalated"}));
    assert_eq!(project.calls(), [Planner, Implementer, Implementer]);
}
