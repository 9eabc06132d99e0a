//! A ticket that passes every gate, and the ways to start one.

use crate::support::*;

const STEPS: [(&str, Option<&str>); 6] = [
    ("plan T-1 --title 'Greet the world'", Some("gate")),
    ("gate T-1", Some("implement")),
    ("implement T-1", Some("validate")),
    ("validate T-1", Some("review")),
    ("review T-1", Some("open-pr")),
    ("open-pr T-1", None),
];

#[test]
fn run_takes_a_ticket_to_a_ready_pull_request() {
    let project = Project::new();
    let run = project.run().exits(0).has(json!({
        "ticket": KEY, "branch": BRANCH, "status": "done", "next": null, "outcome": "PASS",
        "waitingFor": null, "lastFailedGate": null, "costUsd": null,
        "counters": {"spec": 0, "validate": 0, "reviewer": 0, "jobRetries": 0, "resumes": 0},
        "criteria": [{"id": "AC-1", "status": "PASS"}],
        "pullRequest": {"url": null, "draft": false, "title": "T-1: Greet the world"},
    }));
    let json = run.json();
    assert!(
        json["reason"].is_string() && json["warnings"].is_array(),
        "{run}"
    );
    assert!(
        json["criteria"][0]["reason"].is_string()
            && json["criteria"][0].get("withoutChange").is_some(),
        "{run}"
    );
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer]);
    assert_eq!(
        project.remote_git(&["show", &format!("{BRANCH}:greeting.txt")]),
        "hello, world"
    );
}

#[test]
fn each_step_commits_and_names_the_next() {
    let project = Project::new();
    for (step, next) in STEPS {
        assert_eq!(
            project.remote_git(&["branch", "--list", BRANCH]),
            "",
            "only open-pr may push"
        );
        let before = project.head();
        project
            .json(step)
            .exits(0)
            .stands(if next.is_some() { "running" } else { "done" }, next);
        assert_ne!(project.head(), before, "{step}");
        assert_eq!(project.uncommitted(), "", "{step}");
    }
}

#[test]
fn each_step_can_run_in_a_fresh_clone() {
    let project = Project::new();
    for (step, next) in STEPS {
        let clone = project.fresh_clone();
        clone.json(step).exits(0).has(json!({"next": next}));
        clone.push();
    }
    assert_eq!(project.calls(), [Planner, Implementer, Reviewer]);
    project
        .fresh_clone()
        .json("status T-1")
        .exits(0)
        .stands("done", None)
        .has(json!({"criteria": [{"status": "PASS"}]}));
}

#[test]
fn run_until_stops_before_the_step() {
    let project = Project::new();
    for (step, calls) in [
        ("gate", 1),
        ("implement", 1),
        ("validate", 2),
        ("review", 2),
        ("open-pr", 3),
    ] {
        project
            .run_until(step)
            .exits(0)
            .has(json!({"status": "running", "pullRequest": null}));
        assert_eq!(project.calls().len(), calls, "{step}");
    }
}

#[test]
fn repeating_a_run_ignores_its_source_and_changes_nothing() {
    let project = Project::new().done();
    let before = project.snapshot();
    let run = project
        .json("run T-1 --title Another")
        .exits(0)
        .has(json!({"pullRequest": {"title": "T-1: Greet the world"}}));
    assert!(!run.stderr.is_empty(), "expected a note\n{run}");
    assert_eq!(project.snapshot(), before);
}

#[test]
#[ignore = "slow"]
fn a_ticket_comes_from_flags_a_file_or_stdin() {
    let clean = "Greet the world\n\nOur users feel ignored.\n";
    for (source, text) in [
        (
            "--title 'Greet the world' --body 'Our users feel ignored.'",
            "",
        ),
        ("--ticket -", clean),
        ("--ticket ../ticket.md", clean),
        (
            "--ticket ../ticket.md",
            "\u{feff}\r\n# Greet the world\r\n\r\nOur users feel ignored.\r\n",
        ),
    ] {
        let project = Project::new();
        project.write("../ticket.md", text);
        let run = Run::of(project.command(&format!("--json run T-1 {source}")), text);
        run.exits(0)
            .has(json!({"pullRequest": {"title": "T-1: Greet the world"}}));
        assert_contains(&project.prompt(Planner, 1), "Our users feel ignored.");
    }
}

#[test]
fn the_key_defaults_to_the_variable_and_then_to_the_branch() {
    let project = Project::new();
    for key in ["7", "fix_log-in"] {
        project
            .json(&format!("plan {key} --title Greet"))
            .exits(0)
            .has(json!({"branch": format!("ai-agent/{key}")}));
    }
    project
        .json("status")
        .exits(0)
        .has(json!({"ticket": "fix_log-in"}));
    let project = project.with_variable("CAF_TICKET", "7");
    project.json("status").exits(0).has(json!({"ticket": "7"}));
    project
        .json("status fix_log-in")
        .exits(0)
        .has(json!({"ticket": "fix_log-in"}));
}

#[test]
fn caf_works_from_another_folder() {
    let project = Project::new().with_file("docs/notes.md", "notes\n");
    let mut command = project.command("--json -C work/docs run T-1 --title Greet");
    command.current_dir(project.machine.path(""));
    Run::of(command, "").exits(0).stands("done", None);
    assert_eq!(project.read("greeting.txt"), "hello, world\n");
}

#[test]
fn the_configuration_can_live_elsewhere() {
    for by_variable in [false, true] {
        let project = Project::new();
        project.write(
            "../other.yaml",
            &(project.read("caf.yaml") + "spec: {approval: always}\n"),
        );
        let run = match by_variable {
            true => project.with_variable("CAF_CONFIG", "../other.yaml").run(),
            false => project.json("--config ../other.yaml run T-1 --title Greet"),
        };
        run.exits(4).has(json!({"waitingFor": "spec-approval"}));
    }
}

#[test]
fn the_state_has_a_version_and_every_decision() {
    let project = Project::new().with_call(Implementer, 1, WRONG_CODE).done();
    let state: Value = serde_json::from_str(&project.read(STATE)).unwrap();
    assert!(state["version"].is_u64(), "{state:#}");
    let history = state["history"].as_array().unwrap();
    let validations: Vec<_> = history
        .iter()
        .filter(|decision| decision["step"] == "validate")
        .collect();
    assert_eq!(
        validations
            .iter()
            .map(|decision| &decision["outcome"])
            .collect::<Vec<_>>(),
        ["REWORK", "PASS"]
    );
    for field in ["at", "by", "commit", "reason"] {
        assert!(
            validations[0][field]
                .as_str()
                .is_some_and(|text| !text.is_empty()),
            "{field} in {state:#}"
        );
    }
}
