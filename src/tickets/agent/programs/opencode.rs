//! `runner: opencode`: `opencode run`, read through its stream of JSON events.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::sys::config::RunnerKind;
use crate::sys::error::{WithHint, hinted};
use crate::sys::process::{Ending, variable};
use crate::sys::sandbox::AgentNeeds;
use crate::tickets::agent::events::{Entry, text, tool};
use crate::tickets::agent::fault::{self, Fault};
use crate::tickets::agent::runner::{
    AgentExit, Job, Launch, MODEL_KEYS, Program, READING_COMMANDS, Report, Runner, strings,
    variables,
};
use crate::tickets::pipeline::Usage;

pub const PROGRAM: Program = Program {
    runner: RunnerKind::Opencode,
    name: "opencode",
    title: "opencode",
    package: "opencode-ai",
    tested: "1.19.5",
    key_variables: &["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"],
    settings: &[
        "$XDG_CONFIG_HOME/opencode/opencode.json",
        "$XDG_CONFIG_HOME/opencode/opencode.jsonc",
        "$XDG_CONFIG_HOME/opencode/config.json",
        "$XDG_CONFIG_HOME/opencode/AGENTS.md",
        "$XDG_STATE_HOME/opencode/model.json",
        "$XDG_CACHE_HOME/opencode/models.json",
    ],
    logins: &["$XDG_DATA_HOME/opencode/auth.json"],
    // Those of the providers whose keys it is given.
    hosts: &[
        "opencode.ai",
        "api.anthropic.com",
        "api.openai.com",
        "auth.openai.com",
        "chatgpt.com",
        "generativelanguage.googleapis.com",
        "openrouter.ai",
        "api.deepseek.com",
        "api.groq.com",
        "api.mistral.ai",
        "api.x.ai",
        "api.githubcopilot.com",
    ],
    new: || Box::<Opencode>::default(),
};

/// A title saves a request. Only the log tells of a retry, or why a model could not be loaded.
const HEADLESS: &[&str] = &[
    "run",
    "--format=json",
    "--agent=caf",
    "--title=caf",
    "--print-logs",
    "--log-level=ERROR",
];
const CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const SWITCHES: &[(&str, &str)] = &[
    // Otherwise the repository's MCP servers and tools would run.
    ("OPENCODE_DISABLE_PROJECT_CONFIG", "1"),
    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
];

#[derive(Default)]
struct Opencode {
    /// Each finished step, with its cost, its tokens and why it ended.
    steps: Vec<Value>,
    error: Option<Value>,
}

impl Runner for Opencode {
    fn needs(&self) -> AgentNeeds {
        AgentNeeds {
            readable: vec!["$OPENCODE_CONFIG"],
            ..PROGRAM.needs([MODEL_KEYS, &["OPENCODE_*"]].concat())
        }
    }

    fn check(&self, root: &Path) -> Result<()> {
        let Some(place) = plugin_source(root) else {
            return Ok(());
        };
        Err(hinted(
            format!("opencode would run the plugins of `{place}`, and has no switch against that"),
            "take them out of the repository, or choose another `runner` in caf.yaml",
        ))
    }

    fn launch(&self, job: &Job) -> Result<Launch> {
        let mut arguments = strings(HEADLESS);
        arguments.extend(job.model.map(|model| format!("--model={model}")));
        let theirs = variable(CONFIG)
            .map(|text| serde_json::from_str(&text))
            .transpose();
        let mut config: Map<_, _> = theirs
            .hint(format!("make {CONFIG} a plain JSON object"))?
            .unwrap_or_default();
        // An agent's own permissions beat the user's general ones.
        config.insert(
            "agent".into(),
            json!({"caf": {"mode": "primary", "permission": permissions(job)}}),
        );
        config.insert("share".into(), "disabled".into());
        // Formatters and language servers run the repository's files.
        config
            .extend(["formatter", "lsp", "snapshot"].map(|feature| (feature.into(), false.into())));
        let env = [
            variables(SWITCHES),
            vec![(CONFIG.into(), Value::from(config).to_string())],
        ]
        .concat();
        Ok(Launch {
            arguments,
            env,
            stdin: None,
        })
    }

    fn entries(&self, event: &Value) -> Vec<Entry> {
        let (part, state) = (&event["part"], &event["part"]["state"]);
        match event["type"].as_str() {
            Some("text") => vec![Entry::Said(text(part, &["/text"]))],
            Some("tool_use") => {
                let failed = state["status"] == "error"
                    || state["metadata"]["exit"]
                        .as_i64()
                        .is_some_and(|code| code != 0);
                let failure =
                    failed.then(|| Entry::ToolFailed(text(state, &["/error", "/output"])));
                [tool(&part["tool"], &state["input"])]
                    .into_iter()
                    .chain(failure)
                    .collect()
            }
            Some("error") => vec![Entry::Error(text(
                event,
                &["/error/data/message", "/error/name"],
            ))],
            Some("step_finish") if part["reason"] == "stop" => vec![Entry::Finished],
            _ => Vec::new(),
        }
    }

    fn read(&mut self, mut event: Value) {
        match event["type"].as_str() {
            Some("step_finish") => {
                self.steps.push(event["part"].take());
                self.error = None;
            }
            Some("error") => _ = self.error.get_or_insert(event["error"].take()),
            _ => {}
        }
    }

    fn futile_retry(&self, line: &str) -> Option<AgentExit> {
        let logged = line
            .strip_prefix("timestamp=")?
            .split_once("message=\"stream error\"")?
            .1;
        let message = logged
            .split_once(" error")?
            .1
            .split_once('=')?
            .1
            .trim_matches('"');
        (Fault::of(None, message)? == Fault::Quota).then(|| Fault::Quota.exit(&PROGRAM, message))
    }

    fn report(&self, _: Ending, other_output: &str) -> Report {
        let failure = self.error.as_ref().map(|error| {
            let message = text(error, &["/data/message", "/name"]);
            match other_output.split_once("ProviderModelNotFoundError: ") {
                _ if error["name"] == "ProviderAuthError" => {
                    Fault::NoLogin.exit(&PROGRAM, &message)
                }
                Some((_, cause)) => Fault::UnknownModel.exit(
                    &PROGRAM,
                    cause.split(['\\', '"', '\n']).next().unwrap_or(cause),
                ),
                None => fault::failure(&PROGRAM, error["data"]["statusCode"].as_u64(), &message),
            }
        });
        // It has no last event, and exits 0 in mid-work after a permission that it would have to ask for.
        let broke_off = self
            .steps
            .last()
            .is_none_or(|step| step["reason"] != "stop");
        Report {
            usage: usage(&self.steps),
            failure,
            broke_off,
        }
    }
}

/// It imports a project's plugins in spite of `--pure` and `OPENCODE_DISABLE_PROJECT_CONFIG`.
fn plugin_source(root: &Path) -> Option<String> {
    let is_filled = |folder: &String| {
        root.join(folder)
            .read_dir()
            .is_ok_and(|mut files| files.next().is_some())
    };
    let names_plugins = |file: &String| {
        let content = root
            .join(file)
            .is_file()
            .then(|| std::fs::read(root.join(file)).ok())
            .flatten();
        // JSON can also spell the key with escapes.
        let signs = ["\"plugin\"", "\"plugins\"", "\\u006", "\\u007"];
        content.is_some_and(|content| {
            signs
                .iter()
                .any(|sign| String::from_utf8_lossy(&content).contains(sign))
        })
    };
    let files = [
        "opencode.json",
        "opencode.jsonc",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
    ];
    let folder = strings(&[".opencode/plugin", ".opencode/plugins"])
        .into_iter()
        .find(is_filled);
    folder.or_else(|| strings(&files).into_iter().find(names_plugins))
}

/// The last matching rule wins, so `*` comes first. None may be `ask`, which would end the run.
fn permissions(job: &Job) -> Value {
    let only = |allowed: Vec<String>| {
        let allowed = allowed.into_iter().map(|pattern| (pattern, "allow"));
        Value::from_iter([("*".into(), "deny")].into_iter().chain(allowed))
    };
    let mut rules = only(strings(&["read", "grep", "glob", "list", "todowrite"]));
    if job.runs_project() {
        (rules["edit"], rules["bash"]) = ("allow".into(), "allow".into());
        rules["external_directory"] = if job.sandboxed { "allow" } else { "deny" }.into();
    } else {
        rules["edit"] = only(job.own_files().collect());
        rules["bash"] = only(
            READING_COMMANDS
                .map(|command| format!("{command} *"))
                .into(),
        );
    }
    rules
}

fn usage(steps: &[Value]) -> Usage {
    let tokens = |fields: &[&str]| {
        let counts = steps.iter().flat_map(|step| {
            fields
                .iter()
                .filter_map(|field| step["tokens"].pointer(field))
        });
        counts.filter_map(Value::as_u64).reduce(u64::saturating_add)
    };
    let cost: f64 = steps.iter().filter_map(|step| step["cost"].as_f64()).sum();
    Usage {
        // It reports 0 for a model whose price it does not know.
        cost_usd: (cost > 0.0).then_some(cost),
        input_tokens: tokens(&["/input", "/cache/read", "/cache/write"]),
        output_tokens: tokens(&["/output", "/reasoning"]),
    }
}
