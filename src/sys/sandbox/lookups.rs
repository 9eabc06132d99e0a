//! The paths that a watched run asked the system for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::sys::files::paths::{Resolved, resolve};

/// A run that asks for more is taken to have read everything.
const MOST: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Access {
    /// Whether it is there, and what it is.
    Look,
    /// A file's content, or the names in a folder.
    Read,
    /// Making it, where it is not there yet.
    Create,
    Write,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lookup {
    pub path: PathBuf,
    pub access: Access,
}

/// For caf, these would lead to its own files.
const OF_ASKER: [&str; 5] = [
    "/proc",
    "/dev/fd",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
];

#[derive(Default)]
pub struct Lookups {
    /// As they were asked for.
    asked: HashSet<Lookup>,
    pub is_incomplete: bool,
}

impl Lookups {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub fn add(&mut self, path: PathBuf, access: Access) {
        if self.asked.len() < MOST {
            self.asked.insert(Lookup { path, access });
        } else {
            self.is_incomplete = true;
        }
    }

    /// With links followed, each of which counts as read. A path in `alias.0` stands for the same in `alias.1`.
    pub fn resolved(&self, alias: Option<(&Path, &Path)>) -> BTreeSet<Lookup> {
        let mut folders = HashMap::<PathBuf, Resolved>::new();
        let mut all = BTreeSet::new();
        for Lookup { path, access } in self
            .asked
            .iter()
            .filter(|lookup| !OF_ASKER.iter().any(|own| lookup.path.starts_with(own)))
        {
            let aliased = alias.and_then(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)));
            let path = aliased.as_ref().unwrap_or(path);
            let mut real = match (path.parent(), path.file_name()) {
                (Some(folder), Some(name)) => folders
                    .entry(folder.to_owned())
                    .or_insert_with(|| resolve(folder))
                    .path
                    .join(name),
                _ => resolve(path).path,
            };
            if *access <= Access::Read && real.is_symlink() {
                real = folders
                    .entry(real.clone())
                    .or_insert_with(|| resolve(&real))
                    .path
                    .clone();
            }
            all.insert(Lookup {
                path: real,
                access: *access,
            });
        }
        let links = folders.into_values().flat_map(|folder| folder.links);
        all.extend(links.map(|(path, _)| Lookup {
            path,
            access: Access::Read,
        }));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_childs_own_descriptors_are_not_cafs() {
        let mut lookups = Lookups::default();
        for path in ["/dev/fd/1", "/dev/stdout", "/proc/self/fd/2"] {
            lookups.add(path.into(), Access::Read);
        }
        assert!(lookups.resolved(None).is_empty());
    }
}
