//! What the judge works with: a change as it was at the start, and a lab to try it in.

use anyhow::Result;

use super::rules_changed;
use crate::audit::{Audit, Harness, OwnTest};
use crate::change::{Change, Diff};
use crate::config::{Config, TASKS_DIR};
use crate::git::Repo;
use crate::lab::{Lab, Overlay};
use crate::process::redact;
use crate::progress::Progress;
use crate::warning::{Warning, WarningKind};

pub struct Judge<'a> {
    pub(super) repo: &'a Repo,
    pub(super) config: &'a Config,
    pub(super) progress: &'a Progress,
    pub(super) change: Change,
    pub(super) diff: Diff<'a>,
    pub(super) lab: Lab<'a>,
    /// What the work tree had on top of its commit, if the work tree is what is judged.
    pub(super) uncommitted: Overlay,
    pub(super) audit: Vec<Warning>,
    /// The tests that the change adds or edits.
    pub(super) own_tests: Vec<OwnTest>,
}

impl<'a> Judge<'a> {
    /// Reads all that it needs of the checkout, so that what a person does there afterwards changes no result.
    pub fn open(repo: &'a Repo, config: &'a Config, progress: &'a Progress, change: Change) -> Result<Self> {
        let lab = Lab::open(repo, progress)?;
        let diff = Diff::of(repo, change)?;
        let uncommitted = lab.hold("uncommitted", repo.root(), &diff.on_top)?;
        let Audit { warnings: audit, own_tests } = read_change(repo, config, change)?;
        Ok(Self { repo, config, progress, change, diff, lab, uncommitted, audit, own_tests })
    }

    /// As in a fresh clone: everything is installed anew, and nothing comes from the checkout.
    pub fn without_the_checkout(mut self) -> Result<Self> {
        (self.diff.installed, self.diff.local) = Default::default();
        self.lab.forget().map(|()| self)
    }

    /// Tells this set-up of the lab from any other. What checks built is there for as long as it stays the same.
    pub fn lab_id(&self) -> String {
        self.lab.id()
    }

    /// Whether the code in the work tree is still what was judged.
    pub(super) fn stale_warning(&self) -> Result<Option<Warning>> {
        if self.change.head.is_some() {
            return Ok(None);
        }
        let now = Diff::of(self.repo, self.change)?;
        let on_top = self.lab.hold("at-the-end", self.repo.root(), &now.on_top)?;
        let is_same = now.head == self.diff.head && on_top.digest(TASKS_DIR) == self.uncommitted.digest(TASKS_DIR);
        Ok((!is_same).then(stale))
    }
}

pub fn stale() -> Warning {
    let message = "The work tree changed while caf ran. This result is about the files as they were at the start.";
    Warning::new(WarningKind::Stale, message)
}

/// What the change does to the tests and the dependencies. Runs nothing.
pub fn audit(repo: &Repo, config: &Config, change: Change) -> Result<Vec<Warning>> {
    Ok(read_change(repo, config, change)?.warnings)
}

fn read_change(repo: &Repo, config: &Config, change: Change) -> Result<Audit> {
    let rules = config.agents.validator.tests.iter().map(|rule| &rule.run);
    let harness =
        Harness::new(config.checks.iter().chain(rules).cloned().collect(), |path| change.text_before(repo, path));
    let files = change.files(repo)?;
    let mut audit = Audit::of(&files, &harness);
    audit.warnings.extend(rules_changed::warning(&files, config));
    audit.warnings.iter_mut().for_each(|warning| warning.message = redact(&warning.message));
    Ok(audit)
}
