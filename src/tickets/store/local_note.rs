//! What one checkout remembers between invocations. None of it travels with the branch.

use std::path::PathBuf;

use anyhow::Result;

use crate::sys::files;
use crate::sys::git::Repo;

spelled!(LocalNote {
    /// What the last `checks` that passed did and printed.
    CheckRuns = "check-runs",
    /// The resume that `resume --run` has spent, until that run has ended.
    Resuming = "resuming",
});

impl LocalNote {
    fn path(self, repo: &Repo) -> PathBuf {
        repo.store.local_dir().join(self.to_string())
    }

    pub fn read(self, repo: &Repo) -> Option<String> {
        std::fs::read_to_string(self.path(repo)).ok()
    }

    pub fn write(self, repo: &Repo, value: &str) -> Result<()> {
        files::write_atomically(&self.path(repo), value.as_bytes())
    }

    pub fn clear(self, repo: &Repo) -> Result<()> {
        files::remove(&self.path(repo))
    }
}
