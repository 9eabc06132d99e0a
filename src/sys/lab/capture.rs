//! Takes a snapshot of a lab, and puts the files that are new into the store.

use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::layout::{Layout, Place, stale_in_cache};
use super::repair::{Moment, is_intact, make_folder};
use super::snapshot::{Entry, File, Snapshot};
use super::store::Store;
use crate::sys::files::{access, names};

pub struct Capture<'a> {
    pub dir: &'a Path,
    pub store: &'a Store,
    pub layout: &'a Layout,
    /// What the lab held at `settled`. A file that has not changed since is not read again.
    pub had: &'a Snapshot,
    pub settled: Moment,
}

impl Capture<'_> {
    pub fn take(&self) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        let mut pending = self.layout.roots().map(str::to_owned).to_vec();
        while let Some(folder) = pending.pop() {
            let path = self.dir.join(names::path(&folder));
            make_folder(&path)?;
            for entry in
                fs::read_dir(&path).with_context(|| format!("cannot read {}", path.display()))?
            {
                let entry = entry?;
                let name = names::text(entry.file_name().as_encoded_bytes());
                let found = entry.metadata()?;
                let is_entered = match self.layout.place(&folder, &name) {
                    Some(place) => place == Place::Folder && found.is_dir(),
                    None if found.is_dir() && stale_in_cache(&entry.path()).is_some() => false,
                    None => {
                        let taken =
                            self.entry(&entry.path(), &found, self.had.entry(&folder, &name));
                        let taken = taken.with_context(|| {
                            format!("cannot keep a copy of {}", entry.path().display())
                        })?;
                        snapshot
                            .folders
                            .entry(folder.clone())
                            .or_default()
                            .extend(taken.map(|taken| (name.clone(), taken)));
                        found.is_dir()
                    }
                };
                if is_entered {
                    pending.push(format!("{folder}/{name}"));
                }
            }
        }
        Ok(snapshot)
    }

    /// `None` for a socket or the like.
    fn entry(
        &self,
        path: &Path,
        found: &fs::Metadata,
        before: Option<&Entry>,
    ) -> Result<Option<Entry>> {
        if found.is_dir() {
            return Ok(Some(Entry::Folder {
                mode: found.mode() | 0o700,
            }));
        }
        if found.is_symlink() {
            let mut target = fs::read_link(path)?.into_os_string().into_vec();
            self.store.for_any_lab(&mut target);
            return Ok(Some(Entry::Link { target }));
        }
        if !found.is_file() {
            return Ok(None);
        }
        if matches!(before, Some(Entry::File(file)) if is_intact(found, file, self.settled)) {
            return Ok(before.cloned());
        }
        if found.mode() & 0o400 == 0 {
            access::open_way_to(self.dir, path.strip_prefix(self.dir)?);
        }
        let content = self.store.add_file(path, found.size())?;
        Ok(Some(Entry::File(File {
            mode: found.mode(),
            size: found.size(),
            modified: (found.mtime(), found.mtime_nsec()),
            content,
        })))
    }
}
