//! A `caf.yaml`, with the tracker and the code host that it names.

use std::rc::Rc;

use anyhow::Result;

use super::discussion::Discussion;
use super::forge;
use super::host::Host;
use super::jira::Jira;
use super::linear::Linear;
use super::tracker::{OutsideTracker, Tracker};
use crate::sys::config::{Config, TrackerKind};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::{Remote, Repo};
use crate::tickets::pipeline::{Id, Key};

pub struct Settings {
    pub config: Config,
    /// Those that have a number.
    pub forge_issues: Rc<dyn Tracker>,
    /// Linear or Jira, for those that have a key.
    pub tracker: Option<Rc<dyn OutsideTracker>>,
    pub host: Rc<dyn Host>,
}

/// Where comments are.
#[derive(Clone)]
pub enum Thread {
    Issue(Id),
    PullRequest(Id),
}

impl Settings {
    /// Makes no request.
    pub fn connect(repo: &Repo, config: Config) -> Result<Self> {
        let (forge_issues, host) =
            forge::connect(&config.forge, repo.store.remote_url().as_deref())?;
        let tracker: Option<Rc<dyn OutsideTracker>> = match config.tracker.kind {
            TrackerKind::Forge => None,
            TrackerKind::Linear => Some(Rc::new(Linear::new(&config.tracker)?)),
            TrackerKind::Jira => Some(Rc::new(Jira::new(&config.tracker)?)),
        };
        Ok(Self {
            config,
            forge_issues,
            tracker,
            host,
        })
    }

    pub fn of_work_tree(context: &Context) -> Result<Self> {
        Self::connect(&context.repo, context.config()?)
    }

    pub fn issue_key(&self, issue: &Id) -> Result<Key> {
        match issue.is_in_tracker() {
            true => Key::parse(&issue.to_string()),
            false => Key::parse(&format!("{}-{issue}", self.config.ticket_prefix)),
        }
    }

    pub fn tracker_of(&self, issue: &Id) -> Result<&dyn Tracker> {
        match &self.tracker {
            _ if !issue.is_in_tracker() => Ok(&*self.forge_issues),
            Some(tracker) => Ok(&**tracker),
            None => Err(hinted(
                format!("{issue} is a tracker's key, and caf.yaml names no tracker"),
                "set `tracker.kind` to `linear` or `jira`; an issue on the forge has a number",
            )),
        }
    }

    /// Whether `issue` may be started in this repository.
    pub fn owns(&self, issue: &Id) -> bool {
        let projects = self.config.tracker.project_keys();
        issue
            .project()
            .is_none_or(|project| projects.is_empty() || projects.iter().any(|own| own == project))
    }

    /// Whether only a schedule finds what people do to the ticket of `issue`.
    pub fn is_polled(&self, issue: Option<&Id>) -> bool {
        issue.is_some_and(Id::is_in_tracker) || !self.host.starts_runs()
    }

    /// Whether people can comment on `issue`.
    pub fn has_comments(&self, issue: &Id) -> bool {
        issue.is_in_tracker() || self.host.is_hosted()
    }

    /// Fails if there is no token to publish a ticket for `issue` with. Makes no request.
    pub fn require_tokens(&self, issue: Option<&Id>) -> Result<()> {
        self.host.require_token()?;
        issue.map_or(Ok(()), |issue| self.tracker_of(issue)?.require_token())
    }

    /// In CI, the steps that run agents and proofs get no token for Linear or Jira.
    pub fn is_out_of_reach(&self, issue: &Id) -> bool {
        issue.is_in_tracker()
            && self
                .tracker
                .as_ref()
                .is_none_or(|tracker| tracker.require_token().is_err())
    }

    pub fn remote<'r>(&self, repo: &'r Repo) -> Option<Remote<'r>> {
        Remote::of(repo, self.host.git_credentials())
    }

    /// The service that holds `thread`, and its id there.
    pub fn discussion<'t>(&self, thread: &'t Thread) -> Result<(&dyn Discussion, &'t Id)> {
        Ok(match thread {
            Thread::Issue(id) => (self.tracker_of(id)?, id),
            Thread::PullRequest(id) => (&*self.host, id),
        })
    }

    pub fn comment_once(&self, thread: &Thread, mark: &str, text: &str) -> Result<()> {
        let (discussion, id) = self.discussion(thread)?;
        discussion.comment_once(id, mark, text)
    }
}
