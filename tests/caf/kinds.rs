//! Tickets that are no fix or feature, whose evidence is that nothing changed.

use crate::support::*;

const TEST: &str = "test \"$(sh greet.sh)\" = hello\n";

/// The spec has `line` under its title.
fn ticket(line: &str, work: &str) -> Project {
    let planner = format!("write_spec; sed -i '1a {line}' \"$CAF_TASK_DIR/requirements.md\"");
    Project::new()
        .with_files(&[("greet.sh", "echo hello\n"), ("tests/greeting.sh", TEST)])
        .with_config("agents.validator.mutants", "off")
        .with_agent(Planner, &planner)
        .with_agent(Implementer, &format!("{work}; write_report SUCCESS"))
}

const REFACTOR: &str = "echo 'printf \"hello\\\\n\"' >greet.sh";

#[test]
fn passing_with_and_without_the_change_is_what_is_wanted() {
    for (line, kind, work) in [
        ("Kind: refactor", "refactor", REFACTOR),
        ("- **kind:** Dependencies", "dependencies", REFACTOR),
        ("KIND: `docs`", "docs", "echo Hello. >README.md"),
    ] {
        let project = ticket(line, work).with_config("agents.validator.baseline", "require");
        let run = project
            .run()
            .exits(0)
            .has(json!({"criteria": [{"withoutChange": "passes"}], "warnings": []}));
        assert_contains(
            &run.body(),
            &format!("Kind is **{kind}**, so its proofs should pass both"),
        );
    }
}

#[test]
#[ignore = "slow"]
fn any_other_kind_must_still_show_something() {
    for line in [
        "Kind: fix",
        "Kind: refactor | fix",
        "## Scope\\nKind: refactor",
    ] {
        ticket(line, REFACTOR)
            .run()
            .exits(0)
            .warns("proves-nothing-new");
    }
    ticket("Kind: chore", REFACTOR)
        .run()
        .warns("proves-nothing-new")
        .says("`Kind` is ignored");
}

#[test]
fn a_change_of_behaviour_is_the_surprise() {
    let run = ticket(
        "Kind: refactor",
        "sed -i s/hello/hi/ greet.sh tests/greeting.sh",
    )
    .run()
    .exits(0);
    run.warns("unexpected-change")
        .warns("fails without the change, for AC-1")
        .warns("expect changes in tests/greeting.sh");
    ticket("Kind: docs", REFACTOR)
        .run()
        .warns("code changes, first in greet.sh");
}

#[test]
fn the_kind_is_frozen_with_the_spec() {
    let work = format!(
        "{REFACTOR}; sed -i 's/Kind: fix/Kind: refactor/' \"$CAF_TASK_DIR/requirements.md\""
    );
    let project = ticket("Kind: fix", &work);
    project
        .run()
        .exits(0)
        .warns("write-undone")
        .warns("proves-nothing-new");
    project.replace(SPEC, "Kind: fix", "Kind: refactor");
    project.json("status").exits(0);
    project.json("open-pr").exits(3).stands("running", "gate");
}
