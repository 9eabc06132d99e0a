//! Where tickets and their comments live.

pub mod comments;
mod people;

use anyhow::Result;
use jiff::Timestamp;

use super::discussion::Discussion;
use crate::sys::config::TrackerSettings;
use crate::tickets::pipeline::Id;
pub use people::People;

pub struct Issue {
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub open: bool,
    /// `None` for a deleted account.
    pub author: Option<String>,
    /// Its page, if a pull request cannot link to it by number.
    pub url: Option<String>,
}

/// The latest time that an issue was made ready, by a label or by its state.
pub struct Labelling {
    pub by: Option<String>,
    pub at: Timestamp,
    /// Who has changed the title or the body since, or in the same second. `None` stands for someone unknown.
    pub later_editors: Vec<Option<String>>,
}

pub trait Tracker: Discussion {
    fn issue(&self, id: &Id) -> Result<Issue>;
    /// `None` if the issue has neither the label nor `tracker.readyState` now.
    fn labelling(&self, id: &Id, label: &str) -> Result<Option<Labelling>>;
    /// For a schedule: the open issues that have the label or `tracker.readyState`, oldest first. None where a label starts a run.
    fn ready_issues(&self, _label: &str) -> Result<Vec<Id>> {
        Ok(Vec::new())
    }

    /// Fails, with a hint, if the token may not read issues.
    fn try_issues(&self) -> Result<()>;
}

/// A tracker that is no part of the forge, and so knows nothing of pull requests and starts no workflow.
pub trait OutsideTracker: Tracker {
    /// Its name and address.
    fn description(&self) -> String;
    /// The names of a project's states. Fails if there is no such project.
    fn states(&self, project: &str) -> Result<Vec<String>>;
    /// Doing it twice leaves one link.
    fn link(&self, issue: &Id, url: &str, title: &str) -> Result<()>;
}

/// One entry of an issue's history.
pub struct Change {
    /// Who made it, and then any others who wrote its text.
    pub by: Vec<Option<String>>,
    pub at: Timestamp,
    pub made_ready: bool,
    /// When it last changed the title or the description.
    pub edited_at: Option<Timestamp>,
}

impl Labelling {
    /// For an issue that is ready now. If no change made it so, it was created so.
    pub fn from_history(creator: Option<String>, created: Timestamp, history: &[Change]) -> Self {
        let latest = history
            .iter()
            .filter(|change| change.made_ready)
            .max_by_key(|change| change.at);
        let (by, at) = latest.map_or((creator, created), |change| {
            (change.by[0].clone(), change.at)
        });
        let edits = history
            .iter()
            .filter(|change| change.edited_at.is_some_and(|edited| edited >= at));
        Self {
            by,
            at,
            later_editors: edits.flat_map(|change| change.by.clone()).collect(),
        }
    }
}

/// A ticket's text, with that of the ticket that it is a part of.
pub fn with_parent(body: &str, key: &Id, title: &str, text: &str) -> String {
    format!("{body}\n\n## This ticket is one part of {key}: {title}\n\n{text}")
        .trim()
        .into()
}

pub fn is_ready_state(settings: &TrackerSettings, name: &str) -> bool {
    settings
        .ready_state
        .as_ref()
        .is_some_and(|ready| same_name(ready, name))
}

/// Labels and states are named in any letter case.
pub fn same_name(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}
