//! Fetching and pushing. The only push is that of a ticket's own branch, and it is never forced.

use anyhow::Result;
use git2::Oid;

use super::Repo;
use super::program::Git;
use crate::error::{WithHint, hinted};
use crate::pipeline::Key;

pub struct Remote<'a> {
    repo: &'a Repo,
    pub name: String,
    credentials: Vec<(String, String)>,
}

impl Repo {
    /// `origin`, else the first remote that a branch tracks, else the first by name.
    pub(super) fn remote_name(&self) -> Option<String> {
        let config = self.git.config().ok()?;
        let exists = |name: &String| config.get_entry(&format!("remote.{name}.url")).is_ok();
        Some("origin".to_owned()).filter(exists).or_else(|| {
            let (mut names, text) = (Vec::new(), |name: &[u8]| String::from_utf8_lossy(name).into_owned());
            let tracked = config.entries(Some(r"^branch\..*\.remote$")).ok()?;
            tracked.for_each(|entry| names.extend(entry.has_value().then(|| text(entry.value_bytes())))).ok()?;
            names.into_iter().chain(self.git.remotes().ok()?.iter_bytes().map(text)).find(exists)
        })
    }

    /// As configured, before any `insteadOf`.
    pub fn remote_url(&self) -> Option<String> {
        self.git.config().ok()?.get_string(&format!("remote.{}.url", self.remote_name()?)).ok()
    }

    /// `credentials` are variables for the git commands that reach the remote.
    pub fn remote(&self, credentials: Vec<(String, String)>) -> Option<Remote<'_>> {
        Some(Remote { repo: self, name: self.remote_name()?, credentials })
    }
}

impl Remote<'_> {
    fn git(&self, subcommand: &'static str) -> Git {
        // A relative path was written for the repository's own checkout, and leads elsewhere from a linked one.
        let is_relative = || self.repo.remote_url().is_some_and(|url| url.starts_with('.'));
        let main = self.repo.main_checkout().filter(|_| is_relative());
        main.as_ref().unwrap_or(self.repo).git(subcommand).envs(self.credentials.iter().cloned())
    }

    fn tracking(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.name)
    }

    pub fn default_branch(&self) -> Option<String> {
        let known = self.repo.git.find_reference(&self.tracking("HEAD")).ok();
        if let Some(target) = known.as_ref().and_then(|head| head.symbolic_target_bytes()) {
            return Some(String::from_utf8_lossy(target).strip_prefix(&self.tracking(""))?.to_owned());
        }
        let listed = match self.repo.remote_head.get() {
            Some(listed) => listed,
            None => {
                let listed = self.git("ls-remote").args(["--symref", &self.name, "HEAD"]).run().ok()?;
                self.repo.remote_head.get_or_init(|| listed)
            }
        };
        Some(listed.strip_prefix("ref: refs/heads/")?.split_once('\t')?.0.to_owned())
    }

    /// Fetches the branches whose names start so: unlike an exact name, a pattern may match nothing.
    pub fn fetch(&self, prefixes: &[&str]) -> Result<()> {
        self.fetching(&[], prefixes).run().map(drop)
    }

    /// The same, doing `meanwhile` as the remote answers.
    pub fn fetch_beside<T>(&self, prefixes: &[&str], meanwhile: impl FnOnce() -> T) -> (Option<anyhow::Error>, T) {
        let (fetched, done) = self.fetching(&[], prefixes).bytes_beside(meanwhile);
        (fetched.err(), done)
    }

    /// Fetches the branches with the history that a shallow clone lacks.
    pub fn deepen(&self, prefixes: &[&str]) -> Result<()> {
        if !self.repo.git.is_shallow() {
            return self.fetch(prefixes);
        }
        self.fetching(&["--unshallow"], prefixes).run()?;
        let reopened = Repo::discover(&self.repo.root)?.git;
        self.repo.deepened.get_or_init(|| reopened);
        Ok(())
    }

    fn fetching(&self, options: &[&str], prefixes: &[&str]) -> Git {
        let refspecs = prefixes.iter().map(|prefix| format!("+refs/heads/{prefix}*:{}*", self.tracking(prefix)));
        let fetch = self.git("fetch").args(["--quiet", "--no-tags", "--prune", "--no-recurse-submodules"]);
        fetch.args(options).args(["--no-write-fetch-head", &self.name]).args(refspecs)
    }

    /// Downloads the large files that checking `tip` and its `fork` out will need: a checkout is lent no token.
    pub fn fetch_large_files(&self, tip: Oid, fork: Oid) -> Result<()> {
        for (from, to) in [(self.repo.head()?, tip), (tip, fork)] {
            for pointer in self.repo.missing_lfs_objects(from, to)? {
                self.git("lfs").args(["smudge"]).input(pointer).bytes()?;
            }
        }
        Ok(())
    }

    /// Has the remote check the right to push, and sends nothing.
    pub fn try_push(&self, key: &Key, commit: Oid) -> Result<()> {
        let push = self.git("push").args(["--dry-run", "--no-follow-tags", "--recurse-submodules=no", &self.name]);
        push.args([format!("{commit}:refs/heads/{}", key.branch())]).run().map(drop)
    }

    pub fn push(&self, key: &Key, commit: Oid) -> Result<()> {
        crate::process::refuse_after_machine_fault()?;
        let branch = key.branch();
        if self.repo.remote_tip(&branch) == Some(commit) {
            return Ok(());
        }
        let large_files = self.repo.unpushed_lfs_objects(commit)?;
        if !large_files.is_empty() {
            // git-lfs would do this in its pre-push hook, and caf runs no hooks.
            let upload = self.git("lfs").args(["push", "--object-id", &self.name]).args(large_files.keys());
            upload
                .run()
                .hint(format!("the work is safe on {branch}; fix what git-lfs names, then `caf open-pr {key}`"))?;
        }
        let push = self.git("push").args(["--quiet", "--no-follow-tags", "--recurse-submodules=no", &self.name]);
        push.args([format!("{commit}:refs/heads/{branch}")]).run().map_err(|error| {
            let fix = match error.to_string().contains(".github/workflows") {
                true => "this token may not change .github/workflows: push the branch with one that may",
                false => "fix what git names",
            };
            hinted(error, format!("the work is safe on {branch}; {fix}, then `caf open-pr {key}`"))
        })?;
        // A single-branch clone does not track the branch by itself.
        self.repo.git.reference(&self.tracking(&branch), commit, true, "caf: push")?;
        Ok(())
    }
}
