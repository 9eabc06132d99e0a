//! Git's own settings, hooks and refs. A sandbox cannot close them to a child, since they lie inside the work tree,
//! so they are compared afterwards and put back, before caf runs git again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::authorship::{agent_moved, changed_after};
use super::logs::saved::new_copy;
use super::notes::snapshot_file;
use crate::config::{BRANCH_PREFIX, STATE_FILE, TASKS_DIR};
use crate::files;
use crate::git::Repo;

/// What decides which programs git runs, and which history and files it sees.
const SHARED: [&str; 6] =
    ["config", "hooks", "info/attributes", "info/exclude", "info/grafts", "objects/info/alternates"];
const OF_WORK_TREE: [&str; 3] = ["config.worktree", "commondir", "info/sparse-checkout"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct GitSnapshot {
    /// Each file, with the number of its copy.
    files: BTreeMap<PathBuf, usize>,
    refs: BTreeMap<String, String>,
    /// Whether the child can reach what all work trees share.
    shared: bool,
}

/// What was put back, and the folder that keeps the child's version.
pub struct GitUndone {
    pub names: Vec<String>,
    pub saved: PathBuf,
}

impl GitSnapshot {
    pub fn copies(&self, repo: &Repo) -> impl Iterator<Item = PathBuf> {
        self.files.values().map(|number| git_copy(repo, *number))
    }
}

fn git_files(repo: &Repo, shared: bool) -> Vec<PathBuf> {
    let mut roots: Vec<_> = OF_WORK_TREE.iter().map(|name| repo.store.git.path().join(name)).collect();
    roots.extend(SHARED.iter().map(|name| repo.store.git.commondir().join(name)));
    roots.retain(|_| shared);
    // In a linked work tree this is a file that says where git's folder is.
    roots.extend(repo.store.git.is_worktree().then(|| repo.root().join(".git")));
    let inside = |root: PathBuf| match fs::read_dir(&root) {
        Ok(entries) if !root.is_symlink() => entries.flatten().map(|entry| entry.path()).collect(),
        _ => vec![root],
    };
    let is_live =
        |path: &PathBuf| path.extension().is_none_or(|end| end != "sample") && files::FileStamp::of(path).is_some();
    roots.into_iter().flat_map(inside).filter(is_live).collect()
}

fn guarded_refs(repo: &Repo) -> Result<BTreeMap<String, String>> {
    let named = |found: git2::Reference| {
        Some((String::from_utf8(found.name_bytes().to_vec()).ok()?, found.target()?.to_string()))
    };
    let is_guarded = |name: &str| {
        ["refs/heads/", "refs/remotes/", "refs/replace/", "refs/tags/"].iter().any(|kind| name.starts_with(kind))
    };
    Ok(repo.store.git.references()?.flatten().filter_map(named).filter(|(name, _)| is_guarded(name)).collect())
}

/// If children are `sandboxed`, any change to git's files outside the work tree is the user's.
pub fn snapshot_git(repo: &Repo, sandboxed: bool) -> Result<GitSnapshot> {
    let shared = !sandboxed || repo.store.git.commondir().canonicalize()?.starts_with(repo.root());
    let mut snapshot = GitSnapshot { shared, ..GitSnapshot::default() };
    let of_submodules = if shared { repo.submodules.settings()? } else { Vec::new() };
    for (number, path) in git_files(repo, shared).into_iter().chain(of_submodules).enumerate() {
        files::copy(&path, &git_copy(repo, number))?;
        snapshot.files.insert(path, number);
    }
    if shared {
        snapshot.refs = guarded_refs(repo)?;
    }
    Ok(snapshot)
}

fn git_copy(repo: &Repo, number: usize) -> PathBuf {
    snapshot_file(repo, format!("git-{number}"))
}

/// `own_branch` is the one that was checked out. If the child `stopped` some time ago, only the files that have not changed since are put back.
pub fn put_back_git(
    repo: &Repo,
    before: &GitSnapshot,
    owner: &str,
    own_branch: Option<&str>,
    stopped: Option<SystemTime>,
) -> Result<Option<GitUndone>> {
    let known: BTreeSet<_> = git_files(repo, before.shared).into_iter().chain(before.files.keys().cloned()).collect();
    let as_it_was =
        |path: &PathBuf| before.files.get(path).is_some_and(|number| is_as_copied(path, &git_copy(repo, *number)));
    let changed: Vec<_> = known
        .into_iter()
        .filter(|path| !as_it_was(path) && !stopped.is_some_and(|time| changed_after(path, time)))
        .collect();
    let moved =
        if stopped.is_none() && before.shared { moved_refs(repo, before, owner, own_branch)? } else { BTreeMap::new() };
    if changed.is_empty() && moved.is_empty() {
        return Ok(None);
    }

    let saved = new_copy(repo, owner, "undone-git")?;
    let record: String =
        moved.iter().map(|(name, now)| format!("{} {name}\n", now.as_deref().unwrap_or("deleted"))).collect();
    files::write_atomically(&saved.join("refs.txt"), record.as_bytes())?;
    for path in &changed {
        if files::FileStamp::of(path).is_some() {
            // Several may have one name, such as the `config` of each submodule.
            let inside = path.strip_prefix(repo.store.git.commondir()).or_else(|_| path.strip_prefix(repo.root()));
            files::copy(path, &saved.join(inside.or_else(|_| path.strip_prefix("/"))?))?;
        }
        match before.files.get(path) {
            Some(number) => files::copy(&git_copy(repo, *number), path)?,
            None => files::remove(path)?,
        }
    }
    // Deleting comes first, since a new `a/b` stands in the way of an old `a`.
    for name in moved.keys().filter(|name| !before.refs.contains_key(*name)) {
        repo.store.git.find_reference(name)?.delete()?;
    }
    for (name, target) in before.refs.iter().filter(|(name, _)| moved.contains_key(*name)) {
        repo.store.git.reference(name, repo.commits.find(target)?, true, "caf: undo a child's change")?;
    }
    let names = changed.iter().map(|path| repo.shown(path)).chain(moved.into_keys()).collect();
    Ok(Some(GitUndone { names, saved }))
}

/// The refs that a child moved, made or deleted, each with its target now.
fn moved_refs(
    repo: &Repo,
    before: &GitSnapshot,
    owner: &str,
    own_branch: Option<&str>,
) -> Result<BTreeMap<String, Option<String>>> {
    let now = guarded_refs(repo)?;
    let names = before.refs.keys().chain(now.keys()).filter(|name| before.refs.get(*name) != now.get(*name));
    let own = own_branch.map(|branch| format!("refs/heads/{branch}"));
    let is_users = |name: &String| match now.get(name) {
        Some(_) if name.starts_with("refs/heads/") => {
            !agent_moved(repo, owner, name, before.refs.get(name).and_then(|id| repo.commits.find(id).ok()))
        }
        // A tag has no reflog. Bringing back one that is gone, or a branch, drops nothing.
        Some(_) if name.starts_with("refs/tags/") => true,
        Some(target) => name.starts_with("refs/remotes/") && was_fetched(repo, name, target, owner),
        None => name.starts_with("refs/remotes/") && name.contains(BRANCH_PREFIX),
    };
    let moved = names.filter(|name| Some(*name) != own.as_ref() && !is_users(name));
    Ok(moved.map(|name| (name.clone(), now.get(name).cloned())).collect())
}

/// An editor may fetch at any time. But no other branch may come to hold the ticket's commits, which would move
/// the merge base and so hide them from the reviewer.
fn was_fetched(repo: &Repo, name: &str, target: &str, owner: &str) -> bool {
    let log = repo.store.git.reflog(name).ok();
    let message = log.as_ref().and_then(|log| Some(String::from_utf8_lossy(log.get(0)?.message_bytes()?).into_owned()));
    let by_transfer = message.is_some_and(|message| {
        ["fetch", "pull", "update by push", "caf: push"].iter().any(|start| message.starts_with(start))
    });
    by_transfer && (name.ends_with(&format!("{BRANCH_PREFIX}{owner}")) || !holds_ticket(repo, target, owner))
}

fn holds_ticket(repo: &Repo, target: &str, owner: &str) -> bool {
    let (branch, state) = (format!("{BRANCH_PREFIX}{owner}"), format!("{TASKS_DIR}/{owner}/{STATE_FILE}"));
    let shared = || repo.store.git.merge_base(repo.commits.find(target).ok()?, repo.branches.local_tip(&branch)?).ok();
    shared().is_some_and(|commit| repo.trees.id_at(commit, &state).is_some())
}

/// A branch that has come to hold the ticket's commits since the snapshot.
pub fn branch_that_took_the_ticket(repo: &Repo, before: &GitSnapshot, owner: &str) -> Option<String> {
    let branches = before.refs.iter().filter_map(|(name, target)| Some((name.strip_prefix("refs/heads/")?, target)));
    let mut moved = branches.filter_map(|(name, was)| Some((name, was, repo.branches.local_tip(name)?.to_string())));
    let taken =
        moved.find(|(_, was, now)| *was != now && holds_ticket(repo, now, owner) && !holds_ticket(repo, was, owner));
    taken.map(|(name, ..)| name.to_owned())
}

/// Editors note things about a new branch in git's settings as soon as they see it.
fn is_as_copied(path: &Path, copy: &Path) -> bool {
    let settings = |file: &Path| {
        let text = fs::read_to_string(file).ok()?;
        let is_note = |line: &&str| {
            ["[branch \"", "vscode-", "github-pr-"].iter().any(|start| line.trim_start().starts_with(start))
        };
        let is_simple =
            |line: &&str| line.matches('=').count() + line.matches('[').count() == 1 && !line.ends_with('\\');
        Some(text.lines().filter(|line| !(is_note(line) && is_simple(line))).collect::<Vec<_>>().join("\n"))
    };
    files::same(path, copy)
        || (path.ends_with("config")
            && !path.is_symlink()
            && settings(path).is_some_and(|now| Some(now) == settings(copy)))
}
