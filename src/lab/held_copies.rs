//! A snapshot lies where the child can write. The copies that decide what is allowed are also held in memory, and
//! made good from there before they are used.

use std::fs::{self, Permissions};
use std::path::PathBuf;

use anyhow::Result;

use crate::files::{self, FileStamp};

#[derive(Default)]
pub(super) struct HeldCopies {
    copies: Vec<(PathBuf, Vec<u8>, Permissions)>,
    /// Too large to hold, but it can be rebuilt.
    index: Option<(PathBuf, Option<FileStamp>)>,
}

impl HeldCopies {
    pub fn new(copies: impl Iterator<Item = PathBuf>, index: PathBuf) -> Self {
        let hold = |path: PathBuf| {
            let found = fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file)?;
            Some((path.clone(), fs::read(path).ok()?, found.permissions()))
        };
        Self { copies: copies.filter_map(hold).collect(), index: Some((index.clone(), FileStamp::of(&index))) }
    }

    pub fn mend(&self) -> Result<()> {
        for (path, content, permissions) in &self.copies {
            if FileStamp::of(path).is_none() || path.is_symlink() || fs::read(path).ok().as_ref() != Some(content) {
                files::remove(path)?;
                files::write_atomically(path, content)?;
                fs::set_permissions(path, permissions.clone())?;
            }
        }
        Ok(())
    }

    pub fn index_is_intact(&self) -> bool {
        self.index.as_ref().is_none_or(|(path, stamp)| FileStamp::of(path) == *stamp)
    }
}
