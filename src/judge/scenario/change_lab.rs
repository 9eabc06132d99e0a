//! A lab, with all that it takes to put either side of a change into it.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::budget::Budget;
use super::copied;
use crate::judge::change::{Diff, Ends};
use crate::judge::guess::Machine;
use crate::sys::config::{Config, TASKS_DIR};
use crate::sys::git::Repo;
use crate::sys::lab::{Lab, Overlay};
use crate::sys::progress::Progress;
use crate::sys::sandbox::{Author, Confinement, Work};

pub struct ChangeLab<'a> {
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub progress: &'a Progress,
    pub opened: Instant,
    pub budget: Cell<Budget>,
    pub ends: Ends,
    pub diff: Diff<'a>,
    pub author: Author,
    pub lab: Lab<'a>,
    /// The files of `sandbox.copy`.
    pub copied: Overlay,
    pub services_lock: PathBuf,
    /// The base's install has had its turn to show which hosts it reaches.
    pub knows_hosts: Cell<bool>,
    /// What the work tree had on top of its commit, if the work tree is what is judged.
    pub uncommitted: Overlay,
    pub machine: Machine,
}

impl<'a> ChangeLab<'a> {
    /// Reads all that it needs of the checkout, so that what a person does there afterwards changes no result.
    /// A stranger's code gets nothing of the checkout, and no later run gets what it leaves.
    pub fn open(
        repo: &'a Repo,
        config: &'a Config,
        progress: &'a Progress,
        ends: Ends,
        author: Author,
    ) -> Result<Self> {
        if author == Author::Stranger {
            return Self::open_afresh(repo, config, progress, ends, author);
        }
        Self::in_lab(
            Lab::open(repo, progress)?,
            Diff::of(repo, ends)?,
            config,
            progress,
            ends,
            author,
        )
    }

    /// The same as in a fresh clone: everything is installed anew, and nothing is borrowed from the checkout.
    pub fn open_afresh(
        repo: &'a Repo,
        config: &'a Config,
        progress: &'a Progress,
        ends: Ends,
        author: Author,
    ) -> Result<Self> {
        let mut diff = Diff::of(repo, ends)?;
        diff.installed.clear();
        Self::in_lab(
            Lab::open_for_one_use(repo)?,
            diff,
            config,
            progress,
            ends,
            author,
        )
    }

    fn in_lab(
        lab: Lab<'a>,
        mut diff: Diff<'a>,
        config: &'a Config,
        progress: &'a Progress,
        ends: Ends,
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
            budget: Cell::default(),
            ends,
            machine: Machine::for_change(repo, ends.head, config)?,
            uncommitted: lab.hold("uncommitted", repo.root(), &diff.on_top)?,
            diff,
            author,
            lab,
            copied,
            services_lock: repo.store.git.commondir().join("caf/services.lock"),
            knows_hosts: Cell::new(false),
        })
    }

    /// Another lab for the same change, if one is free.
    pub fn spare(&self) -> Result<Option<Self>> {
        Ok(self.lab.spare()?.map(|lab| Self {
            diff: self.diff.clone(),
            lab,
            uncommitted: self.uncommitted.clone(),
            copied: self.copied.clone(),
            machine: self.machine.clone(),
            services_lock: self.services_lock.clone(),
            knows_hosts: self.knows_hosts.clone(),
            budget: self.budget.clone(),
            ..*self
        }))
    }

    /// The checkout's folders of dependencies that the lab may copy. With `install`, the repository says where they come from.
    pub fn borrowed(&self) -> &[String] {
        if self.config.install.are_given() {
            &[]
        } else {
            &self.diff.installed
        }
    }

    /// For `work` on the tree that the lab holds. Only a person's own change can name a new path dependency or registry.
    pub fn confinement(&self, work: Work) -> Result<Confinement> {
        let trusted =
            (self.author != Author::Person).then_some(self.ends.base.unwrap_or(self.diff.head));
        let site = self.lab.site(
            &self.config.sandbox,
            self.lab.neighbours(trusted),
            self.borrowed(),
        )?;
        let mut config = self.config.clone();
        config.env.extend(
            self.machine
                .search_path()
                .map(|folders| ("PATH".into(), folders)),
        );
        Confinement::new(&config, &site, work)
    }

    /// Whether the work tree is what is judged, and has changed since.
    pub fn is_stale(&self) -> Result<bool> {
        if self.ends.head.is_some() {
            return Ok(false);
        }
        let now = Diff::of(self.repo, self.ends)?;
        let on_top = self.lab.hold("at-the-end", self.repo.root(), &now.on_top)?;
        Ok(now.head != self.diff.head
            || on_top.digest(TASKS_DIR) != self.uncommitted.digest(TASKS_DIR))
    }
}
