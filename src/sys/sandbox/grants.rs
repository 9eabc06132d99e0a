//! Which paths a child may read or write. A path stands for all that is beneath it, and the longest one decides.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::sys::files::paths::resolve;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Right {
    Hidden,
    Read,
    Write,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Grants {
    /// No key has a link in it.
    pub rights: BTreeMap<PathBuf, Right>,
    /// The links on the way to what is granted, each with its target.
    pub links: BTreeMap<PathBuf, PathBuf>,
}

impl Grants {
    /// Replaces whatever was said of this very path. One that does not exist is passed over.
    pub fn set(&mut self, path: &Path, right: Right) {
        let resolved = resolve(path);
        // Each run has its own.
        let is_in_proc = resolved.path.starts_with("/proc");
        if resolved.path.exists() && resolved.path.to_str().is_some() && !is_in_proc {
            if right != Right::Hidden {
                self.links.extend(resolved.links);
            }
            self.rights.insert(resolved.path, right);
        }
    }

    /// Opens `path` to reading, unless it is open already or is hidden by its own name.
    pub fn add_readable(&mut self, path: &Path) {
        let resolved = resolve(path);
        if self.right_to(&resolved.path) > Right::Hidden {
            self.links.extend(resolved.links);
        } else if !self.rights.contains_key(&resolved.path) {
            self.set(path, Right::Read);
        }
    }

    /// Hides `path` with all that was granted inside it.
    pub fn hide_all(&mut self, path: &Path) {
        let real = resolve(path).path;
        self.rights.retain(|granted, _| !granted.starts_with(&real));
        self.set(&real, Right::Hidden);
    }

    pub fn right_to(&self, path: &Path) -> Right {
        path.ancestors()
            .find_map(|part| self.rights.get(part).copied())
            .unwrap_or(Right::Hidden)
    }

    /// Whether a child can tell that `path` exists: it is granted, or on the way to something that is.
    pub fn shows(&self, path: &Path) -> bool {
        self.right_to(path) > Right::Hidden
            || inside(&self.rights, path).any(|(_, right)| *right > Right::Hidden)
            || inside(&self.links, path).next().is_some()
    }

    /// The paths at which the right changes, outermost first.
    pub fn steps(&self) -> impl Iterator<Item = (&Path, Right)> {
        let all = self
            .rights
            .iter()
            .map(|(path, right)| (path.as_path(), *right));
        all.filter(|(path, right)| {
            path.parent()
                .map_or(Right::Hidden, |parent| self.right_to(parent))
                != *right
        })
    }
}

/// The entries for `folder` and all that is beneath it.
pub fn inside<'m, T>(
    map: &'m BTreeMap<PathBuf, T>,
    folder: &'m Path,
) -> impl Iterator<Item = (&'m PathBuf, &'m T)> {
    let from = map.range::<Path, _>((
        std::ops::Bound::Included(folder),
        std::ops::Bound::Unbounded,
    ));
    from.take_while(move |(path, _)| path.starts_with(folder))
}

#[cfg(test)]
pub mod tests {
    use super::Right::*;
    use super::*;

    pub fn grants(rights: &[(&str, Right)]) -> Grants {
        Grants {
            rights: rights
                .iter()
                .map(|(path, right)| (path.into(), *right))
                .collect(),
            ..Grants::default()
        }
    }

    #[test]
    fn the_longest_path_decides_and_the_way_to_a_grant_shows() {
        let grants = grants(&[
            ("/opt", Read),
            ("/opt/me", Hidden),
            ("/opt/me/labs/1", Write),
            ("/opt/bin", Read),
        ]);
        for (path, right, shows) in [
            ("/opt/tool", Read, true),
            ("/opt/me", Hidden, true),
            ("/opt/me/labs", Hidden, true),
            ("/opt/me/labs/1/file", Write, true),
            ("/opt/me/labs/10", Hidden, false),
            ("/opt/me/.ssh", Hidden, false),
            ("/optional", Hidden, false),
        ] {
            assert_eq!(
                (grants.right_to(path.as_ref()), grants.shows(path.as_ref())),
                (right, shows),
                "{path}"
            );
        }
        assert_eq!(
            grants.steps().map(|(_, right)| right).collect::<Vec<_>>(),
            [Read, Hidden, Write]
        );
    }
}
