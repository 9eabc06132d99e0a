//! What a lab holds beside its tracked files: everything that `install` and `setup` made, at one moment.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::sys::tools::listed;

/// The lab's home folder. Like every path here, it counts from the lab's own folder.
pub const HOME: &str = "home";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// By folder and name. A folder with nothing in it may be left out.
    pub(super) folders: BTreeMap<String, BTreeMap<String, Entry>>,
    /// The tracked files that they made executable, as npm does with a package's `bin`.
    pub(super) executable: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Folder { mode: u32 },
    Link { target: Vec<u8> },
    File(File),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub mode: u32,
    pub size: u64,
    /// Seconds and nanoseconds. Build tools go by it, so it is restored.
    pub modified: (i64, i64),
    pub content: Content,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub digest: [u8; 32],
    /// It holds the lab's path, as the scripts of a virtual environment do.
    pub names_lab: bool,
}

impl Snapshot {
    pub(super) fn entry(&self, folder: &str, name: &str) -> Option<&Entry> {
        self.folders.get(folder)?.get(name)
    }

    pub(super) fn has(&self, path: &str) -> bool {
        path.rsplit_once('/')
            .is_some_and(|(folder, name)| self.entry(folder, name).is_some())
    }

    pub(super) fn len(&self) -> usize {
        self.folders.values().map(BTreeMap::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0 && self.executable.is_empty()
    }

    /// Takes `path` from `other`, with all that is in it, except the folders that have one of the `left_out` names.
    pub(super) fn take_from(&mut self, other: &Self, path: &str, left_out: &[&str]) {
        let Some((folder, name)) = path.rsplit_once('/').filter(|_| other.has(path)) else {
            return;
        };
        self.add_way_to(other, folder);
        let mut pending = vec![(folder.to_owned(), name.to_owned())];
        while let Some((folder, name)) = pending.pop() {
            let Some(entry) = other.entry(&folder, &name) else {
                continue;
            };
            let path = format!("{folder}/{name}");
            let inside = other
                .folders
                .get(&path)
                .into_iter()
                .flat_map(BTreeMap::keys);
            let is_near_top = path.matches('/').count() < DEEPEST_LEFT_OUT;
            let wanted = inside.filter(|name| !(is_near_top && left_out.contains(&name.as_str())));
            pending.extend(wanted.map(|name| (path.clone(), name.clone())));
            self.folders
                .entry(folder)
                .or_default()
                .entry(name)
                .or_insert_with(|| entry.clone());
        }
    }

    fn add_way_to(&mut self, other: &Self, path: &str) {
        let Some((folder, name)) = path.rsplit_once('/') else {
            return;
        };
        if let Some(entry) = other.entry(folder, name) {
            self.folders
                .entry(folder.to_owned())
                .or_default()
                .insert(name.to_owned(), entry.clone());
        }
        self.add_way_to(other, folder);
    }

    /// The same with what an `earlier` install has downloaded, so that the next need not download it again.
    pub fn with_downloads_of(&self, earlier: &Self) -> Self {
        let mut both = self.clone();
        let left_out = Vec::from_iter(listed(|tools| tools.built_locally));
        for folder in listed(|tools| tools.downloads) {
            both.take_from(earlier, &format!("{HOME}/{folder}"), &left_out);
        }
        both
    }
}

/// Below this lie the packages' own files, which may have any name.
const DEEPEST_LEFT_OUT: usize = 4;

#[cfg(test)]
mod tests {
    use super::*;

    fn snapshot(paths: &[&str]) -> Snapshot {
        let mut snapshot = Snapshot::default();
        for path in paths {
            for (end, _) in format!("{path}/").match_indices('/').skip(1) {
                let (folder, name) = path[..end].rsplit_once('/').unwrap();
                snapshot
                    .folders
                    .entry(folder.into())
                    .or_default()
                    .insert(name.into(), Entry::Folder { mode: 0o755 });
            }
        }
        snapshot
    }

    #[test]
    fn only_downloads_are_handed_to_the_next_install() {
        let handed = [
            "home/.npm/_cacache/a",
            "home/.cache/uv/sdists-v9/pypi/a",
            "home/.cache/uv/archive-v0/a/path/b",
        ];
        let own = [
            "home/.npm/_logs/a",
            "home/.cache/uv/sdists-v9/editable/a",
            "home/.local/bin/a",
            "trees/shop/.venv",
        ];
        let next = Snapshot::default().with_downloads_of(&snapshot(&[&handed[..], &own].concat()));
        assert!(
            handed
                .iter()
                .chain(&["home/.cache"])
                .all(|path| next.has(path))
        );
        assert!(!own.iter().any(|path| next.has(path)));
    }
}
