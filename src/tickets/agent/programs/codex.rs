//! `runner: codex`: `codex exec`, read through its stream of JSON events.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::sys::config::RunnerKind;
use crate::sys::process::Ending;
use crate::sys::sandbox::AgentNeeds;
use crate::tickets::agent::events::{Entry, event, items, text, tool};
use crate::tickets::agent::fault::{self, Fault};
use crate::tickets::agent::runner::{AgentExit, Job, Launch, Program, Report, Runner, strings};
use crate::tickets::pipeline::Usage;

pub const PROGRAM: Program = Program {
    runner: RunnerKind::Codex,
    name: "codex",
    title: "Codex",
    package: "@openai/codex",
    tested: "0.177.3",
    key_variables: &["CODEX_API_KEY"],
    settings: &["$CODEX_HOME/config.toml", "$CODEX_HOME/AGENTS.md"],
    logins: &["$CODEX_HOME/auth.json"],
    hosts: &["api.openai.com", "auth.openai.com", "chatgpt.com"],
    new: || Box::<Codex>::default(),
};

/// On top of the user's own settings, which hold the provider. Unlike `--disable`, these ignore an unknown feature.
const SETTINGS: &[&str] = &[
    "approval_policy=\"never\"",
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
    "features.apps=false",
    "features.plugins=false",
    "features.hooks=false",
    "features.skill_mcp_dependency_install=false",
    // With no network it would wait until the timeout.
    "features.unbounded_connection_retries=false",
    // A login shell may replace PATH, and a snapshot would save the variables, keys included.
    "allow_login_shell=false",
    "features.shell_snapshot=false",
];

#[derive(Default)]
struct Codex {
    /// The event that ended the turn.
    end: Option<Value>,
}

impl Runner for Codex {
    fn needs(&self) -> AgentNeeds {
        PROGRAM.needs(vec!["CODEX_*", "OPENAI_*", "AZURE_OPENAI_*"])
    }

    fn launch(&self, job: &Job) -> Result<Launch> {
        // A JSON string is a TOML string too.
        let quoted = |path: &Path| Value::from(path.to_string_lossy());
        let mut settings = strings(SETTINGS);
        // A project that the user once trusted could start MCP servers from its `.codex/config.toml`.
        settings.push(format!(
            "projects={{{}={{trust_level=\"untrusted\"}}}}",
            quoted(job.root)
        ));
        let mut arguments = strings(&["exec", "--json", "--ephemeral", "--color=never"]);
        match (job.sandboxed, job.runs_project()) {
            // Its own sandbox cannot start inside caf's: it would write nothing, and exit 0.
            (true, _) => arguments.push("--sandbox=danger-full-access".into()),
            (false, true) => {
                arguments.push("--sandbox=workspace-write".into());
                settings.push("sandbox_workspace_write.network_access=true".into());
                settings.push("sandbox_workspace_write.exclude_slash_tmp=true".into());
            }
            (false, _) => {
                let folder = quoted(&job.root.join(job.key.dir()));
                settings.push("default_permissions=\"caf\"".into());
                settings.push(format!(
                    "permissions.caf.filesystem={{\":root\"=\"read\",{folder}=\"write\"}}"
                ));
            }
        }
        arguments.extend(settings.iter().map(|setting| format!("--config={setting}")));
        arguments.extend(job.model.map(|model| format!("--model={model}")));
        arguments.push("-".into());
        Ok(Launch {
            arguments,
            ..Launch::default()
        })
    }

    fn entries(&self, event: &Value) -> Vec<Entry> {
        let item = &event["item"];
        let change = |change| {
            Entry::Tool(format!(
                "{} {}",
                text(change, &["/kind"]),
                text(change, &["/path"])
            ))
        };
        match (text(event, &["/type"]).as_str(), item["type"].as_str()) {
            ("item.started", Some("command_execution")) => vec![tool(&"run".into(), item)],
            ("item.started", Some("mcp_tool_call")) => {
                vec![tool(&item["tool"], &item["arguments"])]
            }
            ("item.completed", Some("web_search")) => vec![tool(&item["type"], item)],
            ("item.completed", Some("agent_message")) => vec![Entry::Said(text(item, &["/text"]))],
            ("item.completed", Some("error")) => vec![Entry::Error(text(item, &["/message"]))],
            ("item.completed", _) => {
                let failed =
                    || Entry::ToolFailed(text(item, &["/aggregated_output", "/error/message"]));
                items(&item["changes"])
                    .map(change)
                    .chain((item["status"] == "failed").then(failed))
                    .collect()
            }
            ("error" | "turn.failed", _) => {
                vec![Entry::Error(text(event, &["/message", "/error/message"]))]
            }
            ("turn.completed", _) => vec![Entry::Finished],
            _ => Vec::new(),
        }
    }

    fn read(&mut self, event: Value) {
        if event["type"] == "turn.completed" || event["type"] == "turn.failed" {
            self.end = Some(event);
        }
    }

    fn futile_retry(&self, line: &str) -> Option<AgentExit> {
        let message = text(
            &event(line).filter(|event| event["type"] == "error")?,
            &["/message"],
        );
        let cause = message
            .strip_prefix("Reconnecting")?
            .split_once('(')?
            .1
            .strip_suffix(')')?;
        // Where a proxy refuses only WebSockets, it goes on with HTTPS.
        let fault = Fault::of(status(cause), cause)
            .filter(|_| status(cause) == Some(401) || !cause.contains("url: ws"));
        Some(fault?.exit(&PROGRAM, cause))
    }

    fn report(&self, _: Ending, other_output: &str) -> Report {
        let Some(end) = &self.end else {
            let refusal = other_output
                .lines()
                .find_map(|line| line.strip_prefix("Error: "));
            let failure = refusal.map(|message| fault::failure(&PROGRAM, None, message));
            return Report {
                failure,
                broke_off: true,
                ..Report::default()
            };
        };
        let (tokens, message) = (
            |field: &str| end["usage"][field].as_u64(),
            text(end, &["/error/message"]),
        );
        Report {
            usage: Usage {
                cost_usd: None,
                input_tokens: tokens("input_tokens"),
                output_tokens: tokens("output_tokens"),
            },
            failure: (end["type"] == "turn.failed")
                .then(|| fault::failure(&PROGRAM, status(&message), &message)),
            broke_off: false,
        }
    }
}

/// It is only in the text: `unexpected status 401 Unauthorized`, `last status: 429`.
fn status(message: &str) -> Option<u64> {
    message
        .split_once("status")?
        .1
        .trim_start_matches([':', ' '])
        .get(..3)?
        .parse()
        .ok()
}
