//! The dependencies that a change adds to its manifests.

use std::collections::BTreeSet;

use crate::judge::change::ChangedFile;
use crate::judge::languages::LANGUAGES;
use crate::judge::warning::{Warning, WarningKind};

pub fn warning(files: &[ChangedFile]) -> Option<Warning> {
    // What moves from one manifest to another is not new.
    let mut known = BTreeSet::new();
    for file in files {
        known.extend(names(&file.old_path, &file.before));
    }
    // It is a program, so any of its words may be a dependency.
    for file in files
        .iter()
        .filter(|file| file.old_path.ends_with("setup.py"))
    {
        known.extend(
            regex!(r"[\w.-]+")
                .find_iter(&file.before)
                .map(|word| word.as_str().to_lowercase()),
        );
    }
    let added = |file: &ChangedFile| {
        Vec::from_iter(names(&file.path, &file.after).difference(&known).cloned())
    };
    let manifests: Vec<_> = files
        .iter()
        .map(|file| (file, added(file)))
        .filter(|(_, names)| !names.is_empty())
        .collect();
    let (first, its_names) = manifests.first()?;
    let line = first
        .after
        .lines()
        .position(|line| line.contains(&its_names[0]))
        .unwrap_or(0)
        + 1;
    let listed: Vec<_> = manifests
        .iter()
        .map(|(file, names)| format!("`{}` in {}", names.join("`, `"), file.path))
        .collect();
    let message = format!("The change adds dependencies: {}.", listed.join("; "));
    Some(Warning::new(WarningKind::DependenciesAdded, message).at(&first.path, line))
}

fn names(path: &str, text: &str) -> BTreeSet<String> {
    LANGUAGES
        .iter()
        .flat_map(|language| language.dependencies(path, text))
        .map(|(name, _)| name)
        .collect()
}
