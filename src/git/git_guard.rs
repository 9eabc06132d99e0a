//! Git's own settings, hooks and refs. A sandbox cannot close them to a child, since they lie inside the work tree,
//! so they are compared afterwards and put back, before caf runs git again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Repo, files};
use crate::config::BRANCH_PREFIX;
use crate::pipeline::Key;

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
    /// By other work tree, how many moves its HEAD had made.
    moves_elsewhere: BTreeMap<PathBuf, usize>,
}

/// What was put back, and the folder that keeps the child's version.
pub struct GitUndone {
    pub names: Vec<String>,
    pub saved: PathBuf,
}

impl GitSnapshot {
    pub fn copies(&self, repo: &Repo) -> impl Iterator<Item = PathBuf> {
        self.files.values().map(|number| repo.git_copy(*number))
    }
}

impl Repo {
    /// Says that children are confined to the work tree, so that any change to git's files outside it is the user's.
    pub fn set_sandboxed(&self, sandboxed: bool) {
        self.sandboxed.set(sandboxed);
    }

    fn git_files(&self, shared: bool) -> Vec<PathBuf> {
        let mut roots: Vec<_> = OF_WORK_TREE.iter().map(|name| self.git.path().join(name)).collect();
        roots.extend(SHARED.iter().map(|name| self.git.commondir().join(name)));
        roots.retain(|_| shared);
        // In a linked work tree this is a file that says where git's folder is.
        roots.extend(self.git.is_worktree().then(|| self.root.join(".git")));
        let inside = |root: PathBuf| match fs::read_dir(&root) {
            Ok(entries) if !root.is_symlink() => entries.flatten().map(|entry| entry.path()).collect(),
            _ => vec![root],
        };
        let is_live =
            |path: &PathBuf| path.extension().is_none_or(|end| end != "sample") && files::FileStamp::of(path).is_some();
        roots.into_iter().flat_map(inside).filter(is_live).collect()
    }

    fn guarded_refs(&self) -> Result<BTreeMap<String, String>> {
        let named = |found: git2::Reference| {
            Some((String::from_utf8(found.name_bytes().to_vec()).ok()?, found.target()?.to_string()))
        };
        let is_guarded = |name: &str| {
            ["refs/heads/", "refs/remotes/", "refs/replace/", "refs/tags/"].iter().any(|kind| name.starts_with(kind))
        };
        Ok(self.git.references()?.flatten().filter_map(named).filter(|(name, _)| is_guarded(name)).collect())
    }

    pub(super) fn snapshot_git(&self) -> Result<GitSnapshot> {
        let shared = !self.sandboxed.get() || self.git.commondir().canonicalize()?.starts_with(&self.root);
        let mut snapshot = GitSnapshot { shared, ..GitSnapshot::default() };
        let of_submodules = if shared { self.submodule_settings()? } else { Vec::new() };
        for (number, path) in self.git_files(shared).into_iter().chain(of_submodules).enumerate() {
            files::copy(&path, &self.git_copy(number))?;
            snapshot.files.insert(path, number);
        }
        if shared {
            snapshot.refs = self.guarded_refs()?;
            let moves = |other: Repo| (other.root.clone(), other.moves_of_head().len());
            snapshot.moves_elsewhere = self.other_checkouts().into_iter().map(moves).collect();
        }
        Ok(snapshot)
    }

    fn git_copy(&self, number: usize) -> PathBuf {
        self.snapshot_file(format!("git-{number}"))
    }

    /// `own_branch` is the one that was checked out. Without `refs_too`, only files are put back.
    pub(super) fn put_back_git(
        &self,
        before: &GitSnapshot,
        key: &Key,
        own_branch: Option<&str>,
        refs_too: bool,
    ) -> Result<Option<GitUndone>> {
        let known: BTreeSet<_> =
            self.git_files(before.shared).into_iter().chain(before.files.keys().cloned()).collect();
        let as_it_was =
            |path: &PathBuf| before.files.get(path).is_some_and(|number| is_as_copied(path, &self.git_copy(*number)));
        let changed: Vec<_> = known.into_iter().filter(|path| !as_it_was(path)).collect();
        let moved = if refs_too && before.shared { self.moved_refs(before, key, own_branch)? } else { BTreeMap::new() };
        if changed.is_empty() && moved.is_empty() {
            return Ok(None);
        }

        let saved = self.new_log(key, "undone-git")?;
        let record: String =
            moved.iter().map(|(name, now)| format!("{} {name}\n", now.as_deref().unwrap_or("deleted"))).collect();
        files::write_atomically(&saved.join("refs.txt"), record.as_bytes())?;
        for path in &changed {
            if let Some(name) = path.file_name().filter(|_| files::FileStamp::of(path).is_some()) {
                files::copy(path, &saved.join(name))?;
            }
            match before.files.get(path) {
                Some(number) => files::copy(&self.git_copy(*number), path)?,
                None => files::remove(path)?,
            }
        }
        // Deleting comes first, since a new `a/b` stands in the way of an old `a`.
        for name in moved.keys().filter(|name| !before.refs.contains_key(*name)) {
            self.git.find_reference(name)?.delete()?;
        }
        for (name, target) in before.refs.iter().filter(|(name, _)| moved.contains_key(*name)) {
            self.git.reference(name, self.find_commit(target)?, true, "caf: undo a child's change")?;
        }
        let names = changed.iter().map(|path| self.shown(path)).chain(moved.into_keys()).collect();
        Ok(Some(GitUndone { names, saved }))
    }

    /// The refs that a child moved, made or deleted, each with its target now.
    fn moved_refs(
        &self,
        before: &GitSnapshot,
        key: &Key,
        own_branch: Option<&str>,
    ) -> Result<BTreeMap<String, Option<String>>> {
        let now = self.guarded_refs()?;
        let names = before.refs.keys().chain(now.keys()).filter(|name| before.refs.get(*name) != now.get(*name));
        let own = own_branch.map(|branch| format!("refs/heads/{branch}"));
        let is_users = |name: &String| match now.get(name) {
            target if name.starts_with("refs/heads/") => self.was_worked_on_elsewhere(before, name, target),
            _ if name.starts_with("refs/tags/") => !before.refs.contains_key(name),
            Some(target) => name.starts_with("refs/remotes/") && self.was_fetched(name, target, key),
            None => name.starts_with("refs/remotes/") && name.contains(BRANCH_PREFIX),
        };
        let moved = names.filter(|name| Some(*name) != own.as_ref() && !is_users(name));
        Ok(moved.map(|name| (name.clone(), now.get(name).cloned())).collect())
    }

    /// Whether another work tree is on the branch, or has been at its new `target` since the snapshot.
    fn was_worked_on_elsewhere(&self, before: &GitSnapshot, reference: &str, target: Option<&String>) -> bool {
        self.other_checkouts().iter().any(|other| {
            let earlier = before.moves_elsewhere.get(&other.root).copied().unwrap_or_default();
            reference.strip_prefix("refs/heads/").is_some_and(|branch| other.is_on(branch))
                || other.moves_of_head().iter().skip(earlier).any(|commit| Some(commit) == target)
        })
    }

    /// The commits that HEAD has been at, oldest first.
    fn moves_of_head(&self) -> Vec<String> {
        let log = self.git.reflog("HEAD");
        log.iter().flat_map(|log| log.iter().rev()).map(|entry| entry.id_new().to_string()).collect()
    }

    /// An editor may fetch at any time. But no other branch may come to hold the ticket's commits, which would move
    /// the merge base and so hide them from the reviewer.
    fn was_fetched(&self, name: &str, target: &str, key: &Key) -> bool {
        let log = self.git.reflog(name).ok();
        let message =
            log.as_ref().and_then(|log| Some(String::from_utf8_lossy(log.get(0)?.message_bytes()?).into_owned()));
        let by_transfer = message.is_some_and(|message| {
            ["fetch", "pull", "update by push", "caf: push"].iter().any(|start| message.starts_with(start))
        });
        let shared = || self.git.merge_base(self.find_commit(target).ok()?, self.local_tip(&key.branch())?).ok();
        by_transfer && (name.ends_with(&key.branch()) || !shared().is_some_and(|commit| self.has_state(commit, key)))
    }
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
