//! What the judge works with.

use std::path::PathBuf;

use crate::config::Config;
use crate::git::Repo;
use crate::progress::Progress;

pub struct Judge<'a> {
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub progress: &'a Progress,
    /// What saved patches are filed under.
    pub owner: &'a str,
    /// The file that full output is appended to; `None` keeps no log.
    pub log: Option<PathBuf>,
}
