//! An agent that crashes or hangs: the job is retried, and the last attempt decides.

use crate::support::*;

#[test]
#[ignore = "slow"]
fn a_crash_retries_the_whole_job_and_then_halts() {
    for (role, gate, attempt) in [
        (Planner, "spec", &[Planner][..]),
        (Implementer, "implementation", &[Planner, Implementer]),
        (Reviewer, "reviewer", &[Planner, Implementer, Reviewer]),
    ] {
        let project = Project::new().with_agent(role, CRASH);
        let run = project.run().exits(6).stands("halted", None).has(json!({
            "lastFailedGate": gate, "outcome": "FAIL", "counters": {"jobRetries": 2}, "pullRequest": {"draft": true},
        }));
        assert_contains(&run.body(), "out of cheese");
        assert_eq!(project.calls(), attempt.repeat(3));
    }
}

#[test]
#[ignore = "slow"]
fn the_last_attempt_decides_between_halting_and_escalating() {
    for (first, last, code, status, outcome) in [
        (CRASH, HANG, 5, "escalated", "ESCALATE"),
        (HANG, CRASH, 6, "halted", "FAIL"),
    ] {
        let project = Project::new()
            .with_config("orchestration.jobAttempts", 2)
            .with_config("agents.implementer.timeout", "3s")
            .with_call(Implementer, 1, first)
            .with_call(Implementer, 2, last);
        project
            .run()
            .exits(code)
            .has(json!({"status": status, "outcome": outcome, "lastFailedGate": "implementation"}));
    }
}

#[test]
fn a_pending_retry_is_running_and_its_count_holds_across_clones() {
    let project = Project::new().with_agent(Planner, CRASH);
    for (step, retries) in [("plan T-1 --title Greet", 1), ("plan T-1", 2)] {
        let clone = project.fresh_clone();
        let expected = json!({"lastFailedGate": null, "counters": {"jobRetries": retries}});
        clone
            .json(step)
            .exits(3)
            .stands("running", "plan")
            .has(expected);
        clone.push();
    }
    project
        .fresh_clone()
        .json("plan T-1")
        .exits(6)
        .stands("halted", "open-pr");
}

#[test]
fn a_retry_gets_the_files_and_counters_of_the_start_and_history_keeps_the_rest() {
    let project = Project::new()
        .with_call(Implementer, 1, WRONG_CODE)
        .with_call(Implementer, 2, "echo 'half done' >abandoned.txt; exit 1")
        .at("validate");
    project
        .json("validate")
        .exits(3)
        .has(json!({"counters": {"validate": 1}}));
    project
        .json("implement")
        .exits(3)
        .stands("running", "plan")
        .has(json!({"counters": {"validate": 0, "jobRetries": 1}}));
    assert_eq!(project.read("greeting.txt"), "hello\n");
    assert!(!project.exists("abandoned.txt") && !project.exists(SPEC));
    assert_contains(
        &project.git(&["log", "--patch", "--", "abandoned.txt"]),
        "+half done",
    );
    project.carry_on().exits(0).stands("done", None);
}

#[test]
fn the_last_attempt_keeps_its_files() {
    let project =
        Project::new().with_agent(Implementer, "echo \"attempt $call\" >partial.txt; exit 1");
    project.run().exits(6);
    assert_eq!(
        project.remote_git(&["show", &format!("{BRANCH}:partial.txt")]),
        "attempt 3"
    );
}

#[test]
fn restart_from_step_repeats_only_the_step() {
    let project = Project::new()
        .with_config("orchestration.restartFrom", "step")
        .with_call(Reviewer, 1, CRASH)
        .done();
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer, Reviewer]);
}

#[test]
fn a_retry_never_goes_back_past_an_approval() {
    let project = Project::new()
        .with_call(Implementer, 1, CRASH)
        .waiting_for_approval();
    project.caf("approve").exits(0);
    project.carry_on().exits(0).stands("done", None);
    assert_eq!(
        project.calls(),
        [Planner, Implementer, Implementer, Reviewer]
    );
}

#[test]
#[ignore = "slow"]
fn a_retry_never_goes_back_past_a_commit_by_a_person() {
    for step in ["implement", "validate", "review"] {
        let project = Project::new().with_call(Reviewer, 1, CRASH).at(step);
        project.commit_file("mine.txt", "by hand\n");
        let project = project.done();
        assert_eq!(project.read("mine.txt"), "by hand\n");
        assert_eq!(project.calls_of(Planner), 1, "{step}");
    }
}

#[test]
fn each_job_has_its_own_retries() {
    let project = Project::new().with_agent(Implementer, CRASH);
    project.run().exits(6);
    project
        .json("resume")
        .exits(0)
        .has(json!({"counters": {"jobRetries": 0}}));
    project.carry_on().exits(6);
    assert_eq!(
        (project.calls_of(Planner), project.calls_of(Implementer)),
        (3, 6)
    );
}
