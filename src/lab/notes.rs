//! The folder in which a watch keeps its copies and notes, so that they outlive a killed caf.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files;
use crate::git::Repo;

pub fn snapshot_dir(repo: &Repo) -> PathBuf {
    repo.store.local_dir().join("snapshot")
}

pub fn snapshot_file(repo: &Repo, name: impl ToString) -> PathBuf {
    snapshot_dir(repo).join(name.to_string())
}

/// Keeps `value` for as long as the watch lasts, for a caf that has to finish this one's work.
pub fn leave_note(repo: &Repo, name: &str, value: &impl Serialize) -> Result<()> {
    files::write_atomically(&snapshot_file(repo, name), &serde_json::to_vec(value)?)
}

pub fn read_note<T: DeserializeOwned>(repo: &Repo, name: &str) -> Option<T> {
    let file = Some(snapshot_file(repo, name)).filter(|file| file.is_file())?;
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// As the time of an empty file, for which a full disk still has room.
pub fn leave_time(repo: &Repo, name: &str, time: SystemTime) -> Result<()> {
    let partial = snapshot_file(repo, "time.partial");
    files::remove(&partial)?;
    let written = fs::File::create_new(&partial).and_then(|file| file.set_modified(time));
    written.and_then(|()| fs::rename(&partial, snapshot_file(repo, name))).context("cannot note the time")
}

pub fn read_time(repo: &Repo, name: &str) -> Option<SystemTime> {
    fs::symlink_metadata(snapshot_file(repo, name)).ok()?.modified().ok()
}

pub fn end_watch(repo: &Repo) -> Result<()> {
    files::remove(&snapshot_file(repo, "snapshot.json"))?;
    files::remove(&snapshot_dir(repo))
}
