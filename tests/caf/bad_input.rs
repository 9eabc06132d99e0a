//! Bad input gets an error and a hint before any agent is called, and changes nothing.

use crate::support::*;

const START: &str = "run T-1 --title Greet";

#[track_caller]
fn assert_refused(project: &Project, command: &str, cause: &str) -> Run {
    let before = project.snapshot();
    let run = project.caf(command).refuses(cause);
    assert_eq!(project.snapshot(), before, "{run}");
    run
}

#[test]
fn no_repository_or_no_commit() {
    let project = Project::new();
    project.write("../empty/caf.yaml", &project.read("caf.yaml"));
    assert_refused(&project, &format!("-C ../empty {START}"), "repository");
    project.git(&["-C", "../empty", "init"]);
    assert_refused(&project, &format!("-C ../empty {START}"), "commit");
    assert!(!project.exists("../empty/.caf"));
    assert_refused(&project, &format!("-C ../nowhere {START}"), "nowhere");
}

#[test]
fn a_bad_key() {
    let project = Project::new();
    let before = project.snapshot();
    for key in ["../up", "a/b", "a b", "a.lock", "$(id)", "é"] {
        let run = project.caf(&format!("run '{key}' --title Greet")).says(key);
        assert!(matches!(run.code, Some(1 | 2)), "{run}");
    }
    assert_eq!(project.snapshot(), before);
}

#[test]
fn no_key_or_an_unknown_ticket() {
    let project = Project::new();
    for command in [
        "plan",
        "gate",
        "implement",
        "validate",
        "review",
        "open-pr",
        "resume",
        "run",
        "approve",
    ] {
        assert_refused(&project, &format!("{command} T-404"), "T-404");
        assert_refused(&project, command, "ticket");
    }
}

#[test]
fn a_ticket_that_cannot_be_read() {
    let project = Project::new();
    project.write("../blank.md", "\n\n");
    assert_refused(&project, "run T-1 --ticket ../missing.md", "missing.md");
    assert_refused(&project, "run T-1 --ticket ../blank.md", "title");
    assert_refused(&project, "run T-1 --title ' '", "title");
    assert_refused(&project, "run --issue 42", "issue");
}

#[test]
fn usage_errors_exit_with_two() {
    let project = Project::new();
    let before = project.snapshot();
    for command in [
        "merge",
        "run T-1 --title Greet --ticket -",
        "run T-1 --body Greet",
        "run T-1 --title Greet --until lunch",
        "run --issue many",
        "resume T-1 --from-gate merge",
        "reject T-1",
    ] {
        project.caf(command).exits(2);
    }
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_broken_configuration() {
    let project = Project::new();
    for (text, parts) in [
        (
            "ticketPrefix: GH\n\nchekcs: []\n",
            &["chekcs", "3", "checks"][..],
        ),
        (
            "agents:\n  qa: {maxRetrys: 1}\n",
            &["maxRetrys", "2", "maxRetries"],
        ),
        ("checks: [unclosed\n", &["line"]),
        ("agents: {timeout: soon}\n", &["soon"]),
        ("agents: {runner: command}\n", &["command"]),
    ] {
        project.commit_file("caf.yaml", text);
        parts
            .iter()
            .fold(assert_refused(&project, START, "caf.yaml"), |run, part| {
                run.says(part)
            });
    }
    assert_refused(
        &project,
        &format!("--config missing.yaml {START}"),
        "missing.yaml",
    );
}

#[test]
fn a_broken_state_file() {
    let project = Project::new().at("implement");
    let mut newer: Value = serde_json::from_str(&project.read(STATE)).unwrap();
    newer["version"] = json!(999);
    for text in [
        "",
        "{\"version\": 1",
        "{\"version\": 1}",
        "[]",
        "<<<<<<< HEAD\n",
        &newer.to_string(),
    ] {
        project.commit_file(STATE, text);
        for command in ["status", "implement", "resume", START] {
            assert_refused(&project, command, "orchestration-state.json");
        }
    }
}

#[test]
fn a_dirty_tree() {
    let project = Project::new();
    project.write("greeting.txt", "unsaved\n");
    assert_refused(&project, START, "greeting.txt");
    project.git(&["add", "greeting.txt"]);
    assert_refused(&project, START, "greeting.txt");
}

#[test]
fn a_base_that_is_missing_or_belongs_to_a_ticket() {
    assert_refused(
        &Project::new().with_config("baseBranch", "trunk"),
        START,
        "trunk",
    );
    let project = Project::new().with_config("baseBranch", "ai-agent/OLD-1");
    project.git(&["branch", "ai-agent/OLD-1"]);
    assert_refused(&project, START, "ai-agent/");
}

#[test]
fn an_agent_that_is_not_installed_even_if_it_comes_last() {
    for key in ["agents.command", "agents.reviewer.command"] {
        assert_refused(
            &Project::new().with_config(key, json!(["no-such-agent"])),
            START,
            "no-such-agent",
        );
    }
    assert_refused(
        &Project::new().with_config("agents", Value::Null),
        START,
        "claude",
    );
}

#[test]
fn a_missing_token() {
    let forge =
        json!({"kind": "github", "apiUrl": "http://127.0.0.1:1", "repository": "acme/greeter"});
    assert_refused(
        &Project::new().with_config("forge", forge),
        START,
        "GITHUB_TOKEN",
    );
}

#[test]
fn a_mistyped_key_is_answered_with_the_tickets_that_exist() {
    let project = Project::new().at("gate");
    project.git(&["switch", "main"]);
    project.write(".caf/tasks/coupon/requirements.md", "# Coupons\n");
    project.write("greeting.txt", "uncommitted\n");
    for line in ["validate cupon", "status cupon", "run cupon", "status"] {
        project
            .caf(line)
            .exits(1)
            .says("the tickets here are T-1, coupon");
    }
}
