//! Checking out a few task files, which ends every step. The general way takes two git processes; this takes one or none.

use std::fs;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result};
use git2::{AttrCheckFlags, FileMode, Index, IndexEntry, IndexTime, Oid};

use super::{Repo, files, names};
use crate::config::TASKS_DIR;

/// `git restore` tries each path on every entry of the index.
const FEW_PATHS: usize = 16;
/// About 3,000 files. With more, git is quicker, and keeps caches in the index that libgit2 would drop.
const SMALL_INDEX_BYTES: u64 = 256 << 10;

impl Repo {
    /// Returns false, with nothing done, for any other paths.
    pub(super) fn check_out_task_files(&self, commit: Oid, paths: &[String]) -> Result<bool> {
        let plain_task_file = |path: &String| {
            let entry = self.entry(commit, path).filter(|_| path.starts_with(TASKS_DIR))?;
            (entry.filemode() == i32::from(FileMode::Blob)).then(|| entry.id())
        };
        // A sparse checkout could go on to count a file that is written here as absent.
        if paths.len() > FEW_PATHS || self.is_sparse()? {
            return Ok(false);
        }
        let Some(blobs) = paths.iter().map(plain_task_file).collect::<Option<Vec<_>>>() else { return Ok(false) };
        match self.small_index().filter(|_| paths.iter().all(|path| self.is_written_as_stored(path))) {
            Some(index) => self.write_and_index(index, paths.iter().zip(blobs)).context("cannot check the task out")?,
            None => {
                let restore = self.git("restore").args(["--quiet", "--staged", "--worktree"]);
                let restore = restore.args(["--ignore-skip-worktree-bits", "--no-recurse-submodules"]);
                let restore = restore.args(["--source", &commit.to_string(), "--"]);
                restore.args(paths.iter().map(|path| names::path(path))).run()?;
            }
        }
        Ok(true)
    }

    /// libgit2 refuses a split one.
    fn small_index(&self) -> Option<Index> {
        fs::metadata(self.index_file()).ok().filter(|found| found.len() <= SMALL_INDEX_BYTES)?;
        Index::open_ext(&self.index_file(), self.git.object_format()).ok()
    }

    /// Whether git would keep the line endings, and no link is in the way.
    fn is_written_as_stored(&self, path: &str) -> bool {
        let Ok(config) = self.git.config() else { return false };
        let eol = self.git.get_attr(&names::path(path), "eol", AttrCheckFlags::FILE_THEN_INDEX);
        matches!(eol, Ok(None | Some("lf")))
            && !config.get_bool("core.autocrlf").unwrap_or(false)
            && config.get_entry("core.eol").is_err()
            && files::is_regular(&self.root, path).is_ok()
    }

    fn write_and_index<'p>(&self, mut index: Index, blobs: impl Iterator<Item = (&'p String, Oid)>) -> Result<()> {
        let trusted_until = fs::metadata(self.index_file())?.modified()?;
        for (path, id) in blobs {
            self.fetch_blobs([id])?;
            files::replace(&self.file(path), self.git.find_blob(id)?.content())?;
            index.add(&index_entry(path, id, &fs::metadata(self.file(path))?))?;
        }
        index.write()?;
        // With a later time, git would trust entries whose files it still has to read.
        Ok(fs::File::open(self.index_file())?.set_modified(trusted_until)?)
    }
}

/// Like git, it keeps the low 32 bits of each number.
fn index_entry(path: &str, id: Oid, file: &fs::Metadata) -> IndexEntry {
    IndexEntry {
        ctime: IndexTime::new(file.ctime() as i32, file.ctime_nsec() as u32),
        mtime: IndexTime::new(file.mtime() as i32, file.mtime_nsec() as u32),
        dev: file.dev() as u32,
        ino: file.ino() as u32,
        mode: FileMode::Blob.into(),
        uid: file.uid(),
        gid: file.gid(),
        file_size: file.len() as u32,
        id,
        flags: 0,
        flags_extended: 0,
        path: names::bytes(path),
    }
}
