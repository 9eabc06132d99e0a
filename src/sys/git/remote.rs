//! Fetching and pushing. The only push is that of a ticket's own branch, and it is never forced.

use anyhow::Result;
use git2::Oid;

use super::program::Git;
use super::store::Store;
use super::{Repo, lfs};
use crate::sys::config::BRANCH_PREFIX;
use crate::sys::error::{WithHint, hinted};

const OPTIONS: [&str; 4] = [
    // The reflog of a fetched branch is how caf learns of a force-push.
    "-c",
    "core.logAllRefUpdates=true",
    // git reports no progress while it unpacks a fetch of few objects, however large they are.
    "-c",
    "fetch.unpackLimit=1",
];

pub struct Remote<'a> {
    repo: &'a Repo,
    pub name: String,
    credentials: Vec<(String, String)>,
}

impl<'a> Remote<'a> {
    /// `credentials` are variables for the git commands that reach the remote.
    pub fn of(repo: &'a Repo, credentials: Vec<(String, String)>) -> Option<Self> {
        Some(Self {
            repo,
            name: repo.store.remote_name()?,
            credentials,
        })
    }

    fn git(&self, subcommand: &'static str) -> Git {
        // A relative path was written for the repository's own checkout, and leads elsewhere from a linked one.
        let is_relative = || {
            self.repo
                .store
                .remote_url()
                .is_some_and(|url| url.starts_with('.'))
        };
        let main = self.repo.main_checkout().filter(|_| is_relative());
        main.as_ref()
            .unwrap_or(self.repo)
            .store
            .command_with(&OPTIONS, subcommand)
            .envs(self.credentials.iter().cloned())
    }

    fn tracking(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.name)
    }

    pub fn default_branch(&self) -> Option<String> {
        let known = self
            .repo
            .store
            .git
            .find_reference(&self.tracking("HEAD"))
            .ok();
        if let Some(target) = known.as_ref().and_then(|head| head.symbolic_target_bytes()) {
            return Some(
                String::from_utf8_lossy(target)
                    .strip_prefix(&self.tracking(""))?
                    .to_owned(),
            );
        }
        let ask = || {
            self.git("ls-remote")
                .args(["--symref", &self.name, "HEAD"])
                .transfer()
                .unwrap_or_default()
        };
        let listed = self.repo.store.remote_head.get_or_init(ask);
        Some(
            listed
                .strip_prefix("ref: refs/heads/")?
                .split_once('\t')?
                .0
                .to_owned(),
        )
    }

    /// Fetches the branches whose names start so: unlike an exact name, a pattern may match nothing.
    pub fn fetch(&self, prefixes: &[&str]) -> Result<()> {
        self.fetching(&[], prefixes).transfer().map(drop)
    }

    /// Fetches a pull request's commits, and gives the last. No ref is made for them.
    pub fn fetch_pull_request(&self, name: &str) -> Result<Oid> {
        let listed = self.git("ls-remote").args([&self.name, name]).transfer()?;
        let missing = || {
            hinted(
                format!("{} has no {name}", self.name),
                "check that the remote is the forge's repository",
            )
        };
        let head = listed.split_once('\t').ok_or_else(missing)?.0;
        self.fetching(&[], &[]).args([name]).transfer()?;
        self.repo
            .commits
            .find(head)
            .hint("it was pushed to just now; repeat the command")
    }

    /// Fetches the branches with the history that a shallow clone lacks.
    pub fn deepen(&self, prefixes: &[&str]) -> Result<()> {
        if !self.repo.store.git.is_shallow() {
            return self.fetch(prefixes);
        }
        self.fetching(&["--unshallow"], prefixes).transfer()?;
        let reopened = Store::open(self.repo.root())?.git;
        self.repo.store.deepened.get_or_init(|| reopened);
        Ok(())
    }

    fn fetching(&self, options: &[&str], prefixes: &[&str]) -> Git {
        let refspecs = prefixes
            .iter()
            .map(|prefix| format!("+refs/heads/{prefix}*:{}*", self.tracking(prefix)));
        let fetch = self.git("fetch").args([
            "--progress",
            "--no-tags",
            "--prune",
            "--no-recurse-submodules",
        ]);
        fetch
            .args(options)
            .args(["--no-write-fetch-head", &self.name])
            .args(refspecs)
    }

    /// Downloads the large files that checking `tip` and its `fork` out will need: a checkout is lent no token.
    pub fn fetch_large_files(&self, tip: Oid, fork: Oid) -> Result<()> {
        for (from, to) in [(self.repo.head()?, tip), (tip, fork)] {
            for pointer in lfs::missing(self.repo, from, to)? {
                self.git("lfs").args(["smudge"]).input(pointer).bytes()?;
            }
        }
        Ok(())
    }

    /// Has the remote check the right to push, and sends nothing.
    pub fn try_push(&self, key: &str, commit: Oid) -> Result<()> {
        let push = self.git("push").args([
            "--dry-run",
            "--no-follow-tags",
            "--recurse-submodules=no",
            &self.name,
        ]);
        push.args([format!("{commit}:refs/heads/{BRANCH_PREFIX}{key}")])
            .transfer()
            .map(drop)
    }

    pub fn push(&self, key: &str, commit: Oid) -> Result<()> {
        crate::sys::process::refuse_after_machine_fault()?;
        let branch = format!("{BRANCH_PREFIX}{key}");
        if self.repo.branches.remote_tip(&branch) == Some(commit) {
            return Ok(());
        }
        let large_files = lfs::unpushed(self.repo, commit)?;
        if !large_files.is_empty() {
            // git-lfs would do this in its pre-push hook, and caf runs no hooks.
            let upload = self
                .git("lfs")
                .args(["push", "--object-id", &self.name])
                .args(large_files.keys());
            upload.run().hint(format!(
                "the work is safe on {branch}; fix what git-lfs names, then `caf open-pr {key}`"
            ))?;
        }
        let push = self.git("push").args([
            "--progress",
            "--no-follow-tags",
            "--recurse-submodules=no",
            &self.name,
        ]);
        push.args([format!("{commit}:refs/heads/{branch}")]).transfer().map_err(|error| {
            let fix = match error.to_string().contains(".github/workflows") {
                true => "this token may not change .github/workflows: push the branch with one that may",
                false => "fix what git names",
            };
            hinted(error, format!("the work is safe on {branch}; {fix}, then `caf open-pr {key}`"))
        })?;
        // A single-branch clone does not track the branch by itself.
        self.repo
            .store
            .git
            .reference(&self.tracking(&branch), commit, true, "caf: push")?;
        Ok(())
    }
}
