//! What scripts and workflows rely on: exit codes, `--chain`, `GITHUB_OUTPUT` and `status`.

use crate::support::*;

/// A script, the command that then stops, its exit code and the ticket's status.
const STOPS: [(Role, &str, &str, i32, &str); 4] = [
    (Implementer, WRONG_CODE, "validate", 3, "running"),
    (Planner, ASK_QUESTION, "gate", 4, "waiting"),
    (Reviewer, "write_review DEFER", "review", 5, "escalated"),
    (Reviewer, CRASH, "review", 6, "halted"),
];

fn about_to_stop(role: Role, script: &str, step: &str) -> Project {
    Project::new()
        .with_config("orchestration.jobAttempts", 1)
        .with_agent(role, script)
        .at(step)
}

#[test]
#[ignore = "slow"]
fn a_step_exits_with_where_the_ticket_stands_and_status_with_zero() {
    for (role, script, step, code, status) in STOPS {
        let project = about_to_stop(role, script, step);
        project.caf(step).exits(code).says("caf ");
        project
            .json("status")
            .exits(0)
            .has(json!({"status": status}));
        project.caf("status").exits(0).says(KEY).says("caf ");
    }
}

#[test]
#[ignore = "slow"]
fn chain_turns_stops_into_success() {
    for (role, script, step, _, status) in STOPS {
        about_to_stop(role, script, step)
            .json(&format!("{step} --chain"))
            .exits(0)
            .has(json!({"status": status}));
    }
}

#[test]
fn chain_passes_over_a_step_that_is_not_next() {
    let project = Project::new()
        .at("implement")
        .with_variable("CAF_CHAIN", "1");
    let before = project.snapshot();
    for step in ["plan", "gate", "validate", "review"] {
        project.json(step).exits(0).stands("running", "implement");
    }
    assert_eq!(project.snapshot(), before);
}

#[test]
fn chain_does_not_hide_errors() {
    let project = Project::new().at("implement");
    project.write("greeting.txt", "unsaved\n");
    project.caf("implement --chain").refuses("greeting.txt");
    project.caf("implement --chain --no-such-flag").exits(2);
}

#[test]
fn a_flat_list_of_steps_handles_rework() {
    let project = Project::new()
        .with_call(Implementer, 1, WRONG_CODE)
        .with_variable("CAF_CHAIN", "1");
    for step in [
        "plan T-1 --title Greet",
        "gate",
        "implement",
        "validate",
        "review",
        "run --until open-pr",
    ] {
        project.caf(step).exits(0);
    }
    project
        .json("open-pr")
        .exits(0)
        .stands("done", None)
        .has(json!({"counters": {"validate": 1}}));
}

#[test]
fn an_error_is_json_too() {
    let run = Project::new().json("status T-1").exits(1);
    assert_contains(run.json()["error"].as_str().unwrap(), KEY);
}

#[test]
fn progress_is_plain_lines_on_stderr() {
    let run = Project::new().run().exits(0);
    for step in ["plan", "implement", "validat", "review"] {
        assert_contains(&run.stderr.to_lowercase(), step);
    }
    assert!(!run.stderr.contains(['\r', '\u{1b}']), "{run}");
}

/// Reads the file as Actions does: `name=value` lines and `name<<DELIMITER` blocks.
fn outputs(text: &str) -> std::collections::BTreeMap<&str, String> {
    let mut lines = text.lines();
    std::iter::from_fn(|| {
        let line = lines.next()?;
        let (name, rest) = line.split_at(
            line.find(['=', '<'])
                .unwrap_or_else(|| panic!("stray line in:\n{text}")),
        );
        Some(match rest.strip_prefix("<<") {
            Some(end) => (
                name,
                lines
                    .by_ref()
                    .take_while(|line| *line != end)
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            None => (name, rest[1..].to_owned()),
        })
    })
    .collect()
}

#[test]
fn scalar_fields_are_appended_to_the_workflow_output() {
    let project = Project::new()
        .with_config("forge.kind", "local")
        .with_agent(Reviewer, "write_review DEFER '' status=done");
    let file = project.machine.path("outputs");
    let project = project
        .with_variable("GITHUB_ACTIONS", "true")
        .with_variable("GITHUB_OUTPUT", file.to_str().unwrap());
    project.write("../outputs", "earlier=kept\n");
    project
        .caf("run T-1 --title Greet --until open-pr")
        .exits(5);
    let text = project.read("../outputs");
    let outputs = outputs(&text);
    for (name, value) in [
        ("earlier", "kept"),
        ("ticket", KEY),
        ("branch", BRANCH),
        ("status", "escalated"),
        ("next", "open-pr"),
        ("lastFailedGate", "reviewer"),
        ("outcome", "ESCALATE"),
    ] {
        assert_eq!(
            outputs.get(name).map(String::as_str),
            Some(value),
            "{name} in:\n{text}"
        );
    }
}

#[test]
fn status_reads_any_ticket_without_switching() {
    let project = Project::new().at("validate");
    project.caf("plan T-2 --title Wave").exits(0);
    project.git(&["switch", "main"]);
    project.write("greeting.txt", "unsaved\n");
    let before = project.snapshot();
    project
        .json("status T-1")
        .exits(0)
        .stands("running", "validate");
    project.caf("status T-1").exits(0).says("caf validate");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn completions_and_the_schema_need_no_repository() {
    let machine = Machine::new();
    let printed = |arguments: &[&str]| {
        let mut command = machine.caf();
        command.args(arguments);
        Run::of(command, "").exits(0).stdout
    };
    for shell in ["bash", "zsh", "fish"] {
        let script = printed(&["completions", shell]);
        ["open-pr", "from-gate", "chain"]
            .iter()
            .for_each(|word| assert_contains(&script, word));
        assert_lacks(&script, "demo-agent");
    }
    let schema: Value = serde_json::from_str(&printed(&["schema"])).unwrap();
    assert_eq!(
        schema["properties"]["agents"]["additionalProperties"],
        false
    );
    assert_eq!(
        schema["properties"]["checks"]["type"],
        json!(["array", "null"])
    );
}
