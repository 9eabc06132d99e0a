//! The files that a change touches, and the secrets that they gain.

use std::fs;

use anyhow::{Context, Result};
use git2::{Delta, DiffFile, DiffFindOptions, DiffOptions, Oid};

use super::{Repo, files, names};
use crate::process::adds_secret;

pub struct ChangedPath {
    pub old_path: String,
    pub path: String,
    pub deleted: bool,
}

impl Repo {
    /// From `base` to `commit`, or with none to the work tree. Tells a move from a deletion and an addition.
    pub fn changes_and_moves(&self, base: Oid, commit: Option<Oid>) -> Result<Vec<ChangedPath>> {
        let tip = commit.map_or_else(|| self.head(), Ok)?;
        self.fetch_changed_blobs(base, tip)?;
        let mut paths = self.changed_paths(base, tip)?;
        if commit.is_none() {
            let scan = self.scan(false)?;
            paths.extend(scan.changed.into_iter().chain(scan.untracked));
        }
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let (old, mut options) = (self.tree(base)?, DiffOptions::new());
        options.disable_pathspec_match(true);
        paths.iter().for_each(|path| _ = options.pathspec(names::bytes(path)));
        let mut diff = match commit {
            Some(commit) => self.git.diff_tree_to_tree(Some(&old), Some(&self.tree(commit)?), Some(&mut options))?,
            None => {
                options.include_untracked(true).recurse_untracked_dirs(true);
                options.include_ignored(true).recurse_ignored_dirs(true).ignore_submodules(true);
                self.git.diff_tree_to_workdir(Some(&old), Some(&mut options))?
            }
        };
        diff.find_similar(Some(DiffFindOptions::new().renames(true).for_untracked(true)))?;

        let path_of = |file: DiffFile| names::text(file.path_bytes().unwrap_or_default());
        let changed = |delta: git2::DiffDelta| ChangedPath {
            old_path: path_of(delta.old_file()),
            path: path_of(delta.new_file()),
            deleted: delta.status() == Delta::Deleted,
        };
        Ok(diff.deltas().map(changed).collect())
    }

    /// Whether the work tree's `path` holds a secret, in its name or its content, that it does not in `commit`.
    pub fn gains_secret(&self, commit: Oid, path: &str) -> Result<bool> {
        if !files::is_reachable(&self.root, path) {
            return Ok(false);
        }
        let file = self.file(path);
        let content = fs::read_link(&file).map(|target| target.into_os_string().into_encoded_bytes());
        let content = content.or_else(|_| fs::read(&file)).with_context(|| format!("cannot read {path}"))?;
        let named = |content: &[u8]| [path.as_bytes(), b"\n", content].concat();
        let earlier = self.id_at(commit, path).and_then(|id| self.git.find_blob(id).ok());
        Ok(adds_secret(&earlier.map(|blob| named(blob.content())).unwrap_or_default(), &named(&content)))
    }
}
