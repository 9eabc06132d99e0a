//! The repository as it was before a child ran. It is kept on disk, so that it outlives a killed caf.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::git_guard::{GitSnapshot, snapshot_git};
use super::notes::{end_watch, leave_note, read_note, snapshot_dir, snapshot_file};
use crate::config::Role;
use crate::files::{self, FileStamp};
use crate::git::{Repo, Scan};

/// Untracked files are copied up to these limits; past them a change is still noticed, but cannot be undone.
const MAX_COPIES: usize = 2000;
const MAX_COPIED_BYTES: u64 = 64 << 20;

/// Says whether a path matters even where git ignores it.
pub type Guarded<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// What its logs are filed under, such as a ticket's key.
    #[serde(rename = "key")]
    pub owner: String,
    /// `None` for `install` or `setup`.
    pub writer: Option<Role>,
    pub branch: Option<String>,
    pub head: String,
    /// Files that git could not bring back: uncommitted changes, untracked files, and guarded ignored ones.
    #[serde(rename = "loose")]
    pub uncommitted: BTreeMap<String, Uncommitted>,
    pub ignored: BTreeSet<String>,
    pub index: Option<FileStamp>,
    pub git: GitSnapshot,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Uncommitted {
    pub tracked: bool,
    /// `None` if the file was absent.
    pub stamp: Option<FileStamp>,
    pub copy: Option<usize>,
}

pub fn take_snapshot(
    repo: &Repo,
    owner: &str,
    writer: Option<Role>,
    guarded: Guarded,
    sandboxed: bool,
) -> Result<Snapshot> {
    let scan = repo.work_tree.scan(true)?;
    end_watch(repo)?;
    fs::create_dir_all(snapshot_dir(repo)).context("cannot keep a snapshot of the work tree")?;

    let guarded_files = guarded_ignored(repo, &scan, guarded)?;
    let (mut uncommitted, mut bytes) = (BTreeMap::new(), 0);
    let mut untracked = scan.untracked.clone();
    untracked.sort_by_key(|path| !guarded(path));
    let others = guarded_files.into_iter().chain(untracked).map(|path| (path, false));
    for (number, (path, tracked)) in scan.changed.into_iter().map(|path| (path, true)).chain(others).enumerate() {
        let stamp = FileStamp::of(&repo.store.file(&path));
        let fits = |stamp: &FileStamp| tracked || (number < MAX_COPIES && bytes + stamp.size <= MAX_COPIED_BYTES);
        let copied =
            stamp.filter(fits).filter(|_| files::copy(&repo.store.file(&path), &snapshot_file(repo, number)).is_ok());
        bytes += copied.map_or(0, |stamp| stamp.size);
        uncommitted.entry(path).or_insert(Uncommitted { tracked, stamp, copy: copied.map(|_| number) });
    }

    let index = FileStamp::of(&repo.store.index_file());
    if index.is_some() {
        copy_index(&repo.store.index_file(), &snapshot_file(repo, "index"))?;
    }
    let (branch, head) = (repo.branches.current(), repo.head()?.to_string());
    let ignored = scan.ignored.into_iter().collect();
    let snapshot = Snapshot {
        owner: owner.to_owned(),
        writer,
        branch,
        head,
        uncommitted,
        ignored,
        index,
        git: snapshot_git(repo, sandboxed)?,
    };
    leave_note(repo, "snapshot.json", &snapshot)?;
    Ok(snapshot)
}

/// The snapshot of a caf that did not live to end its watch.
pub fn abandoned_snapshot(repo: &Repo) -> Option<Snapshot> {
    read_note(repo, "snapshot.json")
}

pub fn guarded_ignored(repo: &Repo, scan: &Scan, guarded: Guarded) -> Result<Vec<String>> {
    let (folders, files): (Vec<_>, Vec<_>) = scan.ignored.iter().cloned().partition(|path| path.ends_with('/'));
    let folders: Vec<_> = folders.into_iter().filter(|folder| guarded(&format!("{folder}file"))).collect();
    Ok(files.into_iter().chain(repo.work_tree.ignored_inside(&folders)?).filter(|path| guarded(path)).collect())
}

/// Keeps the modification time, by which git tells which entries it may trust without reading the file.
pub fn copy_index(from: &std::path::Path, to: &std::path::Path) -> Result<()> {
    let partial = to.with_extension("caf");
    files::copy(from, &partial)?;
    fs::File::options().write(true).open(&partial)?.set_modified(fs::metadata(from)?.modified()?)?;
    fs::rename(&partial, to).context("cannot copy git's index")
}

impl Snapshot {
    /// Whether the path was there before, hidden by an ignore rule that a child may since have removed.
    pub fn was_ignored(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
        folders.chain([path]).any(|candidate| self.ignored.contains(candidate))
    }
}
