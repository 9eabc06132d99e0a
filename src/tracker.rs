//! Where tickets and their comments live.

use anyhow::Result;
use jiff::Timestamp;

use crate::discussion::Discussion;
use crate::pipeline::Id;

pub struct Issue {
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub open: bool,
    /// `None` for a deleted account.
    pub author: Option<String>,
}

/// The latest time that a label was put on an issue.
pub struct Labelling {
    pub by: Option<String>,
    pub at: Timestamp,
    /// Who has changed the title or the body since, or in the same second. `None` stands for someone unknown.
    pub later_editors: Vec<Option<String>>,
}

pub trait Tracker: Discussion {
    fn issue(&self, id: &Id) -> Result<Issue>;
    /// `None` if the issue does not have the label now.
    fn labelling(&self, id: &Id, label: &str) -> Result<Option<Labelling>>;
    /// Fails, with a hint, if the token may not read issues.
    fn try_issues(&self) -> Result<()>;
}
