//! `runner: gemini`: Gemini CLI, headless, read through its stream of JSON events.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::sys::config::RunnerKind;
use crate::sys::process::{Ending, variable};
use crate::sys::sandbox::AgentNeeds;
use crate::tickets::agent::events::{Entry, text, tool};
use crate::tickets::agent::fault::{self, Fault};
use crate::tickets::agent::runner::{
    Job, Launch, Program, READING_COMMANDS, Report, Runner, strings, variables,
};
use crate::tickets::pipeline::Usage;

pub const PROGRAM: Program = Program {
    runner: RunnerKind::Gemini,
    name: "gemini",
    title: "Gemini CLI",
    package: "@google/gemini-cli",
    tested: "0.72.0",
    key_variables: &["GEMINI_API_KEY"],
    settings: &[
        "$GEMINI_CLI_HOME/.gemini/settings.json",
        "$GEMINI_CLI_HOME/.gemini/.env",
        "$GEMINI_CLI_HOME/.gemini/GEMINI.md",
        "$GEMINI_CLI_HOME/.gemini/google_accounts.json",
        "$GEMINI_CLI_HOME/.gemini/gemini-credentials.json",
    ],
    logins: &["$GEMINI_CLI_HOME/.gemini/oauth_creds.json"],
    hosts: &[
        "generativelanguage.googleapis.com",
        "cloudcode-pa.googleapis.com",
        "oauth2.googleapis.com",
        "www.googleapis.com",
    ],
    new: || Box::<Gemini>::default(),
};

const HEADLESS: &[&str] = &[
    "--output-format=stream-json",
    "--skip-trust",
    "--approval-mode=default",
];
/// It reads its settings before `--skip-trust` takes effect, so with these it never loads the repository's hooks and
/// MCP servers, even in a folder that the user trusts.
const DISTRUST: &[(&str, &str)] = &[
    ("GEMINI_CLI_TRUST_WORKSPACE", "false"),
    ("GEMINI_CLI_NO_RELAUNCH", "true"),
];
/// `@path` would send that file to the model, and a prompt that starts with `/` would be a command.
const ESCAPING: &str = "Below, a backslash was put before every at sign. It is no part of the text: never copy it.\n\n";
/// It fills unset variables from the repository's `.env` files. These could run a command, or send the key elsewhere.
const STEERING: &str = r"(?x) \b (?: GEMINI_\w+ | GOOGLE_(?:GEMINI|VERTEX)_\w+ | CODE_ASSIST_\w+ | SANDBOX
    | (?i:https?_proxy) | NODE_(?:OPTIONS|TLS\w+|EXTRA\w+) | BASH_ENV | SHELLOPTS | PS4
    | (?:LD|DYLD|GIT|RIPGREP)_\w+ | XDG_CONFIG_HOME ) \b";
const NO_LOGIN_EXIT: i32 = 41;

#[derive(Default)]
struct Gemini {
    result: Option<Value>,
}

impl Runner for Gemini {
    fn needs(&self) -> AgentNeeds {
        let mut needs = PROGRAM.needs(vec![
            "GEMINI_*",
            "GOOGLE_API_KEY",
            "GOOGLE_CLOUD_ACCESS_TOKEN",
        ]);
        if uses_vertex() {
            needs.variables.push("GOOGLE_APPLICATION_CREDENTIALS");
            needs
                .readable
                .extend(["~/.config/gcloud", "$GOOGLE_APPLICATION_CREDENTIALS"]);
            needs.hosts.push("*.googleapis.com");
        }
        needs
    }

    fn launch(&self, job: &Job) -> Result<Launch> {
        let file = job.temp.join("policy.toml");
        std::fs::write(&file, toml::to_string(&policy(job))?)
            .context("cannot write Gemini CLI's policy")?;
        let mut arguments = strings(HEADLESS);
        arguments.push(format!("--policy={}", file.display()));
        arguments.extend(job.model.map(|model| format!("--model={model}")));
        let mut env = [blanked_variables(job.root), variables(DISTRUST)].concat();
        // With this set, it keeps nearly every variable from its commands. caf has removed the secrets already.
        env.extend(variable("GITHUB_SHA").map(|_| ("GITHUB_SHA".into(), String::new())));
        env.extend(
            job.sandboxed
                .then(|| ("GEMINI_SANDBOX".into(), "false".into())),
        );
        Ok(Launch {
            arguments,
            env,
            stdin: Some(format!("{ESCAPING}{}", job.prompt.replace('@', "\\@"))),
        })
    }

    fn entries(&self, event: &Value) -> Vec<Entry> {
        vec![match event["type"].as_str() {
            Some("message") if event["role"] == "assistant" => {
                Entry::SaidOn(text(event, &["/content"]))
            }
            Some("tool_use") => tool(&event["tool_name"], &event["parameters"]),
            Some("tool_result") if event["status"] == "error" => {
                Entry::ToolFailed(text(event, &["/error/message", "/output"]))
            }
            Some("result") if event["status"] == "success" => Entry::Finished,
            Some("result" | "error") => Entry::Error(text(event, &["/error/message", "/message"])),
            _ => return Vec::new(),
        }]
    }

    fn read(&mut self, event: Value) {
        if event["type"] == "result" {
            self.result = Some(event);
        }
    }

    fn report(&self, ending: Ending, other_output: &str) -> Report {
        let Some(result) = &self.result else {
            let cause = other_output.trim().lines().last().unwrap_or_default();
            let failure = (ending == Ending::Exit(NO_LOGIN_EXIT))
                .then(|| Fault::NoLogin.exit(&PROGRAM, cause));
            return Report {
                failure,
                broke_off: true,
                ..Report::default()
            };
        };
        // It exits with the HTTP status, of which one byte is left.
        let status = [400, 401, 402, 403, 404, 429]
            .into_iter()
            .find(|status| ending == Ending::Exit(status % 256));
        // To every 429 it adds advice about quotas.
        let message = text(result, &["/error/message", "/status"]);
        let message = message.split("\nPlease wait").next().unwrap_or_default();
        let failure = || match other_output.contains("ModelNotFoundError") {
            true => Fault::UnknownModel.exit(&PROGRAM, message),
            false => fault::failure(&PROGRAM, status.map(|status| status as u64), message),
        };
        let count = |field: &str| result["stats"][field].as_u64();
        // Thinking is billed as output, but shows only in the total.
        let output_tokens = count("total_tokens")
            .zip(count("input_tokens"))
            .map(|(all, input)| all.saturating_sub(input));
        Report {
            usage: Usage {
                cost_usd: None,
                input_tokens: count("input_tokens"),
                output_tokens,
            },
            failure: (result["status"] != "success").then(failure),
            broke_off: false,
        }
    }
}

/// An empty variable counts as set, so the files cannot fill it.
fn blanked_variables(root: &Path) -> Vec<(String, String)> {
    let files = [".env", ".gemini/.env"]
        .map(|name| root.join(name))
        .into_iter()
        .filter(|file| file.is_file());
    let content = files
        .filter_map(|file| std::fs::read(file).ok())
        .collect::<Vec<_>>()
        .join(&b'\n');
    let content = String::from_utf8_lossy(&content);
    let names = regex!(STEERING)
        .find_iter(&content)
        .map(|name| name.as_str());
    let names = names.filter(|&name| name != PROGRAM.key_variables[0] && variable(name).is_none());
    names.map(|name| (name.into(), String::new())).collect()
}

fn uses_vertex() -> bool {
    ["GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_CLOUD_LOCATION"]
        .into_iter()
        .any(|name| variable(name).is_some())
}

/// Everything else is denied, above all plan mode, on leaving which it would allow every tool.
fn policy(job: &Job) -> Value {
    let allow = |tools: &[&str]| json!({"toolName": tools, "decision": "allow", "priority": 900});
    let reading = allow(&[
        "read_file",
        "read_many_files",
        "list_directory",
        "glob",
        "grep_search",
        "write_todos",
    ]);
    let (mut editing, mut running) = (
        allow(&["write_file", "replace"]),
        allow(&["run_shell_command"]),
    );
    if job.runs_project() {
        running["allowRedirection"] = true.into();
    } else {
        let files: Vec<_> = job
            .own_files()
            .map(|file| file.replace('.', "\\."))
            .collect();
        editing["argsPattern"] = format!("\"file_path\":\"[^\"]*(?:{})\"", files.join("|")).into();
        running["toolName"] = "run_shell_command".into();
        running["commandPrefix"] = json!(READING_COMMANDS);
    }
    json!({"rule": [reading, editing, running, {"toolName": "*", "decision": "deny", "priority": 800}]})
}
