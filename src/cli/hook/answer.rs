//! Reads what an agent says when it stops, judges its work unless that is known, and answers.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::blocks::Blocks;
use crate::cli::report::{Objection, objection};
use crate::cli::setup::init::HookAgent;
use crate::cli::subject;
use crate::judge::change::Diff;
use crate::judge::check::{Request, Rules, Subject, judge};
use crate::judge::warning::WarningKind;
use crate::judge::{Budget, Conclusion, Obstacle};
use crate::sys::context::Context;
use crate::sys::files;
use crate::sys::git::{Repo, digest};
use crate::sys::progress::plain;
use crate::sys::shell;

/// Of the time after which the agent's program would kill caf.
const SHARE_OF_LIMIT: f64 = 0.9;

pub struct Hook<'a> {
    pub agent: HookAgent,
    pub request: &'a Request,
    pub budget: Option<Duration>,
    pub fail_only: bool,
}

/// What the agent says on stdin.
#[derive(Deserialize)]
struct Stop {
    session_id: String,
    cwd: Option<PathBuf>,
    permission_mode: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// The digest of the change and the rules that were judged last, unless more than those decided.
    judged: Option<String>,
    /// For the person, if anything is left open.
    headline: Option<String>,
    objection: Option<Objection>,
    blocks: Blocks,
}

impl Hook<'_> {
    /// The object for stdout. `open` is given the folder that the agent works in. A fault of caf's own blocks nothing.
    pub fn answer(
        &self,
        input: &str,
        open: impl FnOnce(Option<PathBuf>) -> Result<Context>,
    ) -> Value {
        let answer = || {
            let stop: Stop = serde_json::from_str(input.trim_start_matches('\u{feff}'))
                .context("stdin is no stop hook's JSON")?;
            // The agent may change nothing there.
            if stop.permission_mode.as_deref() == Some("plan") {
                return Ok(json!({}));
            }
            self.decide(&open(stop.cwd)?, &digest(stop.session_id))
        };
        answer().unwrap_or_else(
            |error| json!({"systemMessage": plain(&format!("caf check could not run: {error:#}"))}),
        )
    }

    fn decide(&self, context: &Context, conversation: &str) -> Result<Value> {
        let budget = self.budget(&context.repo);
        let folder = context.repo.store.local_dir();
        fs::create_dir_all(&folder)?;
        let lock = File::create(folder.join("hook.lock"))?;
        lock.lock()?;
        let file = folder.join("hook.json");
        let mut memory: Memory = fs::read(&file)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        self.judge(context, budget, &mut memory)?;

        let mut points = Vec::from_iter(memory.objection.iter().flat_map(|one| one.points.clone()));
        points.retain(|point| point.is_failure || !self.fail_only);
        let branch = context.repo.branches.current().unwrap_or_default();
        for point in &mut points {
            point.id = digest(format!("{branch} {}", point.id));
        }
        let answer = match (
            memory.blocks.decide(conversation, &points),
            &memory.objection,
            &memory.headline,
        ) {
            (true, Some(objection), _) => json!({"decision": "block", "reason": objection.text}),
            (_, _, Some(headline)) => {
                json!({"systemMessage": plain(&format!("caf check: {headline}"))})
            }
            _ => json!({}),
        };
        // A block that is not counted could repeat for ever.
        files::write_atomically(&file, &serde_json::to_vec(&memory)?)?;
        Ok(answer)
    }

    fn budget(&self, repo: &Repo) -> Budget {
        let set = self.agent.timeout_in(repo.root());
        let below = |limit: Duration| limit.mul_f64(SHARE_OF_LIMIT);
        let lengths = self.budget.into_iter().chain(set.map(below));
        Budget::from_now(lengths.min().unwrap_or(below(self.agent.default_timeout())))
    }

    /// Brings `memory` up to date with the work tree.
    fn judge(&self, context: &Context, budget: Budget, memory: &mut Memory) -> Result<()> {
        let (subject, rules) = subject::find(context, self.request)?;
        let present = Some(fingerprint(&context.repo, &subject, &rules)?);
        if memory.judged == present {
            return Ok(());
        }
        let checked = judge(context, &subject, &rules, budget, None)?;
        let findings = &checked.examination;
        let is_stale = findings
            .warnings
            .iter()
            .any(|warning| warning.kind == WarningKind::Stale);
        // Installing a package mends these, and changes no file that caf sees.
        let may_lack_a_package = findings.conclusion == Conclusion::Fail
            || matches!(findings.obstacle, Some(Obstacle::Install | Obstacle::SetUp));
        memory.judged = present.filter(|_| !is_stale && !may_lack_a_package);
        memory.objection = objection(&checked, &command(context, self.request));
        let is_open = memory.objection.is_some() || findings.conclusion.is_open();
        memory.headline = is_open.then(|| checked.headline());
        Ok(())
    }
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
