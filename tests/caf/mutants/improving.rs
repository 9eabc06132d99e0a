//! The implementer's one turn at the survivors.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

/// Its second call does `second`.
fn ticket(mode: &str, second: &str) -> Project {
    let quoted = |text| shlex::try_quote(text).unwrap();
    let first = format!(
        "mkdir -p tests; printf %s {} >fee.sh; printf %s {} >tests/fee.sh",
        quoted(FEE),
        quoted(TEST)
    );
    shop()
        .with_config("agents.validator.mutants", mode)
        .with_config("agents.qa.maxRetries", 0)
        .with_agent(Planner, "write_criteria '- AC-1: Large orders ship free. Verify: automated test `tests/fee.sh`'")
        .with_call(Implementer, 1, &format!("{first}; write_report SUCCESS"))
        .with_agent(Implementer, second)
}

fn add_the_test() -> String {
    format!(
        "printf %s {} >>tests/fee.sh; write_report SUCCESS",
        shlex::try_quote(AT_25).unwrap()
    )
}

#[test]
fn by_default_the_reviewer_and_the_pull_request_get_the_survivors() {
    let project = ticket("report", CRASH);
    let run = project
        .run()
        .exits(0)
        .stands("done", None)
        .has(json!({"mutants": {"caught": 1, "survived": 1}}));
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer]);
    assert_contains(
        &run.body(),
        &format!("## AC Summary\nPASS: 1 · FAIL: 0 · UNVERIFIED: 0\n\n{MISSED} They missed:"),
    );
    assert_contains(&project.prompt(Reviewer, 1), "fee.sh:2");
    assert_lacks(
        &project.git(&["log", "--patch", "--all", "--", "fee.sh"]),
        "-gt",
    );
}

#[test]
fn the_implementer_closes_the_gap_and_spends_no_rework() {
    let project = ticket("improve", &add_the_test());
    let run = project
        .run()
        .exits(0)
        .has(json!({"mutants": {"caught": 2, "survived": 0}, "counters": {"validate": 0}}));
    assert_eq!(
        project.calls(),
        [Planner, Implementer, Implementer, Reviewer]
    );
    assert_contains(&project.prompt(Implementer, 2), "with `-gt` for `-ge`");
    assert_contains(
        &run.body(),
        "caught 2 of 2 deliberate faults in the changed lines (1 of 2 before",
    );
}

#[test]
fn it_gets_one_turn_and_may_say_that_a_fault_cannot_be_caught() {
    for second in [
        "write_report SUCCESS 'No test can see it.'",
        "echo true >>tests/fee.sh; write_report SUCCESS 'No test can see it.'",
    ] {
        let project = ticket("improve", second);
        project
            .run()
            .exits(0)
            .stands("done", None)
            .has(json!({"mutants": {"survived": 1}}));
        assert_eq!(
            project.calls(),
            [Planner, Implementer, Implementer, Reviewer],
            "{second}"
        );
        assert_contains(
            &project.read(&task_file("verify-report.md")),
            "No test can see it.",
        );
    }
}

#[test]
#[ignore = "slow"]
fn a_turn_that_breaks_anything_is_taken_back() {
    for second in [
        "echo false >>tests/fee.sh; write_report SUCCESS",
        "echo 'echo 9' >fee.sh; echo a >new.txt; write_report SUCCESS",
        "rm tests/fee.sh; write_report SUCCESS",
        "echo 'test $(sh fee.sh 80) = 0' >tests/fee.sh; write_report SUCCESS",
        "echo a >new.txt; exit 7",
    ] {
        let project = ticket("improve", second);
        let passed = json!({"criteria": [{"status": "PASS"}], "mutants": {"caught": 1, "survived": 1}, "warnings": []});
        assert_contains(
            &project
                .run()
                .exits(0)
                .stands("done", None)
                .has(passed)
                .body(),
            "was taken back",
        );
        assert_eq!(
            (project.read("fee.sh"), project.read("tests/fee.sh")),
            (FEE.into(), TEST.into()),
            "{second}"
        );
        assert!(
            !project.exists("new.txt") && project.uncommitted().is_empty(),
            "{second}"
        );
        assert_eq!(
            project.calls(),
            [Planner, Implementer, Implementer, Reviewer],
            "{second}"
        );
        assert_contains(
            &project.read(STATE),
            "goes on from the commit that had passed",
        );
    }
}

#[test]
fn the_turn_carries_on_in_another_clone() {
    let project = ticket("improve", &add_the_test()).at("validate");
    project
        .json("validate")
        .exits(3)
        .stands("running", "implement");
    project.push();
    project
        .fresh_clone()
        .json("run T-1")
        .exits(0)
        .has(json!({"mutants": {"caught": 2}}));
}

#[test]
#[ignore = "slow"]
fn a_persons_commit_is_never_taken_back_with_the_turn() {
    for step in ["implement", "validate"] {
        let project =
            ticket("improve", "echo false >>tests/fee.sh; write_report SUCCESS").at("validate");
        project.json("validate").exits(3);
        if step == "validate" {
            project.json("implement").exits(0);
        }
        project.commit_file("mine.txt", "mine\n");
        project.carry_on();
        assert_eq!(
            project.git(&["show", "HEAD:mine.txt"]).trim(),
            "mine",
            "{step}"
        );
    }
}

#[test]
#[ignore = "slow"]
fn a_persons_commit_before_the_turn_calls_it_off() {
    for path in ["notes.md", &task_file("design.md")] {
        let project = ticket("improve", CRASH).at("validate");
        project.json("validate").exits(3);
        project.commit_file(path, "mine\n");
        assert_lacks(
            &project.carry_on().exits(0).stands("done", None).body(),
            "before the implementer",
        );
        assert_eq!(project.calls(), [Planner, Implementer, Reviewer], "{path}");
    }
}

#[test]
fn an_implementer_that_asks_for_a_person_is_heard() {
    for work in ["true", "echo false >>tests/fee.sh"] {
        let project = ticket(
            "improve",
            &format!("{work}; write_report NEEDS_HUMAN 'Is 25 right?'"),
        );
        assert_contains(
            &project.run().exits(5).stands("escalated", None).body(),
            "Is 25 right?",
        );
    }
}

#[test]
fn a_turn_that_changes_the_code_is_said_to() {
    let project = ticket(
        "improve",
        "sed -i 's/-ge 25/-ne 24/' fee.sh; write_report SUCCESS",
    );
    assert_contains(
        &project.run().exits(0).body(),
        "; that turn also changed the code)",
    );
}

#[test]
fn a_turn_is_taken_back_in_a_work_tree_of_cafs_own_too() {
    let project = ticket("improve", "echo false >>tests/fee.sh; write_report SUCCESS")
        .with_config("worktree", true);
    assert_contains(
        &project.run().exits(0).stands("done", None).body(),
        "was taken back",
    );
    assert_eq!(
        project.git(&["show", "ai-agent/T-1:tests/fee.sh"]).trim(),
        TEST.trim()
    );
    assert_eq!(project.read("fee.sh"), OLD_FEE);
}

#[test]
fn a_turn_that_is_interrupted_is_taken_up_again() {
    let project = ticket("improve", &add_the_test())
        .with_call(Implementer, 2, "sleep 1000")
        .at("validate");
    project.json("validate").exits(3);
    let mut caf = project
        .command("implement")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !project
        .machine
        .path("agent/calls/implementer.2.env")
        .exists()
    {
        assert_eq!(
            caf.try_wait().unwrap(),
            None,
            "caf ended before the turn began"
        );
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    kill_process(Pid::from_child(&caf), Signal::INT).unwrap();
    assert!(!caf.wait().unwrap().success());
    project
        .run()
        .exits(0)
        .has(json!({"mutants": {"caught": 2, "survived": 0}, "counters": {"validate": 0}}));
}
