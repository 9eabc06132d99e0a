//! `setup` and `checks`, each run once for a code tree in a checkout.

use anyhow::Result;

use super::session::Session;
use crate::change::Change;
use crate::git;
use crate::judge::{Checks, Judge};
use crate::lab::new_log;
use crate::pipeline::Checked;
use crate::ticket::{LocalNote, checkout_id};

/// Runs `setup`, unless its last run in this checkout was on `code`. `None` is a tree with uncommitted changes.
fn set_up(judge: &Judge, code: Option<&str>) -> Result<Checks> {
    let (repo, config) = (judge.repo, judge.config);
    let digest = code.map(|code| git::digest(format!("{code}{:?}{:?}", config.setup, config.env)));
    if config.setup.is_empty() || (digest.is_some() && LocalNote::SetUpFor.read(repo) == digest) {
        return Ok(Checks::default());
    }
    LocalNote::SetUpFor.write(repo, "")?;
    let ran = judge.setup()?;
    if let Some(digest) = digest.filter(|_| passed(&ran)) {
        LocalNote::SetUpFor.write(repo, &digest)?;
    }
    Ok(ran)
}

pub fn set_up_and_check(judge: &Judge, code: Option<&str>) -> Result<Checks> {
    let mut ran = set_up(judge, code)?;
    if passed(&ran) {
        ran.extend(judge.checks()?);
    }
    Ok(ran)
}

pub fn passed(checks: &Checks) -> bool {
    !checks.commands.iter().any(|run| run.failed)
}

pub fn judge_for<'a>(session: &'a Session, log_name: &str) -> Result<Judge<'a>> {
    let log = Some(new_log(session.repo, session.key.as_str(), log_name)?);
    Ok(Judge {
        repo: session.repo,
        config: session.config(),
        progress: &session.context.progress,
        owner: session.key.as_str(),
        log,
    })
}

pub fn change_of(session: &Session) -> Result<Change> {
    Ok(Change { base: Some(session.merge_base()?), head: Some(session.folder.head) })
}

pub fn set_up_once(session: &Session) -> Result<Checks> {
    set_up(&judge_for(session, "setup.log")?, Some(&session.state.seen.revision.code))
}

/// Runs them, and keeps a pass for the validation that follows.
pub fn run_checks(session: &mut Session) -> Result<Checks> {
    let ran = set_up_and_check(&judge_for(session, "checks.log")?, Some(&session.state.seen.revision.code))?;
    session.state.keep_checks(None);
    if passed(&ran) {
        let (runs, commands, warnings) = (ran.runs()?, ran.commands.clone(), ran.warnings.clone());
        LocalNote::CheckRuns.write(session.repo, &runs)?;
        let digest = checks_digest(session, &runs)?;
        session.state.keep_checks(Some(Checked { digest, commands, warnings }));
    }
    Ok(ran)
}

pub fn reuse_or_run_checks(session: &mut Session) -> Result<Checks> {
    let runs = LocalNote::CheckRuns.read(session.repo).unwrap_or_default();
    let digest = checks_digest(session, &runs)?;
    let ran = match session.state.work.checked.clone().filter(|checked| checked.digest == digest) {
        Some(Checked { commands, warnings, .. }) if passed(&set_up_once(session)?) => {
            Checks::earlier(commands, warnings, &runs)?
        }
        _ => run_checks(session)?,
    };
    session.state.keep_checks(None);
    Ok(ran)
}

/// A child can write where `runs` are kept, and another version of caf may read them otherwise.
fn checks_digest(session: &Session, runs: &str) -> Result<String> {
    let (config, code) = (session.config(), &session.state.seen.revision.code);
    Ok(git::digest(format!(
        "{code}{runs}{}{}{:?}{:?}{:?}",
        env!("CARGO_PKG_VERSION"),
        checkout_id(session.repo)?,
        config.setup,
        config.checks,
        config.env
    )))
}
