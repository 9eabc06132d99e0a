//! A ticket's `checks`, run once for a code tree.

use std::path::PathBuf;

use anyhow::Result;

use crate::judge::change::Change;
use crate::judge::{Checks, Judge, Purpose, Workspace};
use crate::sys::config::Config;
use crate::sys::git;
use crate::sys::lab::new_log;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::Checked;
use crate::tickets::store::LocalNote;

pub fn log_for(session: &Session, name: &str) -> Result<Option<PathBuf>> {
    new_log(session.repo, session.key.as_str(), name).map(Some)
}

pub fn change_of(session: &Session) -> Result<Change> {
    Ok(Change { base: Some(session.merge_base()?), head: Some(session.folder.head) })
}

/// What lets the validation that follows spare the checks that have passed.
pub fn remember(session: &Session, judge: &Judge, ran: &Checks) -> Result<Checked> {
    let (runs, commands, warnings) = (ran.runs()?, ran.commands.clone(), ran.warnings.clone());
    LocalNote::CheckRuns.write(session.repo, &runs)?;
    Ok(Checked { digest: checks_digest(session.config(), judge, &runs), commands, warnings })
}

/// Sets the lab up, and runs the checks unless they have passed in it as it is.
pub fn reuse_or_run_checks<'a>(session: &Session, judge: &'a Judge<'a>) -> Result<(Workspace<'a>, Checks)> {
    let (mut workspace, mut ran) = judge.set_up(log_for(session, "checks.log")?)?;
    let runs = LocalNote::CheckRuns.read(session.repo).unwrap_or_default();
    let digest = checks_digest(session.config(), judge, &runs);
    match session.state.work.checked.clone().filter(|checked| checked.digest == digest) {
        _ if !ran.passed() => {}
        Some(Checked { commands, warnings, .. }) => ran = Checks::earlier(commands, warnings, &runs)?,
        None => ran.extend(workspace.run_all(Purpose::Check, &session.config().checks)?),
    }
    Ok((workspace, ran))
}

/// Another version of caf may read `runs` otherwise.
fn checks_digest(config: &Config, judge: &Judge, runs: &str) -> String {
    git::digest(format!("{runs}{}{}{:?}", env!("CARGO_PKG_VERSION"), judge.lab.id(), config.checks))
}
