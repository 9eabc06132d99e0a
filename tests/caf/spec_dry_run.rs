//! `gate --dry-run` says how a spec is read, and agrees with the gate.

use crate::support::*;

const TESTED: &str = "- AC-1: It greets the world. Verify: automated test `tests/greeting.sh`";

fn spec(body: &str) -> String {
    format!("# Say hello\n\n## Acceptance Criteria\n{body}\n")
}

#[test]
fn each_proof_is_explained_and_none_runs() {
    let cases = [
        (
            "automated test `tests/here.sh`",
            "the tests in `tests/here.sh`",
            "can run: `sh tests/here.sh`",
        ),
        (
            "automated test `tests/test_a.py::test_b`",
            "the test `test_b` in",
            "does not exist; pytest will",
        ),
        (
            "automated test `tests/test_here.py::test_tpyo`",
            "the test `test_tpyo` in",
            "does not mention `test_tpyo`",
        ),
        (
            "automated test `tests/a_test.exs`",
            "the tests in",
            "cannot run: caf knows no runner",
        ),
        (
            "automated test `../a.sh`",
            "the tests in",
            "cannot run: not allowed",
        ),
        (
            "automated test",
            "not named",
            "the implementer's report must name",
        ),
        (
            "command: touch ran | expect: exit 2, output contains \"x\"",
            "exit 2 and output that contains `x`",
            "can run",
        ),
        (
            "command: touch ran | expect: it is fast",
            "\"it is fast\" (which caf cannot check",
            "can run: `touch ran`",
        ),
        (
            "command: cargo test",
            "the command `cargo test`, expecting exit 0",
            "`cargo` is not installed",
        ),
        (
            "command: rm greeting.txt",
            "the command",
            "matches nothing in `agents.validator.allowedCommands`",
        ),
        (
            "manual: read it aloud",
            "a manual check, \"read it aloud\"",
            "left to a person",
        ),
    ];
    let project = Project::new().with_config(
        "agents.validator.allowedCommands",
        json!(["touch *", "cargo test"]),
    );
    project.write("tests/here.sh", "touch ran\n");
    project.write("tests/test_here.py", "def test_typo(): pass\n");
    let criteria = cases
        .iter()
        .zip(1..)
        .map(|((proof, ..), n)| format!("- AC-{n}: It holds. Verify: {proof}\n"));
    let text = spec(&(criteria.collect::<String>() + "- AC-99: It has no proof."));
    project.write(SPEC, &text);
    let before = project.snapshot();

    let run = project
        .json("gate T-1 --dry-run")
        .exits(0)
        .has(json!({"status": null, "outcome": "PASS"}));
    let shown = project
        .caf("gate T-1 --dry-run")
        .exits(0)
        .says("line 15: AC-99: It has no proof.\n    no proof");
    for (index, (_, read, forecast)) in cases.into_iter().enumerate() {
        let reason = run.json()["criteria"][index]["reason"]
            .as_str()
            .unwrap()
            .to_owned();
        for part in [&format!("line {}: ", index + 4), read, forecast] {
            assert_contains(&reason, part);
            assert_contains(&shown.stdout, part);
        }
    }
    assert_eq!(project.snapshot(), before);
    assert!(!project.exists(".git/caf"));

    project.write(SPEC, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(project.caf("gate T-1 --dry-run").stdout, shown.stdout);
}

#[test]
fn it_decides_as_the_gate_then_does() {
    let question =
        format!("{TESTED}\n\n## Open Questions\n- Q-1 [BLOCKING] Which language? — Answer:");
    for (body, approval, code, said) in [
        (TESTED.to_owned(), None, 0, "would pass it"),
        (TESTED.to_owned(), Some("always"), 4, "waiting for approval"),
        (
            question.clone(),
            None,
            4,
            "line 7: Q-1 (BLOCKING): Which language?",
        ),
        (question + " English", None, 0, "would pass it"),
        (
            format!("{TESTED}\n{TESTED}"),
            None,
            3,
            "Problems\n  line 5: AC-1 is already defined on line 4",
        ),
        (String::new(), None, 3, "has no acceptance criteria"),
        (
            format!("{TESTED}\n\nStatus: NEEDS_HUMAN"),
            None,
            5,
            "stop for a person",
        ),
        (
            "- AC-1: It is nice. Verify: manual: look".to_owned(),
            None,
            0,
            "warning: No criterion has a proof",
        ),
    ] {
        let project = Project::new().with_config(
            "spec",
            approval.map(|approval| json!({"approval": approval})),
        );
        project.write(SPEC, &spec(&body));
        project.caf("gate T-1 --dry-run").exits(code).says(said);
        let would = project.json("gate T-1 --dry-run").json();
        project
            .json("gate T-1")
            .exits(code)
            .has(json!({"outcome": would["outcome"], "waitingFor": would["waitingFor"]}));
    }
}

#[test]
fn a_started_ticket_is_judged_with_its_uncommitted_edits() {
    let project = Project::new().waiting_for_approval();
    project.caf("gate --dry-run").exits(4);
    project.caf("approve").exits(0);
    project.caf("gate --dry-run").exits(0).says("would pass it");
    project.edit_spec();
    let before = project.snapshot();
    project.caf("gate --dry-run").exits(4).says("AC-9");
    assert_eq!(project.snapshot(), before);

    project.git(&["switch", "--discard-changes", "main"]);
    project.caf("gate T-1 --dry-run").exits(0).says("AC-1");
    project
        .caf("gate T-2 --dry-run")
        .refuses("there is no ticket T-2");
}
