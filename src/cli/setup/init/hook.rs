//! Adds `caf check` to an agent's stop hooks, and leaves the rest of its settings byte for byte as they are.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use jsonc_parser::cst::{CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};

use super::writer::Writer;
use crate::sys::error::hinted;
use crate::sys::files::read_text;

const TIMEOUT_SECONDS: u64 = 20 * 60;

spelled!(#[derive(clap::ValueEnum)] HookAgent { Claude = "claude", Codex = "codex", Gemini = "gemini" });

impl HookAgent {
    /// The project's file of settings, and the name of the event there.
    fn place(self) -> (&'static str, &'static str) {
        match self {
            Self::Claude => (".claude/settings.json", "Stop"),
            Self::Codex => (".codex/hooks.json", "Stop"),
            Self::Gemini => (".gemini/settings.json", "AfterAgent"),
        }
    }

    /// In its settings, a `timeout` of this is one second.
    fn second(self) -> u64 {
        if self == Self::Gemini { 1000 } else { 1 }
    }

    /// After which it kills a hook whose settings name no `timeout`.
    pub fn default_timeout(self) -> Duration {
        Duration::from_mins(if self == Self::Gemini { 1 } else { 10 })
    }

    /// That of caf's hook, if the project at `root` has one.
    pub fn timeout_in(self, root: &Path) -> Option<Duration> {
        let (path, event) = self.place();
        let settings =
            CstRootNode::parse(&read_text(&root.join(path)), &ParseOptions::default()).ok()?;
        let groups = settings
            .object_value()?
            .object_value("hooks")?
            .array_value(event)?
            .elements();
        let lists = groups
            .iter()
            .filter_map(|group| group.as_object()?.array_value("hooks"));
        let own = lists
            .flat_map(|list| list.elements())
            .find(|hook| starts_caf(&hook.to_string()))?;
        let timeout = own
            .as_object()?
            .get("timeout")
            .and_then(|field| field.value()?.to_string().parse::<u32>().ok());
        Some(timeout.map_or(self.default_timeout(), |timeout| {
            Duration::from_secs(u64::from(timeout) / self.second())
        }))
    }
}

fn starts_caf(settings: &str) -> bool {
    regex!(r"caf check [^\x22]*--hook").is_match(settings)
}

pub fn install(agent: HookAgent, writer: &mut Writer) -> Result<()> {
    let (path, event) = agent.place();
    let timeout = TIMEOUT_SECONDS * agent.second();
    // Where caf is missing or crashes, the exit code alone could keep the agent from stopping.
    let command = format!("caf check --hook {agent} || echo '{{}}'");
    let is_added = writer.edit(path, |text| {
        let unusable = |why: &dyn std::fmt::Display| {
            hinted(
                format!("{path} cannot take a hook: {why}"),
                "correct the file, then repeat the command",
            )
        };
        let root =
            CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| unusable(&error))?;
        let hooks = root
            .object_value_or_create()
            .and_then(|settings: CstObject| settings.object_value_or_create("hooks"));
        let of_event = hooks.and_then(|hooks| hooks.array_value_or_create(event));
        let of_event =
            of_event.ok_or_else(|| unusable(&format!("`hooks.{event}` is not a list")))?;
        if !starts_caf(&of_event.to_string()) {
            of_event.append(
                json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]}),
            );
        }
        Ok(root.to_string())
    })?;
    if is_added {
        writer.next(match agent {
            HookAgent::Claude => "start Claude Code again; `caf` must be on its PATH",
            HookAgent::Codex => "start Codex again, trust this project, and trust the new hook under `/hooks`; `caf` must be on its PATH",
            HookAgent::Gemini => "start Gemini CLI again, and trust this folder; `caf` must be on its PATH",
        });
    }
    Ok(())
}
