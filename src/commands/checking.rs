//! `install`, `setup` and `checks`, each run once for a code tree in a place.

use std::path::PathBuf;

use anyhow::Result;

use super::session::Session;
use crate::change::Change;
use crate::config::Config;
use crate::git;
use crate::judge::{Checks, Judge, Purpose, Services, Workspace, install_digest};
use crate::lab::{Watch, new_log};
use crate::pipeline::Checked;
use crate::ticket::LocalNote;

pub fn log_for(session: &Session, name: &str) -> Result<Option<PathBuf>> {
    new_log(session.repo, session.key.as_str(), name).map(Some)
}

pub fn change_of(session: &Session) -> Result<Change> {
    Ok(Change { base: Some(session.merge_base()?), head: Some(session.folder.head) })
}

/// Gets the checkout ready for an agent, unless it was last set up for the same code.
pub fn set_up_for_agent(session: &Session) -> Result<Checks> {
    let (repo, config, mut ran) = (session.repo, session.config(), Checks::default());
    if config.install_and_setup().is_empty() {
        return Ok(ran);
    }
    let dependencies = install_digest(config, &repo.work_tree.list("--stage")?);
    let tree = git::digest(format!("{dependencies}{}{:?}", session.state.seen.revision.code, config.setup));
    let stages = [(LocalNote::InstalledFor, dependencies, &config.install), (LocalNote::SetUpFor, tree, &config.setup)];
    let log = log_for(session, "setup.log")?;
    for (note, digest, lines) in stages {
        if ran.passed() && !lines.is_empty() && note.read(repo).as_ref() != Some(&digest) {
            note.clear(repo)?;
            let watch = Watch::commands(repo, config, session.key.as_str())?;
            let mut checkout =
                Workspace::in_checkout(repo, config, &session.context.progress, Some(&watch), log.clone())?;
            ran.extend(checkout.run_all(Purpose::Setup, lines)?);
            ran.passed().then(|| note.write(repo, &digest)).transpose()?;
        }
    }
    Ok(ran)
}

/// In the checkout, for an agent.
pub fn start_services(session: &Session) -> Result<Services> {
    let log = if session.config().services.is_empty() { None } else { log_for(session, "services.log")? };
    Services::start(session.repo, session.config(), session.repo.root(), &session.context.progress, log.as_deref())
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

/// An agent can write where `runs` are kept, and another version of caf may read them otherwise.
fn checks_digest(config: &Config, judge: &Judge, runs: &str) -> String {
    git::digest(format!("{runs}{}{}{:?}", env!("CARGO_PKG_VERSION"), judge.lab_id(), config.checks))
}
