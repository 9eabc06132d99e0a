//! `caf event` on GitHub's example payloads, of every kind of event.

use std::collections::BTreeSet;
use std::fs;

use crate::support::descriptions::description;
use crate::support::github::*;
use crate::support::jobs::Event;
use crate::support::*;

const COUNTING: [&str; 5] = [
    "pull_request_review submitted",
    "issue_comment created",
    "issues labeled",
    "pull_request synchronize",
    "push ",
];

fn examples() -> Vec<Event> {
    let kinds: Vec<Value> = serde_json::from_str(&description("github/webhooks.json")).unwrap();
    let of_kind = |kind: Value| {
        let payloads = kind["examples"].as_array().unwrap().clone().into_iter();
        payloads.map(move |payload| Event {
            name: kind["name"].as_str().unwrap().into(),
            payload,
        })
    };
    kinds.into_iter().flat_map(of_kind).collect()
}

/// Changes only fields that the payload has.
fn about_the_ticket(mut payload: Value) -> Value {
    for (pointer, value) in [
        ("/issue/number", json!(42)),
        ("/label/name", json!("ready-for-ai")),
        ("/comment/body", json!("/caf-retry-pipeline")),
        ("/review/body", json!("/caf-fix-review")),
        ("/pull_request/number", json!(100)),
        ("/ref", json!("refs/heads/ai-agent/GH-42")),
        ("/pull_request/head/ref", json!("ai-agent/GH-42")),
    ] {
        if let Some(field) = payload.pointer_mut(pointer) {
            *field = value;
        }
    }
    payload
}

#[test]
#[ignore = "needs GitHub's descriptions"]
fn the_events_that_count_find_the_ticket_and_the_rest_do_nothing() {
    let project = Project::new();
    let github = FakeGitHub::start(&project);
    let (actions, start) = (
        github.actions(&project),
        github.label(MAINTAINER, 42, "ready-for-ai"),
    );
    actions.run(&start);
    let (checkout, file) = (
        actions.checkout(&start, READ_TOKEN),
        project.machine.path("example.json"),
    );
    let before = (checkout.snapshot(), github.writes());
    let ticket = |name: &str, payload: &Value, line| {
        fs::write(&file, payload.to_string()).unwrap();
        let mut command = checkout.command(line);
        command
            .env("GITHUB_EVENT_NAME", name)
            .env("GITHUB_EVENT_PATH", &file);
        Run::of(command, "")
            .exits(0)
            .has(json!({"armed": false}))
            .json()["ticket"]
            .as_str()
            .unwrap_or("")
            .to_owned()
    };

    let mut counted = BTreeSet::new();
    for Event { name, payload } in examples() {
        let kind = format!("{name} {}", payload["action"].as_str().unwrap_or_default());
        assert_eq!(ticket(&name, &payload, "--json event"), "", "{kind}");
        let aimed = about_the_ticket(payload.clone());
        if aimed != payload {
            let counts = COUNTING.contains(&&*kind) && payload["deleted"] != true;
            assert_eq!(
                ticket(&name, &aimed, "--json event --dry-run"),
                if counts { "GH-42" } else { "" },
                "{kind}"
            );
            counted.extend(counts.then_some(kind));
        }
    }
    assert_eq!(counted, COUNTING.map(String::from).into());
    assert_eq!((checkout.snapshot(), github.writes()), before);
}
