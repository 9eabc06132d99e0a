//! Files that go on top of a commit, held as they were at one moment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use crate::sys::files::paths::clear_way_to;
use crate::sys::files::{self, names};
use crate::sys::git::{Oid, Repo, digest};

#[derive(Clone, Default)]
pub struct Overlay {
    dir: PathBuf,
    /// Each with a digest of its content; `None` removes the file.
    files: BTreeMap<String, Option<String>>,
    /// Where the submodules among the paths are.
    pub(super) submodules: BTreeMap<String, Oid>,
}

impl Overlay {
    /// Copies `paths` from `root` into `dir`.
    pub(super) fn hold(dir: PathBuf, root: &Path, paths: &[String]) -> Result<Self> {
        files::remove(&dir)?;
        let mut overlay = Self {
            dir,
            ..Self::default()
        };
        for path in paths {
            let (from, copy) = (
                root.join(names::path(path)),
                overlay.dir.join(names::path(path)),
            );
            if from.join(".git").exists() {
                overlay.submodules.extend(
                    Repo::discover(&from)
                        .and_then(|inner| inner.head())
                        .ok()
                        .map(|head| (path.clone(), head)),
                );
                continue;
            }
            // A file that goes away under caf's hands was simply not there.
            let copied = files::is_reachable(root, path)
                && files::copy(&from, &copy)
                    .map(|()| true)
                    .or_else(|error| if from.exists() { Err(error) } else { Ok(false) })?;
            overlay
                .files
                .insert(path.clone(), copied.then(|| digest_of(&copy)).transpose()?);
        }
        Ok(overlay)
    }

    /// Adds a file with this text.
    pub fn add(&mut self, path: &str, text: &str) -> Result<()> {
        files::write_atomically(&self.dir.join(names::path(path)), text.as_bytes())?;
        self.files.insert(path.into(), Some(digest(text)));
        Ok(())
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// The files that it adds, each with a digest of its content.
    pub(super) fn digests(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files
            .iter()
            .filter_map(|(path, content)| Some((path.as_str(), content.as_deref()?)))
    }

    pub(super) fn without(&self, is_left_out: impl Fn(&str) -> bool) -> Self {
        let mut rest = self.clone();
        rest.files
            .retain(|path, content| content.is_some() && !is_left_out(path));
        rest
    }

    /// Tells it from any other overlay, leaving out the paths that start with `except`.
    pub fn digest(&self, except: &str) -> String {
        let files: Vec<_> = self
            .files
            .iter()
            .filter(|(path, _)| !path.starts_with(except))
            .collect();
        digest(format!("{files:?}{:?}", self.submodules))
    }

    /// The plain files under `root` that have its content already, each with the time at which it was written.
    pub(super) fn already_on(&self, root: &Path) -> Vec<(PathBuf, SystemTime)> {
        let same = |path: &str| {
            let file = root.join(names::path(path));
            let found = file
                .symlink_metadata()
                .ok()
                .filter(|found| found.is_file() && files::is_reachable(root, path))?;
            files::same(&file, &self.dir.join(names::path(path)))
                .then_some((file, found.modified().ok()?))
        };
        self.paths().filter_map(same).collect()
    }

    pub(super) fn lay_on(&self, root: &Path) -> Result<()> {
        let (present, gone): (Vec<_>, Vec<_>) = self
            .files
            .iter()
            .partition(|(_, content)| content.is_some());
        gone.into_iter()
            .try_for_each(|(path, _)| files::remove_and_prune(root, path))?;
        present.into_iter().try_for_each(|(path, _)| {
            files::copy(
                &self.dir.join(names::path(path)),
                &clear_way_to(root, &names::path(path))?,
            )
        })
    }
}

/// It may be too large to hold in memory.
fn digest_of(file: &Path) -> Result<String> {
    if file.is_symlink() {
        return Ok(digest(files::content(file)?));
    }
    Ok(blake3::Hasher::new()
        .update_reader(std::fs::File::open(file)?)?
        .finalize()
        .to_string())
}
