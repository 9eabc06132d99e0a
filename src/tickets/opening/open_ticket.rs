//! One ticket, open for work. Changes gather in memory, and reach the branch and the work tree when it is saved.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::base::fork_point;
use super::bundle::require_safe_bundle;
use super::rules::base_settings_if_edited;
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::ci::CiRun;
use crate::sys::config::STATE_FILE;
use crate::sys::context::Context;
use crate::sys::git::merge::has_markers;
use crate::sys::git::{Oid, Repo, bundle};
use crate::sys::process::redact;
use crate::sys::text::list;
use crate::tickets::pipeline::{Checkpoint, Id, Key, Observed, Stamp, State, Step};
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{SpecStatus, VERIFY_REPORT, VerifyReport};
use crate::tickets::store::{TaskFolder, state_file};

pub struct OpenTicket<'a> {
    pub context: &'a Context,
    pub repo: &'a Repo,
    pub key: Key,
    pub state: State,
    pub folder: TaskFolder<'a>,
    /// Text for stdout: what was published where there is no forge to show it.
    pub printed: Option<String>,
    /// What `open-pr` has just said.
    pub published: Option<String>,
    /// False where commits are only pushed, and never reach the work tree.
    pub checks_out: bool,
    saved: Option<State>,
    /// When the last decision was made.
    clock: Instant,
    /// When the last stamp was given, and the number of decisions before it. Not every stamp is used.
    stamped: (Instant, usize),
}

impl<'a> OpenTicket<'a> {
    pub fn at(
        context: &'a Context,
        settings: Settings,
        head: Oid,
        state: State,
    ) -> Result<(Self, Settings)> {
        Self::new(
            context,
            settings,
            TaskFolder::at(&context.repo, &state.ticket.key, head)?,
            state,
        )
    }

    /// `state` need not be in the folder: a new ticket has none yet. Returns the settings that hold for it.
    pub fn new(
        context: &'a Context,
        settings: Settings,
        mut folder: TaskFolder<'a>,
        state: State,
    ) -> Result<(Self, Settings)> {
        // Each step of a CI job is a process of its own, and the job's commits leave only at its end.
        folder.is_head_own |= context.bundle.is_some() && CiRun::is_under_way();
        let fork =
            context
                .repo
                .branches
                .merge_base(folder.head, &state.base.branch, &state.base.commit);
        let settings =
            base_settings_if_edited(context, settings, &state.ticket.key, folder.head, fork)?;
        require_safe_bundle(context, &settings.config)?;
        let (repo, key, clock) = (&context.repo, state.ticket.key.clone(), Instant::now());
        let saved = state_file::exists(repo, folder.head, &key).then(|| state.clone());
        let stamped = (clock, state.history.len());
        let ticket = Self {
            context,
            repo,
            key,
            state,
            folder,
            printed: None,
            published: None,
            checks_out: true,
            saved,
            clock,
            stamped,
        };
        Ok((ticket, settings))
    }

    /// What [`Self::restore`] goes back to.
    pub fn draft(&self) -> (State, TaskFolder<'a>) {
        (self.state.clone(), self.folder.clone())
    }

    pub fn restore(&mut self, draft: (State, TaskFolder<'a>)) {
        (self.state, self.folder) = draft;
    }

    /// Goes on from `commit`, to which the branch has been moved.
    pub fn reload(&mut self, commit: Oid, state: State) -> Result<()> {
        self.saved = Some(state.clone());
        let mut folder = TaskFolder::at(self.repo, &self.key, commit)?;
        folder.opened = self.folder.opened;
        folder.was_checked_out = self.folder.was_checked_out;
        self.restore((state, folder));
        Ok(())
    }

    /// Adds a warning that stays with the ticket.
    pub fn warn(&mut self, kind: WarningKind, message: String) {
        let warning = Warning::new(kind, redact(&message));
        if self.state.warn(&warning) {
            self.note(&warning.message);
        }
    }

    pub fn merge_base(&self, settings: &Settings) -> Result<Oid> {
        fork_point(
            self.repo,
            settings,
            &self.key,
            self.folder.head,
            &self.state.base,
        )
    }

    /// The base as others see it. Commits on it that were never pushed are not the ticket's to publish.
    pub fn base_tip(&self) -> Option<Oid> {
        let (branches, base) = (&self.repo.branches, &self.state.base.branch);
        branches
            .remote_tip(base)
            .or_else(|| branches.local_tip(base))
    }

    /// Whether a person can comment on the pull request or on the ticket's issue.
    pub fn takes_comments(&self, settings: &Settings) -> bool {
        settings.host.is_hosted()
            || self
                .state
                .ticket
                .issue
                .as_ref()
                .is_some_and(Id::is_in_tracker)
    }

    pub fn code_is_the_bases(&self, settings: &Settings) -> Result<bool> {
        Ok(self.repo.trees.code_digest(self.merge_base(settings)?)?
            == self.folder.observe()?.revision.code)
    }

    pub fn note(&self, text: &str) {
        self.context.progress.note(text);
    }

    /// What [`TaskFolder::observe`] gives, after taking back an approval that was given to other text.
    pub fn observe_person(&mut self) -> Result<Observed> {
        let (now, seen, approved) = (
            self.folder.observe()?,
            &self.state.seen,
            SpecStatus::Approved.to_string(),
        );
        if now.spec_status != approved
            || seen.spec_status != approved
            || now.revision.spec == seen.revision.spec
        {
            return Ok(now);
        }
        self.note("The spec has changed since it was approved, so it is a DRAFT again.");
        self.folder.set_spec_status(SpecStatus::Draft)?;
        self.folder.observe()
    }

    /// Takes in what a person did since caf's last commit, and returns the step that this goes back to.
    pub fn catch_up(&mut self) -> Result<Option<Step>> {
        if self.state.stop().is_some() {
            return Ok(None);
        }
        let state_id = |commit| self.repo.trees.id_at(commit, &self.key.file(STATE_FILE));
        let last_commit_is_a_persons = self
            .repo
            .commits
            .first_parent(self.folder.head)
            .is_some_and(|parent| state_id(parent) == state_id(self.folder.head));
        // After a rebase, the commit that a retry would go back to is gone.
        let is_outdated = |start: &Checkpoint| {
            last_commit_is_a_persons || self.repo.commits.find(&start.commit).is_err()
        };
        let is_overtaken = self.state.job.fallback.as_ref().is_some_and(is_outdated);
        let has_outdated_start = self.state.job.start.as_ref().is_some_and(is_outdated);
        let (now, stamp) = (self.observe_person()?, self.stamp(&self.person()));
        let is_overtaken = is_overtaken || now != self.state.seen;
        let called_off = is_overtaken
            .then(|| self.state.call_off_improving(stamp.clone()))
            .flatten();
        if !self.state.is_ready() && has_outdated_start {
            self.state.new_job();
        }
        let back_to = self.state.notice(&now, stamp.clone()).or(called_off);
        let awaits_resolution =
            !self.state.work.conflicts.is_empty() && self.state.next() == Some(Step::Implement);
        if awaits_resolution && self.state.work.by_hand && self.marked_files()?.is_empty() {
            self.state.resolved_by_hand(stamp);
        }
        Ok(back_to)
    }

    /// The files that still have the markers of the last merge's conflicts.
    pub fn marked_files(&self) -> Result<Vec<&String>> {
        let mut marked = Vec::new();
        for path in &self.state.work.conflicts {
            marked.extend(
                self.folder
                    .code_file(path)?
                    .filter(|text| has_markers(text))
                    .map(|_| path),
            );
        }
        Ok(marked)
    }

    pub fn person(&self) -> String {
        self.repo
            .user_name()
            .unwrap_or_else(|| "a person".to_owned())
    }

    /// Stamps a decision with the time since the last one.
    pub fn stamp(&mut self, by: &str) -> Stamp {
        let decisions = self.state.history.len();
        let (at, before) = std::mem::replace(&mut self.stamped, (Instant::now(), decisions));
        if before != decisions {
            self.clock = at;
        }
        let elapsed = self.clock.elapsed();
        let now = jiff::Timestamp::now();
        let at = now.round(jiff::Unit::Second).unwrap_or(now);
        Stamp {
            at,
            by: by.to_owned(),
            commit: self.folder.lasting_head().to_string(),
            seconds: elapsed.as_millis() as f64 / 1000.0,
            usage: None,
        }
    }

    /// Commits the files and the state.
    pub fn commit(&mut self, what: &str) -> Result<()> {
        if self.saved.as_ref() != Some(&self.state) {
            self.folder
                .write(STATE_FILE, state_file::render(&self.state)?);
            self.saved = Some(self.state.clone());
        }
        self.folder
            .commit_step(what, &Vec::from_iter(self.state.commits_in_use()))
    }

    /// The subject for a commit of the implementer's work: what it does, or else `plain`.
    pub fn subject(&self, plain: &str) -> Result<String> {
        if !self.folder.has_new_code()? {
            return Ok(plain.to_owned());
        }
        let said = VerifyReport::parse(&self.folder.text(VERIFY_REPORT)?).subject;
        Ok(crate::sys::markdown::commit_subject(
            said.as_deref().unwrap_or(&self.state.ticket.title),
        ))
    }

    pub fn save(&mut self, what: &str) -> Result<()> {
        self.commit(what)?;
        self.land()
    }

    /// Saves what opening the ticket brought: its start, or a person's change.
    pub fn save_findings(&mut self) -> Result<()> {
        self.save(
            if state_file::exists(self.repo, self.folder.head, &self.key) {
                "note a person's change"
            } else {
                "start"
            },
        )
    }

    /// Checks the ticket's branch out, at its latest commit.
    pub fn land(&mut self) -> Result<()> {
        if !self.checks_out {
            return Ok(());
        }
        if let spared @ [_, ..] = &self.folder.land(&self.state.base)?[..] {
            self.note(&format!(
                "You have edited files that caf's commit changes too. Yours stay as they are, uncommitted: {}.",
                list(spared)
            ));
        }
        let write = |file: &PathBuf| {
            bundle::write(self.repo, file, &self.key.branch(), &self.state.base.branch)
        };
        self.context.bundle.iter().try_for_each(write)
    }
}
