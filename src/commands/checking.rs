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

impl Session<'_> {
    pub fn judge(&self, log_name: &str) -> Result<Judge<'_>> {
        let log = Some(new_log(self.repo, self.key.as_str(), log_name)?);
        Ok(Judge {
            repo: self.repo,
            config: self.config(),
            progress: &self.context.progress,
            owner: self.key.as_str(),
            log,
        })
    }

    pub fn change(&self) -> Result<Change> {
        Ok(Change { base: Some(self.merge_base()?), head: Some(self.head) })
    }

    pub fn set_up(&self) -> Result<Checks> {
        set_up(&self.judge("setup.log")?, Some(&self.state.seen.revision.code))
    }

    /// Runs them, and keeps a pass for the validation that follows.
    pub fn run_checks(&mut self) -> Result<Checks> {
        let ran = set_up_and_check(&self.judge("checks.log")?, Some(&self.state.seen.revision.code))?;
        self.state.work.checked = None;
        if passed(&ran) {
            let (runs, commands, warnings) = (ran.runs()?, ran.commands.clone(), ran.warnings.clone());
            LocalNote::CheckRuns.write(self.repo, &runs)?;
            self.state.work.checked = Some(Checked { digest: self.checks_digest(&runs)?, commands, warnings });
        }
        Ok(ran)
    }

    pub fn reuse_or_run_checks(&mut self) -> Result<Checks> {
        let runs = LocalNote::CheckRuns.read(self.repo).unwrap_or_default();
        let digest = self.checks_digest(&runs)?;
        let ran = match self.state.work.checked.take().filter(|checked| checked.digest == digest) {
            Some(Checked { commands, warnings, .. }) if passed(&self.set_up()?) => {
                Checks::earlier(commands, warnings, &runs)?
            }
            _ => self.run_checks()?,
        };
        self.state.work.checked = None;
        Ok(ran)
    }

    /// A child can write where `runs` are kept, and another version of caf may read them otherwise.
    fn checks_digest(&self, runs: &str) -> Result<String> {
        let (config, code) = (self.config(), &self.state.seen.revision.code);
        Ok(git::digest(format!(
            "{code}{runs}{}{}{:?}{:?}{:?}",
            env!("CARGO_PKG_VERSION"),
            checkout_id(self.repo)?,
            config.setup,
            config.checks,
            config.env
        )))
    }
}
