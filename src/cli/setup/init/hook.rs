//! Adds `caf check` to an agent's stop hooks, and leaves the rest of its settings byte for byte as they are.

use anyhow::Result;
use jsonc_parser::cst::{CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};

use super::writer::Writer;
use crate::sys::error::hinted;

const TIMEOUT_SECONDS: u64 = 20 * 60;

spelled!(#[derive(clap::ValueEnum)] HookAgent { Claude = "claude", Codex = "codex", Gemini = "gemini" });

pub fn install(agent: HookAgent, writer: &mut Writer) -> Result<()> {
    let (path, event, timeout) = match agent {
        HookAgent::Claude => (".claude/settings.json", "Stop", TIMEOUT_SECONDS),
        HookAgent::Codex => (".codex/hooks.json", "Stop", TIMEOUT_SECONDS),
        HookAgent::Gemini => (
            ".gemini/settings.json",
            "AfterAgent",
            TIMEOUT_SECONDS * 1000,
        ),
    };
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
        if !regex!(r"caf check [^\x22]*--hook").is_match(&of_event.to_string()) {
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
