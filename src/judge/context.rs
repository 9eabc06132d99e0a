//! What the judge works with: a change as it was at the start, and a lab to try it in.

use std::time::Instant;

use anyhow::Result;

use super::rules_changed;
use crate::audit::{Audit, Harness, TestsOfFile, Versions};
use crate::change::{Change, ChangedFile, Diff, belongs_to_caf};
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
    pub(super) opened: Instant,
    pub(super) change: Change,
    pub(super) diff: Diff<'a>,
    pub(super) lab: Lab<'a>,
    /// What the work tree had on top of its commit, if the work tree is what is judged.
    pub(super) uncommitted: Overlay,
    pub(super) audit: Vec<Warning>,
    pub(super) versions: Versions,
    /// The files with tests that the change adds or edits.
    pub(super) test_files: Vec<TestsOfFile>,
    /// `None` if no more differs than tests, docs and comments.
    pub(super) first_code_path: Option<String>,
    /// The changed files of production code.
    pub(super) sources: Vec<ChangedFile>,
}

impl<'a> Judge<'a> {
    /// Reads all that it needs of the checkout, so that what a person does there afterwards changes no result.
    pub fn open(repo: &'a Repo, config: &'a Config, progress: &'a Progress, change: Change) -> Result<Self> {
        let lab = Lab::open(repo, progress)?;
        let diff = Diff::of(repo, change)?;
        let uncommitted = lab.hold("uncommitted", repo.root(), &diff.on_top)?;
        let mut files = change.files(repo)?;
        // An untracked folder of dependencies is no part of the change.
        files.retain(|file| diff.paths.contains(&file.path) || belongs_to_caf(&file.path));
        let submodule = || diff.paths.iter().find(|path| repo.store.file(path).join(".git").exists());
        let first_code_path =
            files.iter().find(|file| file.changes_code()).map(|file| &file.path).or_else(submodule).cloned();
        let Audit { warnings: audit, test_files } = read_change(repo, config, change, &files);
        let versions = Versions::of(&files);
        files.retain(ChangedFile::is_production_source);
        Ok(Self {
            repo,
            config,
            progress,
            opened: Instant::now(),
            change,
            diff,
            lab,
            uncommitted,
            audit,
            versions,
            test_files,
            first_code_path,
            sources: files,
        })
    }

    /// One that can set the same change up in a lab of its own, if a lab is free.
    pub(super) fn twin(&self) -> Result<Option<Self>> {
        let (diff, uncommitted) = (self.diff.clone(), self.uncommitted.clone());
        let (audit, versions, test_files, first_code_path, sources) = Default::default();
        Ok(self.lab.spare()?.map(|lab| Self {
            diff,
            lab,
            uncommitted,
            audit,
            versions,
            test_files,
            first_code_path,
            sources,
            ..*self
        }))
    }

    /// For code that nobody vouches for: it gets nothing of the checkout, and no later run gets what it leaves.
    pub fn for_a_stranger(self) -> Result<Self> {
        self.lab.use_only_once()?;
        self.without_the_checkout()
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
    Ok(read_change(repo, config, change, &change.files(repo)?).warnings)
}

fn read_change(repo: &Repo, config: &Config, change: Change, files: &[ChangedFile]) -> Audit {
    let rules = config.agents.validator.tests.iter().map(|rule| &rule.run);
    let harness =
        Harness::new(config.checks.iter().chain(rules).cloned().collect(), |path| change.text_before(repo, path));
    let mut audit = Audit::of(files, &harness, &|words| change.test_files_with(repo, words));
    audit.warnings.extend(rules_changed::warning(files, config));
    audit.warnings.iter_mut().for_each(|warning| warning.message = redact(&warning.message));
    audit
}
