//! `resume` and `--from-gate`.

use crate::support::*;

const DEFER: &str = "write_review DEFER";

fn stopped_by(role: Role, script: &str) -> Project {
    let project = Project::new()
        .with_config("orchestration.jobAttempts", 1)
        .with_agent(role, script);
    let run = project.run();
    assert!(matches!(run.code, Some(5 | 6)), "{run}");
    project
}

#[track_caller]
fn assert_resumes_at(project: &Project, command: &str, step: &'static str) {
    let calls = project.calls();
    project.json(command).exits(0).stands("running", step).has(json!({
        "lastFailedGate": null, "counters": {"spec": 0, "validate": 0, "reviewer": 0, "jobRetries": 0, "resumes": 1},
    }));
    assert_eq!(project.calls(), calls);
}

#[test]
#[ignore = "slow"]
fn the_cause_of_the_stop_picks_the_step_even_in_a_fresh_clone() {
    for (role, script, step) in [
        (Planner, "write_spec; set_status NEEDS_HUMAN", "plan"),
        (Planner, "write_criteria", "plan"),
        (Planner, CRASH, "plan"),
        (Implementer, CRASH, "implement"),
        (Reviewer, CRASH, "review"),
        (Planner, MANUAL_SPEC, "plan"),
        (Reviewer, DEFER, "review"),
        (Reviewer, "true", "review"),
        (Implementer, "write_report NEEDS_HUMAN", "implement"),
        (Implementer, WRONG_CODE, "implement"),
        (Reviewer, ASK_FOR_CHANGES, "implement"),
    ] {
        println!("{role:?}: {script}");
        let clone = stopped_by(role, script).fresh_clone();
        assert_resumes_at(&clone, "resume T-1", step);
        clone.script(role, role.good_work());
        clone.carry_on().exits(0).stands("done", None);
    }
}

#[test]
fn a_change_to_the_spec_comes_before_a_change_to_the_code() {
    let project = Project::new().failed_validation();
    project.implement_by_hand();
    project.edit_spec();
    assert_resumes_at(&project, "resume", "gate");
}

#[test]
fn a_changed_status_goes_to_the_gate() {
    let project = stopped_by(Planner, "write_spec; set_status NEEDS_HUMAN");
    project.replace(SPEC, "NEEDS_HUMAN", "DRAFT");
    assert_resumes_at(&project, "resume", "gate");
}

#[test]
fn changed_code_is_validated_unless_the_spec_never_passed() {
    for (role, script, step) in [
        (Implementer, WRONG_CODE, "validate"),
        (Implementer, CRASH, "validate"),
        (Planner, "write_spec; set_status NEEDS_HUMAN", "plan"),
    ] {
        let project = stopped_by(role, script);
        project.implement_by_hand();
        assert_resumes_at(&project, "resume", step);
    }
}

#[test]
fn resume_fetches_a_fix_that_someone_pushed() {
    let project = Project::new().failed_validation();
    let colleague = project.fresh_clone();
    colleague.git(&["switch", BRANCH]);
    colleague.implement_by_hand();
    colleague.push();
    assert_resumes_at(&project, "resume", "validate");
}

#[test]
fn the_resumed_implementer_gets_the_failing_report() {
    let project = Project::new().failed_validation();
    project
        .json("resume --run")
        .exits(0)
        .stands("done", None)
        .has(json!({"counters": {"resumes": 1}}));
    assert_contains(&project.prompt(Implementer, 3), "wrong greeting: goodbye");
}

#[test]
fn resumes_are_bounded() {
    let project = stopped_by(Reviewer, DEFER);
    for resumes in 1..=2 {
        project
            .json("resume --run")
            .exits(5)
            .has(json!({"counters": {"resumes": resumes}}));
    }
    for command in ["resume", "resume --run", "resume --from-gate review"] {
        project
            .json(command)
            .exits(5)
            .has(json!({"status": "escalated", "counters": {"resumes": 2}}));
    }
    assert_eq!(project.calls_of(Reviewer), 3);
}

#[test]
fn past_the_limit_code_by_a_person_is_judged_with_no_rework() {
    let project = Project::new()
        .with_config("orchestration.maxOrchestrationRetries", 0)
        .failed_validation();
    project.caf("resume").exits(5);
    project.commit_file("greeting.txt", "still wrong\n");
    project
        .json("resume")
        .exits(0)
        .stands("running", "validate");
    project
        .carry_on()
        .exits(5)
        .has(json!({"lastFailedGate": "validate"}));
    project.implement_by_hand();
    project.json("resume --run").exits(0).stands("done", None);
    assert_eq!(
        project.calls(),
        [Planner, Implementer, Implementer, Reviewer]
    );
}

#[test]
fn from_gate_makes_the_step_of_that_gate_next() {
    let project = stopped_by(Reviewer, DEFER);
    for (gate, step) in [
        ("spec", "gate"),
        ("implementation", "implement"),
        ("implement", "implement"),
        ("validate", "validate"),
        ("qa", "validate"),
        ("reviewer", "review"),
        ("review", "review"),
        ("", "review"),
    ] {
        assert_resumes_at(
            &project.fresh_clone(),
            &format!("resume T-1 --from-gate {gate}"),
            step,
        );
    }
}

#[test]
fn from_gate_never_jumps_a_gate() {
    assert_resumes_at(
        &Project::new().failed_validation(),
        "resume --from-gate reviewer",
        "validate",
    );

    let project = stopped_by(Reviewer, DEFER);
    let clone = project.fresh_clone();
    project.commit_file("extra.txt", "more\n");
    assert_resumes_at(&project, "resume --from-gate reviewer", "validate");
    clone.git(&["switch", BRANCH]);
    clone.edit_spec();
    assert_resumes_at(&clone, "resume --from-gate validate", "gate");

    let project = stopped_by(Planner, "write_spec; set_status NEEDS_HUMAN");
    project
        .json("resume --from-gate implementation --run")
        .exits(5)
        .has(json!({"lastFailedGate": "spec"}));
    assert_eq!(project.calls_of(Implementer), 0);
}

#[test]
fn a_done_ticket_is_re_armed_only_by_from_gate() {
    let project = Project::new().done();
    let before = project.snapshot();
    project.json("resume").exits(0).stands("done", None);
    assert_eq!(project.snapshot(), before);
    assert_resumes_at(&project, "resume --from-gate reviewer", "review");
}

#[test]
fn a_running_ticket_is_left_as_it_is() {
    let project = Project::new().at("validate");
    let before = project.snapshot();
    for command in ["resume", "resume --from-gate spec"] {
        project
            .json(command)
            .exits(0)
            .stands("running", "validate")
            .has(json!({"counters": {"resumes": 0}}));
    }
    assert_eq!(project.snapshot(), before);
}
