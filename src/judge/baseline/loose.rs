//! Kinds of files that git does not track, by their paths.

use crate::ecosystems::{listed, of_file};

pub fn is_cafs(path: &str) -> bool {
    path.starts_with(".caf/") || path == "caf.yaml"
}

/// Dependencies that a package manager put there.
pub fn is_installed(path: &str) -> bool {
    listed(|facts| facts.installed).any(|pattern| fits(path, pattern))
}

/// Installed, built or cached, so that a checkout must make its own.
pub fn is_derived(path: &str) -> bool {
    is_installed(path)
        || listed(|facts| facts.derived).any(|pattern| fits(path, pattern))
        || regex!(r"(^|/)(dist|build|coverage|\.\w*cache)/").is_match(path)
}

fn fits(path: &str, pattern: &str) -> bool {
    path.split_inclusive('/').any(|part| pattern.strip_prefix('*').map_or(part == pattern, |end| part.ends_with(end)))
}

/// A note, a log, or what an editor leaves.
pub fn is_stray(path: &str) -> bool {
    regex!(
        r"(?ix) \.(log|swp|bak|orig|rej|tmp)$ | ~$ | (^|/)\.(idea|vscode)/
        | (^|/)(\.DS_Store|nohup\.out|(notes?|todo|ticket)(\.md|\.txt)?)$"
    )
    .is_match(path)
}

pub fn is_source(path: &str) -> bool {
    of_file(path).is_some() || regex!(r"\.(sh|rb|java|kt|c|cc|cpp|h|cs|php|swift)$").is_match(path)
}
