//! The repository as it was before a child ran. It is kept on disk, so that it outlives a killed caf.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Repo;
use super::files::{self, FileStamp};
use super::git_guard::GitSnapshot;
use super::scan::Scan;
use crate::config::Role;
use crate::pipeline::Key;

/// Untracked files are copied up to these limits; past them a change is still noticed, but cannot be undone.
const MAX_COPIES: usize = 2000;
const MAX_COPIED_BYTES: u64 = 64 << 20;

/// Says whether a path matters even where git ignores it.
pub type Guarded<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub key: Key,
    /// `None` for setup, a check or a proof.
    pub writer: Option<Role>,
    pub branch: Option<String>,
    pub head: String,
    /// Files that git could not bring back: uncommitted changes, untracked files, and guarded ignored ones.
    pub loose: BTreeMap<String, Loose>,
    pub ignored: BTreeSet<String>,
    pub index: Option<FileStamp>,
    pub git: GitSnapshot,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Loose {
    pub tracked: bool,
    /// `None` if the file was absent.
    pub stamp: Option<FileStamp>,
    pub copy: Option<usize>,
}

impl Repo {
    fn snapshot_dir(&self) -> PathBuf {
        self.local_dir().join("snapshot")
    }

    pub(super) fn snapshot_file(&self, name: impl ToString) -> PathBuf {
        self.snapshot_dir().join(name.to_string())
    }

    pub(super) fn index_file(&self) -> PathBuf {
        self.git.path().join("index")
    }

    pub(super) fn take_snapshot(&self, key: &Key, writer: Option<Role>, guarded: Guarded) -> Result<Snapshot> {
        let scan = self.recent_or_new_scan()?;
        self.end_watch()?;
        fs::create_dir_all(self.snapshot_dir()).context("cannot keep a snapshot of the work tree")?;

        let guarded_files = self.guarded_ignored(&scan, guarded)?;
        let (mut loose, mut bytes) = (BTreeMap::new(), 0);
        let mut untracked = scan.untracked.clone();
        untracked.sort_by_key(|path| !guarded(path));
        let others = guarded_files.into_iter().chain(untracked).map(|path| (path, false));
        for (number, (path, tracked)) in scan.changed.into_iter().map(|path| (path, true)).chain(others).enumerate() {
            let stamp = FileStamp::of(&self.file(&path));
            let fits = |stamp: &FileStamp| tracked || (number < MAX_COPIES && bytes + stamp.size <= MAX_COPIED_BYTES);
            let copied =
                stamp.filter(fits).filter(|_| files::copy(&self.file(&path), &self.snapshot_file(number)).is_ok());
            bytes += copied.map_or(0, |stamp| stamp.size);
            loose.entry(path).or_insert(Loose { tracked, stamp, copy: copied.map(|_| number) });
        }

        let index = FileStamp::of(&self.index_file());
        if index.is_some() {
            copy_index(&self.index_file(), &self.snapshot_file("index"))?;
        }
        let (branch, head) = (self.current_branch(), self.head()?.to_string());
        let ignored = scan.ignored.into_iter().collect();
        let snapshot =
            Snapshot { key: key.clone(), writer, branch, head, loose, ignored, index, git: self.snapshot_git()? };
        self.leave_note("snapshot.json", &snapshot)?;
        Ok(snapshot)
    }

    /// The snapshot of a caf that did not live to end its watch.
    pub(super) fn abandoned_snapshot(&self) -> Option<Snapshot> {
        self.note("snapshot.json")
    }

    /// Keeps `value` for as long as the watch lasts, for a caf that has to finish this one's work.
    pub fn leave_note(&self, name: &str, value: &impl Serialize) -> Result<()> {
        files::write_atomically(&self.snapshot_file(name), &serde_json::to_vec(value)?)
    }

    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let file = Some(self.snapshot_file(name)).filter(|file| file.is_file())?;
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    pub fn end_watch(&self) -> Result<()> {
        files::remove(&self.snapshot_file("snapshot.json"))?;
        files::remove(&self.snapshot_dir())
    }

    pub(super) fn guarded_ignored(&self, scan: &Scan, guarded: Guarded) -> Result<Vec<String>> {
        let (folders, files): (Vec<_>, Vec<_>) = scan.ignored.iter().cloned().partition(|path| path.ends_with('/'));
        let folders: Vec<_> = folders.into_iter().filter(|folder| guarded(&format!("{folder}file"))).collect();
        Ok(files.into_iter().chain(self.ignored_inside(&folders)?).filter(|path| guarded(path)).collect())
    }
}

/// Keeps the modification time, by which git tells which entries it may trust without reading the file.
pub(super) fn copy_index(from: &std::path::Path, to: &std::path::Path) -> Result<()> {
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
