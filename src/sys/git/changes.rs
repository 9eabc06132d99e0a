//! The files that a change touches, and the secrets that they gain.

use std::path::Path;

use anyhow::{Context, Result};
use git2::{Delta, DiffFile, DiffFindOptions, DiffOptions, Oid};

use super::Repo;
use crate::sys::files::{self, names};
use crate::sys::process::adds_secret;

pub struct ChangedPath {
    pub old_path: String,
    pub path: String,
    pub deleted: bool,
}

/// From `base` to `commit`, or with none to the work tree. Tells a move from a deletion and an addition.
pub fn changes_and_moves(repo: &Repo, base: Oid, commit: Option<Oid>) -> Result<Vec<ChangedPath>> {
    let tip = commit.map_or_else(|| repo.head(), Ok)?;
    repo.trees.fetch_changed_blobs(Some(base), tip)?;
    let mut paths = repo.trees.changed_paths(base, tip)?;
    if commit.is_none() {
        let scan = repo.work_tree.scan(false)?;
        paths.extend(scan.changed.into_iter().chain(scan.untracked));
    }
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let (old, mut options) = (repo.trees.tree(base)?, DiffOptions::new());
    options.disable_pathspec_match(true);
    paths
        .iter()
        .for_each(|path| _ = options.pathspec(names::bytes(path)));
    let mut diff = match commit {
        Some(commit) => repo.store.git.diff_tree_to_tree(
            Some(&old),
            Some(&repo.trees.tree(commit)?),
            Some(&mut options),
        )?,
        None => {
            options.include_untracked(true).recurse_untracked_dirs(true);
            options
                .include_ignored(true)
                .recurse_ignored_dirs(true)
                .ignore_submodules(true);
            repo.store
                .git
                .diff_tree_to_workdir(Some(&old), Some(&mut options))?
        }
    };
    diff.find_similar(Some(
        DiffFindOptions::new().renames(true).for_untracked(true),
    ))?;

    let path_of = |file: DiffFile| names::text(file.path_bytes().unwrap_or_default());
    let changed = |delta: git2::DiffDelta| ChangedPath {
        old_path: path_of(delta.old_file()),
        path: path_of(delta.new_file()),
        deleted: delta.status() == Delta::Deleted,
    };
    Ok(diff.deltas().map(changed).collect())
}

/// Whether `path` under `root` holds a secret, in its name or its content, that it does not in `commit`.
pub fn gains_secret(repo: &Repo, commit: Oid, root: &Path, path: &str) -> Result<bool> {
    if !files::is_reachable(root, path) {
        return Ok(false);
    }
    let content = files::content(&root.join(names::path(path)))
        .with_context(|| format!("cannot read {path}"))?;
    let named = |content: &[u8]| [path.as_bytes(), b"\n", content].concat();
    let earlier = repo
        .trees
        .id_at(commit, path)
        .and_then(|id| repo.store.git.find_blob(id).ok());
    Ok(adds_secret(
        &earlier
            .map(|blob| named(blob.content()))
            .unwrap_or_default(),
        &named(&content),
    ))
}
