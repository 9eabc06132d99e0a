//! Flaky commands, and checks that were broken before the change, spend no rework.

use crate::support::*;

/// `tests/flaky.sh` fails the first time that it runs.
fn with_flaky_test(project: Project) -> Project {
    let ran = project.machine.path("agent/calls/ran");
    project.with_file(
        "tests/flaky.sh",
        &format!("test -e {ran:?} || {{ echo >{ran:?}; exit 1; }}"),
    )
}

fn with_check(check: &str) -> Project {
    Project::new().with_config("checks", json!([check]))
}

#[test]
fn a_flaky_proof_is_unverified() {
    let project = with_flaky_test(with_check("true")).with_agent(
        Planner,
        "write_spec '- AC-2: It is steady. Verify: automated test `tests/flaky.sh`'",
    );
    let run = project.run().exits(0).warns("flaky");
    assert_eq!(run.json()["criteria"][1]["status"], "UNVERIFIED");
    assert_eq!(project.calls_of(Implementer), 1);
}

#[test]
fn a_flaky_check_passes_but_proves_nothing() {
    let project = with_flaky_test(with_check("sh tests/flaky.sh")).with_agent(
        Planner,
        "write_spec '- AC-2: It is steady. Verify: automated test `tests/flaky.sh`'",
    );
    let run = project.run().exits(0).warns("flaky");
    assert_eq!(run.json()["criteria"][1]["status"], "UNVERIFIED");
    assert_eq!(project.calls_of(Implementer), 1);
}

#[test]
fn a_check_that_fails_on_the_base_goes_to_a_person_at_once() {
    for check in ["pytset", "echo 'old lint error'; exit 1"] {
        let project = with_check(check);
        let run = project.run().exits(5).says("already fails on the base");
        assert_contains(&run.body(), "This resume is free");
        assert_eq!(project.calls_of(Implementer), 1);
    }
}

#[test]
fn the_same_holds_at_validation() {
    let project = with_check("false").at("implement");
    project.implement_by_hand();
    let run = project
        .json("validate")
        .exits(5)
        .says("already fails on the base");
    assert_eq!(run.json()["counters"]["validate"], 0);
}

#[test]
#[ignore = "slow"]
fn the_base_is_not_blamed_for_what_the_agent_must_mend() {
    let lint = "grep -q world greeting.txt";
    let cases = [
        ("! grep -q goodbye greeting.txt", String::new()),
        ("sh lint.sh", format!("echo '{lint}' >lint.sh")),
        ("sh tests/greeting.sh", String::new()),
    ];
    for (check, more) in cases {
        let project = with_check(check).with_call(Implementer, 1, &format!("{WRONG_CODE}; {more}"));
        project.run().exits(0);
        assert_eq!(project.calls_of(Implementer), 2, "{check}");
    }
}

#[test]
fn a_check_that_a_criterion_names_is_the_agents_to_mend() {
    let project = with_check("grep -q world greeting.txt")
        .with_config("agents.validator.allowedCommands", json!(["grep *"]))
        .with_agent(
            Planner,
            "write_spec '- AC-2: It is worldly. Verify: command: grep -q world greeting.txt'",
        )
        .with_call(Implementer, 1, WRONG_CODE);
    project.run().exits(0);
    assert_eq!(project.calls_of(Implementer), 2);
}

#[test]
fn a_check_that_the_sandbox_denies_is_said_to_be_so() {
    let project = with_check("cat ../notes");
    project.write("../notes", "mine");
    project
        .run()
        .exits(5)
        .says("caf's sandbox denied a read of `../notes`");
    assert_eq!(project.calls_of(Implementer), 1);
}

#[test]
#[ignore = "needs python3"]
fn an_old_failure_does_not_excuse_a_new_one() {
    let tests = "import unittest
class Greeting(unittest.TestCase):
    def test_old(self): self.fail()
    def test_new(self): self.assertIn('hello', open('greeting.txt').read())
";
    let project = with_check("python3 -m unittest")
        .with_tool("python3")
        .with_file("test_greeting.py", tests);
    let project = project.with_call(Implementer, 1, WRONG_CODE);
    project.run().exits(5).says("already fails on the base");
    assert_eq!(project.calls_of(Implementer), 2);
}
