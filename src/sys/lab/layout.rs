//! The places in a lab that no snapshot decides on: the tracked files, and what stays from run to run.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::snapshot::HOME;
use crate::sys::tools::is_build_cache;
use crate::sys::tools::listed;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Tracked, or one of `sandbox.copy`.
    File,
    /// On the way to another place.
    Folder,
    /// Whatever is there stays.
    Untouched,
}

#[derive(Default)]
pub struct Layout {
    /// The work tree, from the lab's own folder.
    pub tree: String,
    /// By folder and name.
    pub folders: HashMap<String, BTreeMap<String, Place>>,
    pub len: usize,
}

impl Layout {
    pub fn new(tree: &str) -> Self {
        let mut layout = Self {
            tree: tree.to_owned(),
            ..Self::default()
        };
        for folder in listed(|tools| tools.kept_at_home) {
            layout.insert(&format!("{HOME}/{folder}"), Place::Untouched);
        }
        layout
    }

    /// `path` counts from the work tree.
    pub fn add(&mut self, path: &str, place: Place) {
        self.insert(&format!("{}/{path}", self.tree), place);
    }

    fn insert(&mut self, path: &str, place: Place) {
        let Some((folder, name)) = path.rsplit_once('/').filter(|_| path != self.tree) else {
            return;
        };
        if !self.folders.contains_key(folder) {
            self.insert(folder, Place::Folder);
        }
        self.folders
            .entry(folder.to_owned())
            .or_default()
            .insert(name.to_owned(), place);
        self.len += 1;
    }

    pub fn place(&self, folder: &str, name: &str) -> Option<Place> {
        self.folders.get(folder)?.get(name).copied()
    }

    pub fn roots(&self) -> [&str; 2] {
        [&self.tree, HOME]
    }
}

/// If `folder` holds builds that their compiler checks before it uses them: what must go from it all the same.
pub fn stale_in_cache(folder: &Path) -> Option<Vec<PathBuf>> {
    if is_build_cache(folder) {
        return Some(
            crate::toolings()
                .flat_map(|tooling| tooling.strays_in(folder))
                .collect(),
        );
    }
    crate::toolings().find_map(|tooling| tooling.outdated_in(folder))
}
