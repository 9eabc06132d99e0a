//! What the judge works with: a change as it was at the start, and a lab to try it in.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::{copied, rules_changed};
use crate::judge::audit::{Audit, Harness, TestsOfFile, Versions};
use crate::judge::change::{Change, ChangedFile, Diff};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::{Config, TASKS_DIR};
use crate::sys::git::Repo;
use crate::sys::lab::{Lab, Overlay};
use crate::sys::process::redact;
use crate::sys::progress::Progress;
use crate::sys::sandbox::{Author, Confinement, Denial, Work};
use crate::sys::tools::belongs_to_caf;

pub struct Judge<'a> {
    pub(super) repo: &'a Repo,
    pub(super) config: &'a Config,
    pub(super) progress: &'a Progress,
    pub(super) opened: Instant,
    pub(super) change: Change,
    pub(super) diff: Diff<'a>,
    pub(super) author: Author,
    pub lab: Lab<'a>,
    /// The files of `sandbox.copy`.
    pub(super) copied: Overlay,
    pub services_lock: PathBuf,
    /// The base's install has had its turn to show which hosts it reaches.
    pub(super) knows_hosts: Cell<bool>,
    /// A run has passed in spite of each.
    pub(super) harmless_denials: RefCell<BTreeSet<Denial>>,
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
    /// A stranger's code gets nothing of the checkout, and no later run gets what it leaves.
    pub fn open(
        repo: &'a Repo,
        config: &'a Config,
        progress: &'a Progress,
        change: Change,
        author: Author,
    ) -> Result<Self> {
        let mut judge = match author {
            Author::Stranger => Self::open_afresh(repo, config, progress, change, author)?,
            _ => Self::open_to_set_up(repo, config, progress, change, author)?,
        };
        let mut files = change.files(repo)?;
        // An untracked folder of dependencies is no part of the change.
        files.retain(|file| judge.diff.paths.contains(&file.path) || belongs_to_caf(&file.path));
        let submodule = || judge.diff.paths.iter().find(|path| repo.store.file(path).join(".git").exists());
        judge.first_code_path =
            files.iter().find(|file| file.changes_code()).map(|file| &file.path).or_else(submodule).cloned();
        Audit { warnings: judge.audit, test_files: judge.test_files } = read_change(repo, config, change, &files);
        judge.versions = Versions::of(&files);
        files.retain(ChangedFile::is_production_source);
        judge.sources = files;
        Ok(judge)
    }

    /// One that only sets the change up, as for an agent, and does not read it.
    pub fn open_to_set_up(
        repo: &'a Repo,
        config: &'a Config,
        progress: &'a Progress,
        change: Change,
        author: Author,
    ) -> Result<Self> {
        Self::in_lab(Lab::open(repo, progress)?, Diff::of(repo, change)?, config, progress, change, author)
    }

    /// The same as in a fresh clone: everything is installed anew, and nothing is borrowed from the checkout.
    pub fn open_afresh(
        repo: &'a Repo,
        config: &'a Config,
        progress: &'a Progress,
        change: Change,
        author: Author,
    ) -> Result<Self> {
        let mut diff = Diff::of(repo, change)?;
        diff.installed.clear();
        Self::in_lab(Lab::open_for_one_use(repo)?, diff, config, progress, change, author)
    }

    fn in_lab(
        lab: Lab<'a>,
        mut diff: Diff<'a>,
        config: &'a Config,
        progress: &'a Progress,
        change: Change,
        author: Author,
    ) -> Result<Self> {
        let repo = lab.source;
        let mut copied = Overlay::default();
        if author == Author::Stranger {
            diff.ignored.clear();
        } else {
            copied = copied::hold(&lab, &config.sandbox.copy)?;
        }
        Ok(Self {
            repo,
            config,
            progress,
            opened: Instant::now(),
            change,
            uncommitted: lab.hold("uncommitted", repo.root(), &diff.on_top)?,
            diff,
            author,
            lab,
            copied,
            services_lock: repo.store.git.commondir().join("caf/services.lock"),
            knows_hosts: Cell::new(false),
            harmless_denials: RefCell::default(),
            audit: Vec::new(),
            versions: Versions::default(),
            test_files: Vec::new(),
            first_code_path: None,
            sources: Vec::new(),
        })
    }

    /// One that can set the same change up in a lab of its own, if a lab is free.
    pub(super) fn twin(&self) -> Result<Option<Self>> {
        let Some(lab) = self.lab.spare()? else { return Ok(None) };
        Ok(Some(Self {
            diff: self.diff.clone(),
            lab,
            uncommitted: self.uncommitted.clone(),
            copied: self.copied.clone(),
            services_lock: self.services_lock.clone(),
            knows_hosts: self.knows_hosts.clone(),
            harmless_denials: RefCell::default(),
            audit: Vec::new(),
            versions: Versions::default(),
            test_files: Vec::new(),
            first_code_path: None,
            sources: Vec::new(),
            ..*self
        }))
    }

    /// The checkout's folders of dependencies that the lab may copy. With `install`, the repository says where they come from.
    pub(super) fn borrowed(&self) -> &[String] {
        if self.config.install.is_empty() { &self.diff.installed } else { &[] }
    }

    /// For `work` on the tree that the lab holds. Only a person's own change can name a new path dependency or registry.
    pub fn confinement(&self, work: Work) -> Result<Confinement> {
        let trusted = (self.author != Author::Person).then_some(self.change.base.unwrap_or(self.diff.head));
        let site = self.lab.site(&self.config.sandbox, self.lab.neighbours(trusted), self.borrowed())?;
        Confinement::new(self.config, &site, work)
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
