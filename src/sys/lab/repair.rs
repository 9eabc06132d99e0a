//! Makes the folders of a lab what a snapshot says, writing only what differs.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result};
use rustix::fs::{Timespec, Timestamps, futimens};

use super::layout::{Layout, Place, stale_in_cache};
use super::snapshot::{Entry, File, Snapshot};
use super::store::Store;
use super::touched::Watcher;
use crate::sys::files::{self, names};
use crate::sys::tools::is_build_cache;

/// When a lab was last as it should be. No program can set the time of a file's last change, so one that is not
/// earlier shows a write.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Moment(i64, i64);

impl Moment {
    pub fn of(found: &Metadata) -> Self {
        Self(found.ctime(), found.ctime_nsec())
    }
}

/// Whether a file that was `expected` at `settled` still is.
pub fn is_intact(found: &Metadata, expected: &File, settled: Moment) -> bool {
    Moment::of(found) < settled
        && (found.mode(), found.size()) == (expected.mode, expected.size)
        && (found.mtime(), found.mtime_nsec()) == expected.modified
}

pub struct Repair<'a> {
    pub dir: &'a Path,
    pub store: &'a Store,
    pub layout: &'a Layout,
    /// What the lab held at `settled`.
    pub had: &'a Snapshot,
    pub wanted: &'a Snapshot,
    pub settled: Moment,
    pub watcher: &'a mut Option<Watcher>,
    pub findings: Findings,
}

#[derive(Default)]
pub struct Findings {
    /// The tracked files that were written or removed, from the work tree's root. They are for git to put back.
    pub touched: Vec<String>,
    /// A file was written that has a second name, perhaps in a folder that was not looked at.
    pub has_other_names: bool,
}

impl Repair<'_> {
    /// Unless it goes `deep`, it enters only the folders that it has to make.
    pub fn folder(&mut self, folder: &str, deep: bool) -> Result<()> {
        let path = self.dir.join(names::path(folder));
        let is_new =
            make_folder(&path).with_context(|| format!("cannot make {}", path.display()))?;
        self.reset_mode(folder, &path)?;
        if self
            .watcher
            .as_mut()
            .is_some_and(|watcher| watcher.add(&path, folder).is_err())
        {
            *self.watcher = None;
        }
        let mut present = BTreeSet::new();
        let mut caches = Vec::new();
        let mut has_changed = false;
        for entry in
            fs::read_dir(&path).with_context(|| format!("cannot read {}", path.display()))?
        {
            let entry = entry?;
            let name = names::text(entry.file_name().as_encoded_bytes());
            let found = entry.metadata()?;
            let place = self.layout.place(folder, &name);
            if place.is_none() && self.wanted.entry(folder, &name).is_none() {
                match found
                    .is_dir()
                    .then(|| stale_in_cache(&entry.path()))
                    .flatten()
                {
                    Some(stale) => caches.push((entry.path(), stale)),
                    None => files::remove(&entry.path())?,
                }
            } else if self.is_right(folder, &name, &found, &entry.path()) {
                if found.is_dir() && place != Some(Place::Untouched) && deep {
                    self.folder(&format!("{folder}/{name}"), true)?;
                }
                present.insert(name);
            } else if place == Some(Place::Untouched) {
                files::remove(&entry.path())?;
            } else {
                self.findings.has_other_names |= !found.is_dir() && found.nlink() > 1;
            }
        }

        let places = self.layout.folders.get(folder).into_iter().flatten();
        for (name, place) in places.filter(|(name, _)| !present.contains(*name)) {
            match place {
                Place::File => {
                    self.findings
                        .touched
                        .push(format!("{folder}/{name}")[self.layout.tree.len() + 1..].to_owned());
                    has_changed = true;
                }
                Place::Folder => self.folder(&format!("{folder}/{name}"), true)?,
                Place::Untouched => {}
            }
        }
        for (name, entry) in self.wanted.folders.get(folder).into_iter().flatten() {
            if !present.contains(name) && self.layout.place(folder, name).is_none() {
                let place = path.join(names::path(name));
                self.write(&place, entry, is_new)
                    .with_context(|| format!("cannot restore {}", place.display()))?;
                if matches!(entry, Entry::Folder { .. }) {
                    self.folder(&format!("{folder}/{name}"), true)?;
                }
                has_changed = true;
            }
        }
        for (cache, stale) in caches {
            // Bytecode goes by its source's size and time, which a restored file may share with the one before it.
            let stale = if has_changed && !is_build_cache(&cache) {
                vec![cache]
            } else {
                stale
            };
            stale.iter().try_for_each(|path| files::remove(path))?;
        }
        Ok(())
    }

    fn reset_mode(&self, folder: &str, path: &Path) -> Result<()> {
        let wanted = match folder
            .rsplit_once('/')
            .and_then(|(outer, name)| self.wanted.entry(outer, name))
        {
            Some(Entry::Folder { mode }) => (mode | 0o700) & 0o777,
            _ => 0o755,
        };
        if path.metadata()?.mode() & 0o777 != wanted {
            fs::set_permissions(path, Permissions::from_mode(wanted))?;
        }
        Ok(())
    }

    fn is_right(&self, folder: &str, name: &str, found: &Metadata, path: &Path) -> bool {
        match (
            self.layout.place(folder, name),
            self.wanted.entry(folder, name),
        ) {
            (Some(Place::File), _) => !found.is_dir() && Moment::of(found) < self.settled,
            (Some(Place::Untouched), _) => found.is_dir(),
            (Some(Place::Folder), _) | (None, Some(Entry::Folder { .. })) => {
                found.is_dir() && is_open(found)
            }
            (None, Some(Entry::Link { target })) => fs::read_link(path).is_ok_and(|now| {
                now.into_os_string().into_vec() == self.store.for_this_lab(target.clone())
            }),
            (None, wanted @ Some(Entry::File(file))) => {
                self.had.entry(folder, name) == wanted && is_intact(found, file, self.settled)
            }
            (None, None) => false,
        }
    }

    fn write(&self, place: &Path, entry: &Entry, is_free: bool) -> Result<()> {
        if let Entry::Folder { mode } = entry {
            make_folder(place)?;
            return Ok(fs::set_permissions(
                place,
                Permissions::from_mode(mode | 0o700),
            )?);
        }
        if !is_free {
            files::remove(place)?;
        }
        match entry {
            Entry::Link { target } => symlink(
                OsString::from_vec(self.store.for_this_lab(target.clone())),
                place,
            )?,
            Entry::File(File {
                mode,
                modified: (seconds, nanoseconds),
                content,
                ..
            }) => {
                let mut file = fs::File::create_new(place)?;
                self.store.copy_out(content, &mut file)?;
                file.set_permissions(Permissions::from_mode(*mode))?;
                let time = Timespec {
                    tv_sec: *seconds,
                    tv_nsec: *nanoseconds,
                };
                futimens(
                    &file,
                    &Timestamps {
                        last_access: time,
                        last_modification: time,
                    },
                )?;
            }
            Entry::Folder { .. } => {}
        }
        Ok(())
    }
}

fn is_open(folder: &Metadata) -> bool {
    folder.mode() & 0o700 == 0o700
}

/// One that caf can enter and write, in the place of whatever else is there. Returns whether it is new.
pub fn make_folder(path: &Path) -> Result<bool> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() && is_open(&found) => return Ok(false),
        Ok(found) if found.is_dir() => {
            fs::set_permissions(path, Permissions::from_mode(found.mode() | 0o700))?;
            return Ok(false);
        }
        _ => files::remove(path)?,
    }
    fs::create_dir_all(path)?;
    Ok(true)
}
