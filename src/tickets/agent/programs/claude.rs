//! `runner: claude`: Claude Code, headless, read through its stream of JSON events.

use anyhow::Result;
use serde_json::Value;

use crate::sys::config::RunnerKind;
use crate::sys::process::{Ending, variable};
use crate::sys::sandbox::AgentNeeds;
use crate::tickets::agent::events::{Entry, event, items, text, tool};
use crate::tickets::agent::fault::{self, Fault};
use crate::tickets::agent::runner::{AgentExit, Job, Launch, Program, Report, Runner, strings};
use crate::tickets::pipeline::Usage;

pub const PROGRAM: Program = Program {
    runner: RunnerKind::Claude,
    name: "claude",
    title: "Claude Code",
    package: "@anthropic-ai/claude-code",
    tested: "2.1.358",
    key_variables: &["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
    settings: &["~/.claude.json", "$CLAUDE_CONFIG_DIR/settings.json"],
    logins: &["$CLAUDE_CONFIG_DIR/.credentials.json"],
    hosts: &[
        "api.anthropic.com",
        "platform.claude.com",
        "console.anthropic.com",
        "claude.ai",
    ],
    new: || Box::<Claude>::default(),
};

/// Without `--setting-sources ""` and `--strict-mcp-config`, a repository's hooks, key helper and MCP servers
/// would run, and any settings file could widen the allowed tools.
const HEADLESS: &[&str] = &[
    "-p",
    "--output-format",
    "stream-json",
    "--verbose",
    "--permission-mode",
    "dontAsk",
    "--setting-sources",
    "",
    "--strict-mcp-config",
    "--no-session-persistence",
    "--tools",
    "Read,Grep,Glob,Bash,Edit,Write",
];

type Names = &'static [&'static str];

/// The switch that selects each cloud provider, the variables and the places that hold its credentials, and its hosts.
const PROVIDERS: [(&str, &str, Names, Names); 3] = [
    (
        "CLAUDE_CODE_USE_BEDROCK",
        "AWS_*",
        &["~/.aws", "$AWS_WEB_IDENTITY_TOKEN_FILE"],
        &["*.amazonaws.com"],
    ),
    (
        "CLAUDE_CODE_USE_VERTEX",
        "GOOGLE_APPLICATION_CREDENTIALS",
        &["~/.config/gcloud", "$GOOGLE_APPLICATION_CREDENTIALS"],
        &["*.googleapis.com"],
    ),
    (
        "CLAUDE_CODE_USE_FOUNDRY",
        "AZURE_*",
        &["~/.azure"],
        &["*.azure.com", "login.microsoftonline.com"],
    ),
];

/// Its own default, 10, spends three minutes on a wrong key.
const RETRIES: (&str, &str) = ("CLAUDE_CODE_MAX_RETRIES", "3");

#[derive(Default)]
struct Claude {
    result: Option<Value>,
    /// How Claude Code classes the error that its latest message reports.
    error_kind: Option<String>,
}

impl Runner for Claude {
    fn launch(&self, job: &Job) -> Result<Launch> {
        let mut arguments = strings(HEADLESS);
        arguments.extend(job.model.map(|model| format!("--model={model}")));
        // It refuses a budget of zero.
        arguments.extend(
            job.budget_usd
                .map(|budget| format!("--max-budget-usd={:.4}", budget.max(0.0001))),
        );
        arguments.push("--allowedTools".into());
        // `Edit` rules cover `Write` too. With no `Bash` rule only read-only commands run, which is safer than
        // allowing `git diff *`: that would let `git diff --output=FILE` write.
        match job.runs_project() {
            true => arguments.extend(["Edit(/**)".into(), "Bash".into()]),
            false => arguments.extend(job.own_files().map(|file| format!("Edit(/{file})"))),
        }
        let env = vec![
            // Otherwise `@path` in a ticket would send that file to the model.
            ("CLAUDE_CODE_DISABLE_ATTACHMENTS".into(), "1".into()),
            (
                RETRIES.0.into(),
                variable(RETRIES.0).unwrap_or_else(|| RETRIES.1.into()),
            ),
        ];
        Ok(Launch {
            arguments,
            env,
            stdin: None,
        })
    }

    fn needs(&self) -> AgentNeeds {
        let mut needs = PROGRAM.needs(vec!["ANTHROPIC_*", "CLAUDE_CODE_*"]);
        for (_, credentials, places, hosts) in PROVIDERS
            .into_iter()
            .filter(|(switch, ..)| variable(switch).is_some())
        {
            needs.variables.push(credentials);
            needs.readable.extend(places);
            needs.hosts.extend(hosts);
        }
        needs
    }

    fn entries(&self, event: &Value) -> Vec<Entry> {
        let block = |block: &Value| match block["type"].as_str()? {
            // The result repeats an error.
            "text" if event["type"] == "assistant" && event["error"].is_null() => {
                Some(Entry::Said(text(block, &["/text"])))
            }
            "tool_use" => Some(tool(&block["name"], &block["input"])),
            "tool_result" if block["is_error"] == true => Some(Entry::ToolFailed(text(
                block,
                &["/content", "/content/0/text"],
            ))),
            _ => None,
        };
        match event["type"].as_str() {
            Some("system") if event["subtype"] == "api_retry" => {
                let (cause, attempt, most) = (
                    text(event, &["/error"]),
                    &event["attempt"],
                    &event["max_retries"],
                );
                vec![Entry::Error(format!(
                    "the model did not answer ({cause}); retry {attempt} of {most}"
                ))]
            }
            Some("result") if event["is_error"] == false => vec![Entry::Finished],
            Some("result") => vec![Entry::Error(text(
                event,
                &["/result", "/errors/0", "/subtype"],
            ))],
            _ => items(&event["message"]["content"])
                .filter_map(block)
                .collect(),
        }
    }

    fn read(&mut self, event: Value) {
        match event["type"].as_str() {
            Some("assistant") => self.error_kind = event["error"].as_str().map(Into::into),
            Some("result") => self.result = Some(event),
            _ => {}
        }
    }

    fn futile_retry(&self, line: &str) -> Option<AgentExit> {
        let event = event(line).filter(|event| event["subtype"] == "api_retry")?;
        // Its first retry may come with a renewed login.
        let refused =
            matches!(event["error_status"].as_u64(), Some(401 | 403)) && event["attempt"] != 1;
        refused.then(|| Fault::Refused.exit(&PROGRAM, &format!("HTTP {}", event["error_status"])))
    }

    fn report(&self, _: Ending, _: &str) -> Report {
        Report {
            usage: self.result.as_ref().map(usage).unwrap_or_default(),
            failure: self
                .result
                .as_ref()
                .and_then(|result| failure(result, self.error_kind.as_deref())),
            broke_off: self.result.is_none(),
        }
    }
}

/// `modelUsage` counts every request; `usage` leaves out the one that passed the budget.
fn usage(result: &Value) -> Usage {
    let tokens = |fields: &[&str]| {
        let models = result["modelUsage"].as_object()?.values();
        Some(
            models
                .flat_map(|model| fields.iter().filter_map(|field| model[field].as_u64()))
                .fold(0, u64::saturating_add),
        )
    };
    Usage {
        cost_usd: result["total_cost_usd"].as_f64(),
        input_tokens: tokens(&[
            "inputTokens",
            "cacheReadInputTokens",
            "cacheCreationInputTokens",
        ]),
        output_tokens: tokens(&["outputTokens"]),
    }
}

/// An API error has the subtype `success`, and an interrupted run exits 0: only `is_error` tells.
fn failure(result: &Value, error_kind: Option<&str>) -> Option<AgentExit> {
    if result["is_error"] == false {
        return None;
    }
    if result["subtype"] == "error_max_budget_usd" {
        return Some(AgentExit::OverBudget);
    }
    let message = text(result, &["/result", "/errors/0", "/subtype"]);
    let status = result["api_error_status"].as_u64();
    Some(match error_kind {
        Some("authentication_failed") if status.is_none() => {
            Fault::NoLogin.exit(&PROGRAM, &message)
        }
        Some("authentication_failed") => Fault::Refused.exit(&PROGRAM, &message),
        Some("model_not_found") => Fault::UnknownModel.exit(&PROGRAM, &message),
        Some("billing_error") => Fault::Quota.exit(&PROGRAM, &message),
        _ => fault::failure(&PROGRAM, status, &message),
    })
}
