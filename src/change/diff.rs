//! The paths in which the work tree differs from a change's base, and those of them that git does not hold.

use std::path::Path;

use anyhow::Result;

use super::files::{Change, text};
use super::paths::{belongs_to_caf, is_derived, is_installed, is_test_material, may_be_input};
use crate::ecosystems::may_hold_inline_tests;
use crate::git::{Oid, Repo};
use crate::syntax::inline_tests;

pub struct Diff<'a> {
    repo: &'a Repo,
    pub head: Oid,
    /// The merge base, or why there is nothing to compare with.
    pub base: Result<Oid, &'static str>,
    /// Every path that differs from the base.
    pub paths: Vec<String>,
    /// The paths of the change that `head` does not hold.
    pub uncommitted: Vec<String>,
    /// Tracked files that differ from `head`.
    pub edited: Vec<String>,
    /// Only those that a test could read.
    pub untracked: Vec<String>,
    /// Also installed dependencies that git does not ignore. A folder is one entry that ends in `/`.
    pub ignored: Vec<String>,
}

impl<'a> Diff<'a> {
    pub fn of(repo: &'a Repo, change: Change) -> Result<Self> {
        let head = change.head.map_or_else(|| repo.head(), Ok)?;
        let found = repo.work_tree.scan_opening(|folder| !is_derived(folder))?;
        let (mut edited, mut untracked, mut ignored) = (found.changed, found.untracked, found.ignored);
        edited.retain(|path| !belongs_to_caf(path));
        ignored.extend(untracked.extract_if(.., |path| is_installed(path)));
        untracked.retain(|path| may_be_input(path) && !path.ends_with('/'));

        let new = untracked.iter().filter(|_| change.head.is_none());
        let uncommitted: Vec<_> = edited.iter().chain(new).cloned().collect();
        let mut paths = change.base.map_or(Ok(Vec::new()), |base| repo.trees.changed_paths(base, head))?;
        paths.retain(|path| !belongs_to_caf(path));
        paths.extend(uncommitted.iter().cloned());
        paths.sort();
        paths.dedup();
        let base = match change.base {
            None => Err("there is no base branch to compare with"),
            Some(_) if paths.is_empty() => Err("the code does not differ from the base"),
            Some(base) => Ok(base),
        };
        Ok(Self { repo, head, base, paths, uncommitted, edited, untracked, ignored })
    }

    /// Whether the work tree has this file or folder and the base does not.
    pub fn adds(&self, path: &str) -> bool {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        self.paths.iter().any(|changed| Path::new(changed).starts_with(path))
            && !path.is_empty()
            && self.base.is_ok_and(|base| self.repo.trees.id_at(base, path).is_none())
    }

    /// Whether this is a Rust file whose own tests differ from the base's.
    pub fn alters_inline_tests(&self, path: &str) -> bool {
        let tests = |commit| inline_tests(&text(self.repo, commit, path));
        may_hold_inline_tests(path)
            && !is_test_material(path)
            && tests(None).is_some_and(|now| Some(now) != self.base.ok().and_then(|base| tests(Some(base))))
    }
}
