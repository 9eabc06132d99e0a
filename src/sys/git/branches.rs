//! Where the branches are, here and on the remote as last fetched.

use std::rc::Rc;

use anyhow::Result;
use git2::Oid;

use super::commits::Commits;
use super::store::Store;
use crate::sys::error::hinted;

/// The usual names of a base branch, the likeliest first.
pub const USUAL_BASES: [&str; 3] = ["main", "master", "trunk"];

#[derive(Clone)]
pub struct Branches {
    pub(super) store: Rc<Store>,
    pub(super) commits: Commits,
}

impl Branches {
    pub fn head(&self) -> Result<Oid> {
        self.resolve("HEAD").ok_or_else(|| {
            hinted(
                "this repository has no commit yet",
                "make one: `git add -A && git commit`",
            )
        })
    }

    fn resolve(&self, reference: &str) -> Option<Oid> {
        self.store.git.refname_to_id(reference).ok()
    }

    /// `None` on a detached HEAD.
    pub fn current(&self) -> Option<String> {
        let head = self.store.git.find_reference("HEAD").ok()?;
        Some(
            std::str::from_utf8(head.symbolic_target_bytes()?)
                .ok()?
                .strip_prefix("refs/heads/")?
                .to_owned(),
        )
    }

    pub fn is_on(&self, branch: &str) -> bool {
        self.current().as_deref() == Some(branch)
    }

    pub fn local_tip(&self, branch: &str) -> Option<Oid> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    /// The branch on the remote, as last fetched.
    pub fn remote_tip(&self, branch: &str) -> Option<Oid> {
        self.resolve(&format!(
            "refs/remotes/{}/{branch}",
            self.store.remote_name()?
        ))
    }

    /// What checking the branch out would give: the local branch, else the remote's.
    pub fn own_tip(&self, branch: &str) -> Option<Oid> {
        self.local_tip(branch).or_else(|| self.remote_tip(branch))
    }

    /// The local branch, unless the remote's is simply further on.
    pub fn newest_tip(&self, branch: &str) -> Option<Oid> {
        match (self.local_tip(branch), self.remote_tip(branch)) {
            (Some(local), Some(remote)) if self.commits.contains(remote, local) => Some(remote),
            (local, remote) => local.or(remote),
        }
    }

    /// Whether this clone holds enough of the base to tell where `tip` last met it.
    pub fn knows_fork(&self, tip: Oid, base: &str) -> bool {
        self.newest_tip(base)
            .is_some_and(|base| !self.store.git.is_shallow() || self.commits.contains(tip, base))
    }

    /// The latest commit of `base` that `commit` holds, given where it was `cut_at`. `None` if this clone lacks the history.
    pub fn merge_base(&self, commit: Oid, base: &str, cut_at: &str) -> Option<Oid> {
        let known = [
            self.local_tip(base),
            self.remote_tip(base),
            self.commits.find(cut_at).ok(),
        ];
        self.commits
            .merge_base(commit, &Vec::from_iter(known.into_iter().flatten()))
    }
}
