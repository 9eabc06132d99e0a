//! Transcripts, command output and undone writes. All work trees share them, and they are never committed.

pub(super) mod saved;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::sys::git::Repo;

/// `owner` is what they are filed under, such as a ticket's key.
pub fn log_dir(repo: &Repo, owner: &str) -> PathBuf {
    repo.store.git.commondir().join("caf/logs").join(owner)
}

/// A path for the next log, numbered so that the folder reads in order.
pub fn new_log(repo: &Repo, owner: &str, name: &str) -> Result<PathBuf> {
    let dir = log_dir(repo, owner);
    std::fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    Ok(next_in(&dir, name))
}

/// The same for a command that holds no lock. Making the file claims its number against another caf.
pub fn claim_log(repo: &Repo, owner: &str, name: &str) -> Result<PathBuf> {
    let turn = File::open(new_log(repo, owner, name)?.with_file_name(""))?;
    turn.lock()?;
    let log = new_log(repo, owner, name)?;
    File::create(&log).with_context(|| format!("cannot create {}", log.display()))?;
    Ok(log)
}

/// Removes all but the last `count` numbers. What cannot be removed is in nobody's way.
pub fn keep_latest_logs(repo: &Repo, owner: &str, count: usize) {
    let all = numbered(&log_dir(repo, owner));
    let last = all.iter().map(|(number, _)| *number).max().unwrap_or(0);
    all.iter()
        .filter(|(number, _)| number + count <= last)
        .for_each(|(_, path)| _ = crate::sys::files::remove(path));
}

/// Its number is above all others, so it replaces none even if some have been deleted.
fn next_in(dir: &Path, name: &str) -> PathBuf {
    let last = numbered(dir)
        .into_iter()
        .map(|(number, _)| number)
        .max()
        .unwrap_or(0);
    dir.join(format!("{:03}-{name}", last + 1))
}

fn numbered(dir: &Path) -> Vec<(usize, PathBuf)> {
    let number = |entry: std::fs::DirEntry| {
        Some((
            entry
                .file_name()
                .to_str()?
                .split_once('-')?
                .0
                .parse()
                .ok()?,
            entry.path(),
        ))
    };
    std::fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(number)
        .collect()
}
