//! The two ends of a change, and the text of its files at each.

use anyhow::Result;

use crate::config::TASKS_DIR;
use crate::files::read_regular;
use crate::git::{Oid, Repo, changes_and_moves};

#[derive(Clone, Copy)]
pub struct Change {
    /// The merge base; `None` if there is no base branch.
    pub base: Option<Oid>,
    /// `None` is the work tree, with its untracked files.
    pub head: Option<Oid>,
}

/// A file that a change adds, removes, edits or moves. Where it does not exist, its text is empty.
pub struct ChangedFile {
    pub old_path: String,
    pub path: String,
    pub before: String,
    pub after: String,
}

impl Change {
    /// Leaves out the task folders. A file that is binary, too large or a link has no text.
    pub fn files(self, repo: &Repo) -> Result<Vec<ChangedFile>> {
        let Some(base) = self.base else { return Ok(Vec::new()) };
        let mut changed = changes_and_moves(repo, base, self.head)?;
        changed.retain(|file| !(file.old_path.starts_with(TASKS_DIR) && file.path.starts_with(TASKS_DIR)));
        let files = changed.into_iter().map(|file| ChangedFile {
            before: text(repo, Some(base), &file.old_path),
            after: if file.deleted { String::new() } else { text(repo, self.head, &file.path) },
            old_path: file.old_path,
            path: file.path,
        });
        Ok(files.collect())
    }

    /// Any file, as the base has it.
    pub fn text_before(self, repo: &Repo, path: &str) -> String {
        self.base.map(|base| text(repo, Some(base), path)).unwrap_or_default()
    }
}

/// In `commit`, or with none in the work tree; empty if it cannot be read.
pub fn text(repo: &Repo, commit: Option<Oid>, path: &str) -> String {
    let read = commit.map_or_else(|| read_regular(repo.root(), path), |commit| repo.trees.text_at(commit, path));
    read.ok().flatten().unwrap_or_default()
}
