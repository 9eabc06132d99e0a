//! Paths, and the links in them.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::operations::remove;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// As the path of an address spells it.
pub fn in_url(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    utf8_percent_encode(path, ESCAPED).to_string()
}

/// Without `..`, whether or not it exists.
pub fn normalised(path: &Path) -> PathBuf {
    path.components()
        .fold(PathBuf::new(), |so_far, part| match part {
            Component::ParentDir => so_far.parent().unwrap_or(&so_far).to_owned(),
            _ => so_far.join(part),
        })
}

#[derive(Default)]
pub struct Resolved {
    pub path: PathBuf,
    /// Each link that was followed, with its target as it is written.
    pub links: Vec<(PathBuf, PathBuf)>,
}

/// Follows the links of an absolute path, as far as it exists.
pub fn resolve(path: &Path) -> Resolved {
    let mut resolved = Resolved::default();
    resolved.follow(path);
    resolved
}

impl Resolved {
    fn follow(&mut self, path: &Path) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = self.path.pop(),
                _ => self.path.push(part),
            }
            if let (Component::Normal(_), true) = (part, self.links.len() < MOST_LINKS)
                && let Ok(target) = fs::read_link(&self.path)
            {
                self.links.push((self.path.clone(), target.clone()));
                self.path.pop();
                self.follow(&target);
            }
        }
    }
}

/// Where `path` is under `root`, with any link or file that a child put on the way there removed.
pub fn clear_way_to(root: &Path, path: &Path) -> Result<PathBuf> {
    let mut reached = root.to_owned();
    for part in path {
        if reached
            .symlink_metadata()
            .is_ok_and(|found| !found.is_dir())
        {
            remove(&reached)?;
        }
        reached.push(part);
    }
    Ok(reached)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `folder` itself, and then what lies directly in it.
pub fn with_entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    [folder.to_owned()]
        .into_iter()
        .chain(entries.map(|entry| entry.path()))
}
