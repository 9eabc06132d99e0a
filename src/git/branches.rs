//! Branches, and how commits relate.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use git2::{Oid, RepositoryState};

use super::Repo;
use crate::config::BRANCH_PREFIX;
use crate::error::{WithHint, hinted};
use crate::pipeline::{Base, Key};

impl Repo {
    pub fn head(&self) -> Result<Oid> {
        self.resolve("HEAD")
            .ok_or_else(|| hinted("this repository has no commit yet", "make one: `git add -A && git commit`"))
    }

    pub(super) fn resolve(&self, reference: &str) -> Option<Oid> {
        self.git.refname_to_id(reference).ok()
    }

    /// `None` on a detached HEAD.
    pub fn current_branch(&self) -> Option<String> {
        let head = self.git.find_reference("HEAD").ok()?;
        Some(std::str::from_utf8(head.symbolic_target_bytes()?).ok()?.strip_prefix("refs/heads/")?.to_owned())
    }

    pub fn is_on(&self, branch: &str) -> bool {
        self.current_branch().as_deref() == Some(branch)
    }

    pub fn local_tip(&self, branch: &str) -> Option<Oid> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    /// The branch on the remote, as last fetched.
    pub fn remote_tip(&self, branch: &str) -> Option<Oid> {
        self.resolve(&format!("refs/remotes/{}/{branch}", self.remote_name()?))
    }

    /// What checking the branch out would give: the local branch, else the remote's.
    pub fn own_tip(&self, branch: &str) -> Option<Oid> {
        self.local_tip(branch).or_else(|| self.remote_tip(branch))
    }

    /// The local branch, unless the remote's is simply further on.
    pub fn newest_tip(&self, branch: &str) -> Option<Oid> {
        match (self.local_tip(branch), self.remote_tip(branch)) {
            (Some(local), Some(remote)) if self.contains(remote, local) => Some(remote),
            (local, remote) => local.or(remote),
        }
    }

    /// The keys that have a branch, here or on the remote.
    pub fn ticket_branches(&self) -> BTreeSet<Key> {
        let references = self.git.references_glob(&format!("refs/*/{}*", BRANCH_PREFIX)).into_iter().flatten();
        let key = |name: &str| Key::parse(name.rsplit_once(BRANCH_PREFIX)?.1).ok();
        references.flatten().filter_map(|found| key(&String::from_utf8_lossy(found.name_bytes()))).collect()
    }

    pub(super) fn history(&self) -> &git2::Repository {
        self.deepened.get().unwrap_or(&self.git)
    }

    /// Whether this clone holds enough of the base to tell where `tip` last met it.
    pub fn knows_fork(&self, tip: Oid, base: &str) -> bool {
        self.newest_tip(base).is_some_and(|base| !self.git.is_shallow() || self.contains(tip, base))
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.history().graph_descendant_of(tip, commit).unwrap_or(false)
    }

    pub fn first_parent(&self, commit: Oid) -> Option<Oid> {
        Some(self.history().find_commit(commit).ok()?.parent(0).ok()?.id())
    }

    pub fn find_commit(&self, id: &str) -> Result<Oid> {
        Ok(self.git.revparse_single(id).with_context(|| format!("commit {id} is not in this clone"))?.id())
    }

    /// The latest commit of the base that `commit` holds; `None` if this clone lacks the history.
    pub fn merge_base(&self, commit: Oid, base: &Base) -> Option<Oid> {
        let known = [self.local_tip(&base.branch), self.remote_tip(&base.branch), self.find_commit(&base.commit).ok()];
        let commits: Vec<Oid> = std::iter::once(commit).chain(known.into_iter().flatten()).collect();
        self.history().merge_base_many(&commits).ok()
    }

    /// A step would end it: caf cannot tell it from one that an agent left.
    pub fn require_no_operation(&self) -> Result<()> {
        use RepositoryState::*;
        let operation = match self.git.state() {
            Clean => return Ok(()),
            Merge => "merge",
            Revert | RevertSequence => "revert",
            CherryPick | CherryPickSequence => "cherry-pick",
            Bisect => "bisect",
            Rebase | RebaseInteractive | RebaseMerge => "rebase",
            ApplyMailbox | ApplyMailboxOrRebase => "am",
        };
        let end = if operation == "bisect" { "reset" } else { "--abort" };
        Err(hinted(
            format!("a `git {operation}` is under way in this work tree"),
            format!(
                "finish it or `git {operation} {end}`, then repeat the command; or `caf run --worktree` leaves it alone"
            ),
        ))
    }

    /// Checks `branch` out, first creating it at `start` if it is new here.
    pub fn switch(&self, branch: &str, start: Oid) -> Result<()> {
        if self.is_on(branch) {
            return Ok(());
        }
        let (tip, head) = (self.local_tip(branch), self.head()?);
        if let Some((folder, _)) =
            branch.split_once('/').filter(|(folder, _)| tip.is_none() && self.own_tip(folder).is_some())
        {
            return Err(hinted(
                format!("git cannot make {branch} while there is a branch named {folder}, here or on the remote"),
                format!("rename {folder}, `git fetch --prune`, then repeat the command"),
            ));
        }
        if tip.unwrap_or(start) != head {
            self.recent_scan.take();
        }
        let git = self.git("switch").args(["--quiet", "--no-guess"]);
        let switched = match tip {
            None if start == head => self.branch_off(branch, head),
            None => self.check_out_with(git.args(["--no-track", "--create", branch, &start.to_string()]), start),
            Some(tip) => self.check_out_with(git.args([branch]), tip),
        };
        switched.hint(format!("clear the way for `git switch {branch}`, then repeat the command"))
    }

    /// A new branch at HEAD changes no file, so it needs no process.
    fn branch_off(&self, branch: &str, head: Oid) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        let created = self.git.reference(&name, head, false, "branch: Created from HEAD");
        created.and_then(|_| self.git.set_head(&name)).with_context(|| format!("cannot create {branch}"))
    }

    /// Moves a local branch forward to `commit`, with the work tree if the branch is checked out.
    pub fn fast_forward(&self, branch: &str, commit: Oid) -> Result<()> {
        self.recent_scan.take();
        let moved = match self.is_on(branch) {
            true => {
                let merge = self.git("merge").args(["--quiet", "--ff-only", "--no-verify-signatures"]);
                self.check_out_with(merge.args([commit.to_string()]), commit)
            }
            // Unlike a plain ref update, this refuses a branch that another work tree has checked out.
            false => self
                .git("branch")
                .args(["--quiet", "--force", "--no-track", branch, &commit.to_string()])
                .run()
                .map(drop),
        };
        moved.hint(format!("bring {branch} up to date by hand, then repeat the command"))?;
        self.update_submodules()
    }

    /// A commit that joins both, or the paths that conflict. Touches no branch and no file.
    pub fn merge(&self, ours: Oid, theirs: Oid, message: &str) -> Result<Result<Oid, Vec<String>>> {
        let git = self.history();
        if let Ok(fork) = git.merge_base(ours, theirs) {
            self.fetch_changed_blobs(fork, ours)?;
            self.fetch_changed_blobs(fork, theirs)?;
        }
        let mut merged = git.merge_commits(&git.find_commit(ours)?, &git.find_commit(theirs)?, None)?;
        if merged.has_conflicts() {
            let sides = merged.conflicts()?.flatten().filter_map(|conflict| conflict.our.or(conflict.their));
            return Ok(Err(sides.map(|entry| String::from_utf8_lossy(&entry.path).into_owned()).collect()));
        }
        self.commit(merged.write_tree_to(&self.git)?, &[ours, theirs], message).map(Ok)
    }
}
