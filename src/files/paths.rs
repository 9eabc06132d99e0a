//! Paths, without the file system.

use std::path::{Component, Path, PathBuf};

/// Without `..`, whether or not it exists.
pub fn normalised(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |so_far, part| match part {
        Component::ParentDir => so_far.parent().unwrap_or(&so_far).to_owned(),
        _ => so_far.join(part),
    })
}
