//! The dependencies that a change adds to its manifests.

use std::collections::BTreeSet;

use crate::change::ChangedFile;
use crate::ecosystems::ECOSYSTEMS;
use crate::warning::{Warning, WarningKind};

pub fn warning(files: &[ChangedFile]) -> Option<Warning> {
    // What moves from one manifest to another is not new.
    let known: BTreeSet<_> = files.iter().flat_map(|file| names(&file.old_path, &file.before)).collect();
    let by_manifest = files.iter().filter_map(|file| {
        let added: Vec<_> = names(&file.path, &file.after).difference(&known).map(|name| format!("`{name}`")).collect();
        (!added.is_empty()).then(|| format!("{} in {}", added.join(", "), file.path))
    });
    let listed = by_manifest.collect::<Vec<_>>().join("; ");
    (!listed.is_empty())
        .then(|| Warning::new(WarningKind::DependenciesAdded, format!("The change adds dependencies: {listed}.")))
}

fn names(path: &str, text: &str) -> BTreeSet<String> {
    ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.dependencies(path, text)).collect()
}
