//! The files that make up a project, for a repository that may have no commit yet.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Repo, files};

impl Repo {
    /// The files that `git add --all` would leave tracked, in order.
    pub fn project_files(&self) -> Result<Vec<String>> {
        let listed = self.git("ls-files").args(["-z", "--cached", "--others", "--exclude-standard"]).run()?;
        let present: BTreeSet<_> = listed.split('\0').filter(|path| files::is_reachable(&self.root, path)).collect();
        Ok(present.into_iter().map(str::to_owned).collect())
    }

    /// The path of a folder ends in `/`.
    pub fn would_ignore(&self, path: &str) -> Result<bool> {
        Ok(self.git.is_path_ignored(path)?)
    }
}
