//! One ticket, open for work. Changes gather in memory, and reach the branch and the work tree when it is saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::context::Context;
use super::settings::Settings;
use crate::config::{Config, STATE_FILE};
use crate::error::hinted;
use crate::forge::Forge;
use crate::git::{self, Oid, Repo, bundle};
use crate::pipeline::{Checkpoint, Key, Limits, Observed, Revision, Stamp, State, Step};
use crate::spec::{self, REQUIREMENTS, Requirements, SpecStatus, TASKS};
use crate::ticket::{journal, state_file, widen_sparse_checkout};

/// The files that a person may leave uncommitted, for caf to commit.
pub const SPEC_FILES: [&str; 2] = [REQUIREMENTS, TASKS];

pub struct Session<'a> {
    pub context: &'a Context,
    pub repo: &'a Repo,
    pub settings: Settings,
    pub key: Key,
    pub state: State,
    /// The latest commit, which the branch may not hold yet.
    pub head: Oid,
    /// Text for stdout: what was published where there is no forge to show it.
    pub printed: Option<String>,
    /// What `open-pr` has just said.
    pub published: Option<String>,
    /// False where commits are only pushed, and never reach the work tree.
    pub checks_out: bool,
    /// Where the branch is, or will be cut.
    landed: Oid,
    /// The tree of the next commit, before `edits`.
    tree: Oid,
    /// Files of the task folder, by name; `None` removes one.
    edits: BTreeMap<String, Option<String>>,
    /// Paths in which the work tree or the index lags behind `head`.
    unlanded: BTreeSet<String>,
    saved: Option<State>,
    clock: Instant,
}

/// The state and the task files, as a session has them between two commits.
pub struct Draft(State, BTreeMap<String, Option<String>>);

/// `code` is the code tree's digest.
pub fn observed(requirements: &str, tasks: &str, code: String) -> Observed {
    let spec_status = Requirements::parse(requirements).status.to_string();
    Observed { revision: Revision { spec: git::digest(spec::spec_identity(requirements, tasks)), code }, spec_status }
}

impl<'a> Session<'a> {
    /// `state` need not be in `head`: a new ticket has none yet.
    pub fn new(context: &'a Context, settings: Settings, head: Oid, state: State) -> Result<Self> {
        context.require_safe_bundle(&settings.config)?;
        let (repo, key) = (&context.repo, state.ticket.key.clone());
        let saved = state_file::exists(repo, head, &key).then(|| state.clone());
        let (tree, edits, unlanded, clock) =
            (repo.trees.tree_id(head)?, BTreeMap::new(), BTreeSet::new(), Instant::now());
        Ok(Self {
            context,
            repo,
            settings,
            key,
            state,
            head,
            printed: None,
            published: None,
            checks_out: true,
            landed: head,
            tree,
            edits,
            unlanded,
            saved,
            clock,
        })
    }

    pub fn config(&self) -> &Config {
        &self.settings.config
    }

    pub fn forge(&self) -> &dyn Forge {
        self.settings.forge.as_ref()
    }

    pub fn limits(&self) -> Limits {
        Limits::of(self.config())
    }

    pub fn note(&self, text: &str) {
        self.context.progress.note(text);
    }

    /// A file of the task folder.
    pub fn read(&self, name: &str) -> Result<Option<String>> {
        match self.edits.get(name) {
            Some(edited) => Ok(edited.clone()),
            None => self.repo.trees.text_at(self.tree, &self.key.file(name)),
        }
    }

    /// The same, empty if there is none.
    pub fn text(&self, name: &str) -> Result<String> {
        Ok(self.read(name)?.unwrap_or_default())
    }

    pub fn write(&mut self, name: &str, text: impl Into<Option<String>>) {
        self.edits.insert(name.to_owned(), text.into());
    }

    pub fn draft(&self) -> Draft {
        Draft(self.state.clone(), self.edits.clone())
    }

    pub fn restore(&mut self, Draft(state, edits): Draft) {
        (self.state, self.edits) = (state, edits);
    }

    /// `None` if there is no `requirements.md`.
    pub fn spec(&self) -> Result<Option<Requirements>> {
        Ok(self.read(REQUIREMENTS)?.map(|text| Requirements::parse(&text)))
    }

    pub fn requirements(&self) -> Result<Requirements> {
        Ok(Requirements::parse(&self.text(REQUIREMENTS)?))
    }

    pub fn set_spec_status(&mut self, status: SpecStatus) -> Result<()> {
        self.write(REQUIREMENTS, spec::with_status(&self.text(REQUIREMENTS)?, status));
        Ok(())
    }

    /// The spec and the code tree as the next commit would hold them.
    pub fn observe(&self) -> Result<Observed> {
        Ok(observed(&self.text(REQUIREMENTS)?, &self.text(TASKS)?, self.repo.trees.code_digest(self.tree)?))
    }

    /// What [`Self::observe`] gives, after taking back an approval that was given to other text.
    pub fn observe_person(&mut self) -> Result<Observed> {
        let (now, seen, approved) = (self.observe()?, &self.state.seen, SpecStatus::Approved.to_string());
        if now.spec_status != approved || seen.spec_status != approved || now.revision.spec == seen.revision.spec {
            return Ok(now);
        }
        self.note("The spec has changed since it was approved, so it is a DRAFT again.");
        self.set_spec_status(SpecStatus::Draft)?;
        self.observe()
    }

    /// Takes in what a person did since caf's last commit, and returns the step that this goes back to.
    pub fn catch_up(&mut self) -> Result<Option<Step>> {
        if self.state.stop().is_some() {
            return Ok(None);
        }
        let state_id = |commit| self.repo.trees.id_at(commit, &self.key.file(STATE_FILE));
        let last_commit_is_a_persons =
            self.repo.commits.first_parent(self.head).is_some_and(|parent| state_id(parent) == state_id(self.head));
        // After a rebase, the commit that a retry would go back to is gone.
        let is_outdated =
            |start: &Checkpoint| last_commit_is_a_persons || self.repo.commits.find(&start.commit).is_err();
        if !self.state.is_ready() && self.state.job.start.as_ref().is_some_and(is_outdated) {
            self.state.new_job();
        }
        let (now, stamp) = (self.observe_person()?, self.stamp(&self.person()));
        Ok(self.state.notice(&now, stamp))
    }

    pub fn person(&self) -> String {
        self.repo.user_name().unwrap_or_else(|| "a person".to_owned())
    }

    /// Stamps a decision with the time since the last one.
    pub fn stamp(&mut self, by: &str) -> Stamp {
        let elapsed = std::mem::replace(&mut self.clock, Instant::now()).elapsed();
        let now = jiff::Timestamp::now();
        let at = now.round(jiff::Unit::Second).unwrap_or(now);
        Stamp {
            at,
            by: by.to_owned(),
            commit: self.head.to_string(),
            seconds: elapsed.as_millis() as f64 / 1000.0,
            usage: None,
        }
    }

    /// The present merge base, fetching the history that a shallow clone lacks.
    pub fn merge_base(&self) -> Result<Oid> {
        let (base, find) = (&self.state.base.branch, || {
            self.repo.branches.merge_base(self.head, &self.state.base.branch, &self.state.base.commit)
        });
        if let Some(found) = find() {
            return Ok(found);
        }
        if let Some(remote) = self.context.remote(&self.settings) {
            remote.deepen(&[base, &self.key.branch()])?;
        }
        let message = format!("{} has no history in common with {base} in this clone", self.key.branch());
        find().ok_or_else(|| hinted(message, format!("fetch {base} with its history, then repeat the command")))
    }

    pub fn code_is_the_bases(&self) -> Result<bool> {
        Ok(self.repo.trees.code_digest(self.merge_base()?)? == self.repo.trees.code_digest(self.tree)?)
    }

    /// Takes the work tree's version of `paths` into the next commit.
    pub fn keep(&mut self, paths: &[&str]) -> Result<()> {
        if !paths.is_empty() {
            self.tree = self.repo.work_tree.stage(paths)?;
        }
        Ok(())
    }

    /// Gives the next commit the files of `commit`.
    pub fn wind_back_to(&mut self, commit: Oid) -> Result<()> {
        self.unlanded.extend(self.repo.trees.changed_paths(self.tree, commit)?);
        self.tree = self.repo.trees.tree_id(commit)?;
        Ok(())
    }

    /// Goes on from `commit`, to which the branch has been moved.
    pub fn reload(&mut self, commit: Oid, state: State) -> Result<()> {
        (self.head, self.landed, self.tree) = (commit, commit, self.repo.trees.tree_id(commit)?);
        (self.saved, self.state) = (Some(state.clone()), state);
        Ok(())
    }

    /// Commits the files, if they changed, without the state.
    pub fn commit_files(&mut self, what: &str) -> Result<()> {
        let edits = std::mem::take(&mut self.edits);
        self.unlanded.extend(edits.keys().map(|name| self.key.file(name)));
        self.tree = self
            .repo
            .trees
            .with_edits(self.tree, edits.iter().map(|(name, text)| (self.key.file(name), text.as_deref())))?;
        if self.tree != self.repo.trees.tree_id(self.head)? {
            self.head = self.repo.commits.create(self.tree, &[self.head], &format!("{}: {what}\n", self.key))?;
        }
        Ok(())
    }

    /// Commits the files and the state. `what` is caf's own words, since a forge acts on what a commit message says.
    pub fn commit(&mut self, what: &str) -> Result<()> {
        if self.saved.as_ref() != Some(&self.state) {
            self.write(STATE_FILE, state_file::render(&self.state)?);
            self.saved = Some(self.state.clone());
        }
        self.commit_files(what)
    }

    pub fn save(&mut self, what: &str) -> Result<()> {
        self.commit(what)?;
        self.land()
    }

    /// Checks the ticket's branch out, at `head`.
    pub fn land(&mut self) -> Result<()> {
        if !self.checks_out {
            return Ok(());
        }
        let branch = self.key.branch();
        if self.head != self.landed || !self.unlanded.is_empty() {
            let paths = std::mem::take(&mut self.unlanded).into_iter().collect();
            journal::land(self.repo, &branch, self.landed, self.head, paths)?;
            self.landed = self.head;
        } else {
            self.repo.checkout.switch(&branch, self.landed)?;
        }
        self.repo.submodules.update()?;
        widen_sparse_checkout(self.repo, Some((&self.key, &self.state.base)))?;
        let bundle = |file: &PathBuf| bundle::write(self.repo, file, &branch, &self.state.base.branch);
        self.context.bundle.iter().try_for_each(bundle)
    }
}
