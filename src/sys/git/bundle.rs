//! Git bundles, which carry a ticket's commits from a job that may not push to one that may.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use git2::Oid;

use super::{Repo, lfs};
use crate::sys::files;

/// Replaces `file` with the commits of the ticket's branch that the remote lacks.
pub fn write(repo: &Repo, file: &Path, branch: &str, base: &str) -> Result<()> {
    let pushed: Vec<_> = [
        repo.branches.remote_tip(branch),
        repo.branches.remote_tip(base),
    ]
    .into_iter()
    .flatten()
    .collect();
    let is_new = |tip: &Oid| {
        !pushed
            .iter()
            .any(|pushed| repo.commits.contains(*pushed, *tip))
    };
    let Some(tip) = repo.branches.local_tip(branch).filter(is_new) else {
        return files::remove(file);
    };
    let unfinished = file.with_added_extension("new");
    let create = repo
        .store
        .command("bundle")
        .args(["create", "--quiet"])
        .args([&unfinished])
        .args(lfs::pack(repo, tip)?);
    create
        .args([format!("refs/heads/{branch}")])
        .args(pushed.iter().map(|tip| format!("^{tip}")))
        .run()?;
    std::fs::rename(&unfinished, file).with_context(|| format!("cannot write {}", file.display()))
}

/// Stores the bundle's objects, and returns its tip of the ticket's branch. No ref or file changes.
pub fn read(repo: &Repo, file: &Path, branch: &str) -> Result<Oid> {
    let heads = repo
        .store
        .command("bundle")
        .args(["unbundle"])
        .args([file])
        .run()?;
    let tip_of = |name: &str| {
        heads
            .lines()
            .find_map(|line| line.strip_suffix(name)?.strip_suffix(' '))
    };
    if let Some(parcel) = tip_of(lfs::PARCEL) {
        lfs::unpack(repo, repo.commits.find(parcel)?)?;
    }
    match tip_of(&format!("refs/heads/{branch}")) {
        Some(tip) => repo.commits.find(tip),
        None => bail!("the bundle does not hold {branch}"),
    }
}

/// The paths written by commits that `tip` has and no `trusted` commit has.
/// What a merge merely takes over from new, trusted history is no write of its own; what it drops is one.
pub fn written_since(repo: &Repo, tip: Oid, trusted: &[Oid]) -> Result<BTreeSet<String>> {
    let mut walk = repo.store.history().revwalk()?;
    walk.push(tip)?;
    trusted.iter().try_for_each(|commit| walk.hide(*commit))?;
    let mut written = BTreeSet::new();
    for commit in walk {
        let commit = commit?;
        let parents: Vec<_> = repo
            .store
            .history()
            .find_commit(commit)?
            .parent_ids()
            .collect();
        let Some((&first, others)) = parents.split_first() else {
            bail!("{commit} starts a history of its own")
        };
        let is_news = |other: &&Oid| {
            !repo.commits.contains(first, **other)
                && trusted
                    .iter()
                    .any(|tip| repo.commits.contains(*tip, **other))
        };
        let merged: Vec<_> = others.iter().filter(is_news).collect();
        // Where both sides changed a file, it is neither's.
        let joined = |other: &&Oid| repo.commits.merge_trees(first, **other).ok()?.tree;
        let sources: Vec<_> = merged
            .iter()
            .map(|other| **other)
            .chain(merged.iter().filter_map(joined))
            .collect();
        let is_as_in = |source: Oid, path: &str| {
            repo.trees.id_at(source, path) == repo.trees.id_at(commit, path)
        };
        let is_merged = |path: &str| sources.iter().any(|source| is_as_in(*source, path));
        written.extend(
            repo.trees
                .changed_paths(first, commit)?
                .into_iter()
                .filter(|path| !is_merged(path)),
        );
        for &other in others {
            let brought = repo
                .trees
                .changed_paths(repo.store.history().merge_base(first, other)?, other)?
                .into_iter();
            written.extend(brought.filter(|path| !is_as_in(other, path) && !is_merged(path)));
        }
    }
    Ok(written)
}
