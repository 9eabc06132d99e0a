//! Transcripts, command output and undone writes. All work trees share them, and they are never committed.

pub(super) mod saved;

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::git::Repo;

/// `owner` is what they are filed under, such as a ticket's key.
pub fn log_dir(repo: &Repo, owner: &str) -> PathBuf {
    repo.store.git.commondir().join("caf/logs").join(owner)
}

/// A path for the next log, numbered so that the folder reads in order.
pub fn new_log(repo: &Repo, owner: &str, name: &str) -> Result<PathBuf> {
    let dir = log_dir(repo, owner);
    std::fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    let number = std::fs::read_dir(&dir)?.count() + 1;
    Ok(dir.join(format!("{number:03}-{name}")))
}
