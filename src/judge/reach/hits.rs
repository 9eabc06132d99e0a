//! What the probes have noted in a run: a file for each that was hit, with a line for each test that hit it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::judge::languages::read_report;

/// By probe.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Hits(pub BTreeMap<usize, BTreeSet<Reacher>>);

/// The test that was running, as far as a probe could tell. What it could not tell is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reacher {
    /// From the repository's root, or from its runner's folder.
    pub file: String,
    pub name: String,
}

impl Hits {
    pub fn read(folder: &Path, root: &Path) -> Self {
        let root = format!("{}/", root.display());
        let mut hits = Self::default();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let Some(probe) = entry
                .file_name()
                .to_str()
                .and_then(|name| name.parse().ok())
            else {
                continue;
            };
            let notes = read_report(&entry.path());
            let tests = notes.lines().filter_map(|line| line.split_once('\t'));
            let mut reachers = BTreeSet::from_iter(tests.map(|(file, name)| Reacher {
                file: file.strip_prefix(&root).unwrap_or(file).into(),
                name: name.into(),
            }));
            if reachers.is_empty() {
                reachers.insert(Reacher::default());
            }
            hits.0.insert(probe, reachers);
        }
        hits
    }

    pub fn add(&mut self, other: &Self) {
        for (probe, reachers) in &other.0 {
            self.0
                .entry(*probe)
                .or_default()
                .extend(reachers.iter().cloned());
        }
    }

    pub fn has(&self, probe: usize) -> bool {
        self.0.contains_key(&probe)
    }

    pub fn of(&self, probe: usize) -> impl Iterator<Item = &Reacher> {
        self.0.get(&probe).into_iter().flatten()
    }
}

impl Reacher {
    pub fn may_be_in(&self, path: &str) -> bool {
        self.file.is_empty() || Path::new(path).ends_with(&self.file)
    }

    /// `name` is as the test's file spells it, perhaps after its groups.
    pub fn may_be_named(&self, name: &str) -> bool {
        let own = name.rsplit(" > ").next().unwrap_or(name);
        // With no file, the name may be that of any thread or helper.
        self.name.is_empty()
            || self.file.is_empty()
            || self.name.ends_with(own)
            || own.contains(['%', '$', '`', '\\', '[', '+'])
    }
}
