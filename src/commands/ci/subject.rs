//! Which ticket an event is about, and whether a label may start it. All of it is read from the forge.

use anyhow::Result;
use jiff::Timestamp;

use crate::commands::context::Context;
use crate::commands::settings::Settings;
use crate::config::BRANCH_PREFIX;
use crate::error::hinted;
use crate::forge::{Alarm, PullState};
use crate::git::Remote;
use crate::pipeline::Key;
use crate::ticket::ticket_keys;

pub struct Subject {
    pub key: Key,
    pub issue: Option<u64>,
    /// When the issue's previous pull request was closed. Only a later label starts it again.
    pub closed_before: Option<Timestamp>,
}

/// Or the reason why caf has nothing to do.
pub type Found = Result<Subject, &'static str>;

pub enum Label {
    Absent,
    Refused { at: Timestamp, why: String },
    Valid { at: Timestamp },
}

impl Context {
    pub fn required_remote(&self, settings: &Settings) -> Result<Remote<'_>> {
        self.remote(settings)
            .ok_or_else(|| hinted("this clone has no remote", "run caf in a checkout of the repository"))
    }

    /// Fetches the ticket's branch and the base. Unlike a step, it cannot go on without: it might start a ticket twice.
    pub fn subject(&self, settings: &Settings, alarm: &Alarm) -> Result<Found> {
        let is_ready_label = |name: &String| name.eq_ignore_ascii_case(&settings.config.forge.ready_label);
        match alarm {
            Alarm::Label { issue, name } if name.as_ref().is_none_or(is_ready_label) => self.of_issue(settings, *issue),
            Alarm::Label { .. } | Alarm::Other => Ok(Err("This event is not for caf.")),
            Alarm::Push(key) => self.of_branch(settings, key.clone()),
            Alarm::Command { thread, .. } => match settings.forge.numbered_pull_request(*thread)? {
                None => self.of_issue(settings, *thread),
                Some(pull) => match pull.branch.as_deref().and_then(Key::of_branch) {
                    Some(key) if pull.state == PullState::Open => self.of_branch(settings, key),
                    _ => Ok(Err("This is not an open pull request of caf's.")),
                },
            },
        }
    }

    /// For a ticket that was named, with no event.
    pub fn subject_named(&self, settings: &Settings, key: Key) -> Result<Subject> {
        self.required_remote(settings)?.fetch(&[&key.branch(), &self.base_branch(settings)?])?;
        let issue = self.find(&key)?.and_then(|(_, state)| state.ticket.issue);
        Ok(Subject { key, issue, closed_before: None })
    }

    /// This context, with the history that a shallow clone lacks: merge bases and bundles need it.
    pub fn with_history(&self, settings: &Settings, key: &Key) -> Result<Self> {
        let recorded = self.find(key)?.map(|(_, state)| state.base.branch);
        let base = recorded.map_or_else(|| self.base_branch(settings), Ok)?;
        self.required_remote(settings)?.deepen(&[&key.branch(), &base])?;
        // libgit2 goes on believing that a clone is shallow until it is opened again.
        self.reopened(self.repo.root())
    }

    fn of_branch(&self, settings: &Settings, key: Key) -> Result<Found> {
        let remote = self.required_remote(settings)?;
        remote.fetch(&[&key.branch()])?;
        let Some((_, state)) = self.find(&key)? else { return Ok(Err("This branch has no ticket.")) };
        remote.fetch(&[&state.base.branch])?;
        let issue = state.ticket.issue;
        let is_open = issue.map(|issue| settings.forge.issue(issue)).transpose()?.is_none_or(|issue| issue.open);
        match is_open && !self.is_spent(settings, &key)? {
            true => Ok(Ok(Subject { key, issue, closed_before: None })),
            false => Ok(Err("The ticket is closed.")),
        }
    }

    fn of_issue(&self, settings: &Settings, issue: u64) -> Result<Found> {
        if !settings.forge.issue(issue)?.open {
            return Ok(Err("The ticket is closed."));
        }
        let (remote, first) = (self.required_remote(settings)?, settings.issue_key(issue)?);
        remote.fetch(&[&first.branch(), &self.base_branch(settings)?])?;
        let (key, spent) = self.unspent_key(settings, &first)?;
        if self.find(&key)?.is_some() {
            return self.of_branch(settings, key);
        }
        // Someone may have started the issue on a laptop, under a key of their own.
        remote.fetch(&[BRANCH_PREFIX])?;
        for other in ticket_keys(&self.repo) {
            let is_for_issue =
                self.find(&other).ok().flatten().is_some_and(|(_, state)| state.ticket.issue == Some(issue));
            if is_for_issue && !self.is_spent(settings, &other)? {
                return self.of_branch(settings, other);
            }
        }
        let previous = spent.map(|key| settings.forge.pull_request(&key.branch())).transpose()?.flatten();
        Ok(Ok(Subject { key, issue: Some(issue), closed_before: previous.and_then(|pull| pull.closed_at) }))
    }
}

impl Subject {
    /// Read the issue's text first: an edit after that reading then shows here.
    pub fn label(&self, settings: &Settings) -> Result<Label> {
        let (forge, name) = (&settings.forge, &settings.config.forge.ready_label);
        let labelling = self.issue.map(|issue| forge.labelling(issue, name)).transpose()?.flatten();
        let Some(labelling) = labelling.filter(|labelling| self.closed_before.is_none_or(|at| labelling.at > at))
        else {
            return Ok(Label::Absent);
        };
        let writes = |user: &Option<String>| user.as_ref().is_some_and(|user| forge.can_write(user));
        let why = if !writes(&labelling.by) {
            format!("The label {name} starts a ticket only if someone with write access puts it on.")
        } else if !labelling.later_editors.iter().all(writes) {
            format!(
                "The issue was edited after it got the label {name}, by someone who is not known to have write access. \
                 Read it, then take the label off and put it on again."
            )
        } else {
            return Ok(Label::Valid { at: labelling.at });
        };
        Ok(Label::Refused { at: labelling.at, why })
    }
}
