//! Transcripts, command output and undone writes. All work trees share them, and they are never committed.

pub(super) mod saved;

use std::path::{Path, PathBuf};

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
    next_in(&dir, name)
}

/// Its number is above all others, so it replaces none even if some have been deleted.
fn next_in(dir: &Path, name: &str) -> Result<PathBuf> {
    let number = |entry: std::fs::DirEntry| entry.file_name().to_str()?.split_once('-')?.0.parse::<u64>().ok();
    let last = std::fs::read_dir(dir)?.flatten().filter_map(number).max().unwrap_or(0);
    Ok(dir.join(format!("{:03}-{name}", last + 1)))
}
