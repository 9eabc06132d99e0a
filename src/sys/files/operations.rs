//! Writing, removing, copying and comparing files.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::access;
use super::names;

pub fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let partial = path.with_extension("partial");
    remove(&partial)?;
    let written = make_parent(path).and_then(|()| fs::write(&partial, content));
    written
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Removes whatever is at `path`, if anything.
pub fn remove(path: &Path) -> Result<()> {
    let removed = absent_as_none(fs::symlink_metadata(path)).and_then(|found| match found {
        Some(metadata) if metadata.is_dir() => access::remove_folder(path),
        Some(_) => fs::remove_file(path),
        None => Ok(()),
    });
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// Removes the FIFOs, sockets and devices in the folder `path`. git does not list them, and they hold nothing.
pub fn remove_special_files(root: &Path, path: &str) -> Result<()> {
    let folder = root.join(path);
    let entries = fs::read_dir(&folder)
        .into_iter()
        .filter(|_| folder.canonicalize().is_ok_and(|real| real == folder));
    let is_special = |kind: fs::FileType| !(kind.is_file() || kind.is_dir() || kind.is_symlink());
    let mut special = entries
        .flatten()
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(is_special));
    special.try_for_each(|entry| remove(&entry.path()))
}

fn parents<'a>(root: &'a Path, full: &'a Path) -> impl Iterator<Item = &'a Path> {
    full.ancestors().skip(1).take_while(move |dir| *dir != root)
}

/// Whether a link is on the way to `path` under `root`.
pub fn is_behind_link(root: &Path, path: &str) -> bool {
    parents(root, &root.join(names::path(path))).any(Path::is_symlink)
}

/// Whether a file or link is at `path` under `root`, with no link on the way there.
pub fn is_reachable(root: &Path, path: &str) -> bool {
    FileStamp::of(&root.join(names::path(path))).is_some() && !is_behind_link(root, path)
}

/// Removes `path` under `root`, and the folders that this leaves empty.
pub fn remove_and_prune(root: &Path, path: &str) -> Result<()> {
    let full = root.join(names::path(path.trim_end_matches('/')));
    if !parents(root, &full).any(Path::is_symlink) {
        remove(&full)?;
        parents(root, &full).find(|dir| fs::remove_dir(dir).is_err());
    }
    Ok(())
}

/// Copies a file, or a link as a link, over whatever is at `to`.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    remove(to)?;
    let copied = make_parent(to).and_then(|()| match fs::read_link(from) {
        Ok(target) => std::os::unix::fs::symlink(target, to),
        Err(_) => fs::copy(from, to).map(drop),
    });
    copied.with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// Whether two paths hold the same bytes with the same mode, or are links to the same place.
pub fn same(left: &Path, right: &Path) -> bool {
    let (Ok(a), Ok(b)) = (fs::symlink_metadata(left), fs::symlink_metadata(right)) else {
        return false;
    };
    if (a.mode(), a.len()) != (b.mode(), b.len()) {
        return false;
    }
    if a.is_symlink() {
        return fs::read_link(left).ok() == fs::read_link(right).ok();
    }
    matches!((fs::read(left), fs::read(right)), (Ok(a), Ok(b)) if a == b)
}

/// Whether caf, or on Linux any process that it can see, has the file open.
pub fn is_open(path: &Path) -> bool {
    let identity = |path: &Path| {
        fs::metadata(path)
            .ok()
            .map(|found| (found.dev(), found.ino()))
    };
    let entries = |dir: &Path| {
        fs::read_dir(dir)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let tables = entries(Path::new("/proc"))
        .map(|process| process.join("fd"))
        .chain(["/dev/fd".into()]);
    identity(path).is_some_and(|file| {
        tables
            .flat_map(|table| entries(&table))
            .any(|open| identity(&open) == Some(file))
    })
}

/// Changes whenever the file does: unlike the modification time, no program can set the change time.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FileStamp {
    pub size: u64,
    inode: u64,
    changed: (i64, i64),
}

impl FileStamp {
    /// `None` for anything but a file or a link.
    pub fn of(path: &Path) -> Option<Self> {
        let found = fs::symlink_metadata(path)
            .ok()
            .filter(|found| found.is_file() || found.is_symlink())?;
        Some(Self {
            size: found.len(),
            inode: found.ino(),
            changed: (found.ctime(), found.ctime_nsec()),
        })
    }
}

/// A file's bytes, or a link's target.
pub fn content(path: &Path) -> io::Result<Vec<u8>> {
    fs::read_link(path)
        .map(|target| target.into_os_string().into_encoded_bytes())
        .or_else(|_| fs::read(path))
}
