//! `caf check` as an agent's stop hook. Claude Code, Codex and Gemini CLI ask and are answered alike.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::subject;
use crate::cli::report::objection;
use crate::judge::change::Diff;
use crate::judge::check::{Request, Rules, Subject, judge};
use crate::judge::warning::WarningKind;
use crate::sys::context::Context;
use crate::sys::files;
use crate::sys::git::{Repo, digest};
use crate::sys::progress::plain;
use crate::sys::shell;

const MOST_BLOCKS: usize = 2;
const BLOCKS_KEPT: usize = 200;

/// What the agent says on stdin. Gemini CLI resets its own flag for a repeated stop, so caf counts.
#[derive(Deserialize)]
struct Stop {
    session_id: String,
    cwd: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// The digest of the change and the rules that were judged last.
    judged: String,
    headline: String,
    objection: Option<String>,
    /// A digest of the conversation for each time that it was sent back, the latest first.
    blocks: Vec<String>,
}

/// The object for stdout. `open` is given the folder that the agent works in. A fault of caf's own blocks nothing.
pub fn answer_hook(
    input: &str,
    request: &Request,
    open: impl FnOnce(Option<PathBuf>) -> Result<Context>,
) -> Value {
    let answer = || {
        let stop: Stop = serde_json::from_str(input.trim_start_matches('\u{feff}'))
            .context("stdin is no stop hook's JSON")?;
        decide(&open(stop.cwd)?, request, digest(stop.session_id))
    };
    answer().unwrap_or_else(
        |error| json!({"systemMessage": plain(&format!("caf check could not run: {error:#}"))}),
    )
}

fn decide(context: &Context, request: &Request, conversation: String) -> Result<Value> {
    let file = context.repo.store.local_dir().join("hook.json");
    let mut memory: Memory = std::fs::read(&file)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    let (subject, rules) = subject::find(context, request)?;
    let present = fingerprint(&context.repo, &subject, &rules)?;
    if memory.judged != present {
        let checked = judge(context, &subject, &rules)?;
        let is_stale = checked
            .examination
            .warnings
            .iter()
            .any(|warning| warning.kind == WarningKind::Stale);
        memory.judged = if is_stale { String::new() } else { present };
        memory.objection = objection(&checked, &command(context, request));
        memory.headline = if checked.examination.could_not_run() || memory.objection.is_some() {
            checked.headline()
        } else {
            String::new()
        };
    }
    let may_block = memory
        .blocks
        .iter()
        .filter(|earlier| **earlier == conversation)
        .count()
        < MOST_BLOCKS;
    let answer = match &memory.objection {
        Some(reason) if may_block => {
            memory.blocks.insert(0, conversation);
            memory.blocks.truncate(BLOCKS_KEPT);
            json!({"decision": "block", "reason": reason})
        }
        _ if memory.headline.is_empty() => json!({}),
        // The person is told what the agent leaves open.
        _ => json!({"systemMessage": plain(&format!("caf check: {}", memory.headline))}),
    };
    // A block that is not counted could repeat for ever.
    files::write_atomically(&file, &serde_json::to_vec(&memory)?)?;
    Ok(answer)
}

fn fingerprint(repo: &Repo, subject: &Subject, rules: &Rules) -> Result<String> {
    let Diff { head, on_top, .. } = Diff::of(repo, subject.change())?;
    let contents: Vec<_> = on_top
        .iter()
        .map(|path| {
            (
                path,
                files::content(&repo.store.file(path)).ok().map(digest),
            )
        })
        .collect();
    Ok(digest(format!(
        "{}{}{head}{contents:?}{:?}",
        env!("CARGO_PKG_VERSION"),
        subject.fork,
        rules.config
    )))
}

/// The one that gives the same verdict.
fn command(context: &Context, request: &Request) -> String {
    let mut words = shell::owned(&["caf", "check"]);
    words.extend(
        request
            .base
            .iter()
            .flat_map(|base| ["--base".to_owned(), base.clone()]),
    );
    words.extend(
        context
            .config_file
            .iter()
            .flat_map(|file| ["--config".to_owned(), file.display().to_string()]),
    );
    shell::join(&words)
}
