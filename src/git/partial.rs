//! Partial clones. git fetches a missing file when it meets one; libgit2 does not, so caf asks for it first.

use anyhow::Result;
use git2::Oid;

use super::Repo;
use crate::error::{WithHint, hinted};

impl Repo {
    /// The remote that owes this clone objects, and the filter that left them out.
    fn promisor(&self) -> Option<(String, String)> {
        let remote = self.remote_name()?;
        let filter = self.git.config().ok()?.get_string(&format!("remote.{remote}.partialclonefilter")).ok()?;
        Some((remote, filter))
    }

    /// A folder that is missing would read as one that is empty.
    pub(super) fn require_trees(&self) -> Result<()> {
        let Some((remote, filter)) = self.promisor().filter(|(_, filter)| filter.contains("tree")) else {
            return Ok(());
        };
        Err(hinted(
            format!("this clone was made with `--filter={filter}`, so it lacks folders that caf reads"),
            format!("`git config remote.{remote}.partialCloneFilter blob:none && git fetch --refetch {remote}`"),
        ))
    }

    pub(super) fn fetch_blobs(&self, ids: impl IntoIterator<Item = Oid>) -> Result<()> {
        let objects = self.git.odb()?;
        let missing: String = ids.into_iter().filter(|id| !objects.exists(*id)).map(|id| format!("{id}\n")).collect();
        if !missing.is_empty()
            && let Some((remote, _)) = self.promisor()
        {
            let options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin"];
            let fetch = self.git_with(&["-c", "fetch.negotiationAlgorithm=noop"], "fetch").args(options);
            let fetched = fetch.args(["--filter=blob:none", &remote]).input(missing).run();
            fetched.hint("this partial clone needs its remote; make `git fetch` work, then repeat the command")?;
        }
        Ok(())
    }

    /// Both sides of each file that differs.
    pub(super) fn fetch_changed_blobs(&self, from: Oid, to: Oid) -> Result<()> {
        if self.promisor().is_none() {
            return Ok(());
        }
        let sides = self.differences(Some(from), to)?.into_values().flatten().flatten();
        self.fetch_blobs(sides.filter(|side| !side.is_submodule()).map(|file| file.id))
    }

    pub(super) fn fetch_blobs_of(&self, commit: Oid) -> Result<()> {
        let mut blobs = Vec::new();
        if self.promisor().is_some() {
            self.tree(commit)?.walk(git2::TreeWalkMode::PreOrder, |_, entry| {
                blobs.extend((entry.kind() == Some(git2::ObjectType::Blob)).then(|| entry.id()));
                git2::TreeWalkResult::Ok
            })?;
        }
        self.fetch_blobs(blobs)
    }
}
