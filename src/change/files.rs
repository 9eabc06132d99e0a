//! The text of a change's files, at each of its ends.

use anyhow::Result;

use super::ends::{Change, read};
use super::paths::is_test_material;
use super::production::belongs_to_tests;
use crate::config::TASKS_DIR;
use crate::git::{Repo, changes_and_moves};

/// A file that a change adds, removes, edits or moves. Where it does not exist, its text is empty.
#[derive(Default)]
pub struct ChangedFile {
    pub old_path: String,
    pub path: String,
    pub before: String,
    pub after: String,
    /// Why it has no text at one end, although it is there: it is binary, too large or a link.
    pub unread: Option<String>,
    /// It is production code, although its path is that of a test.
    pub is_production: bool,
}

impl Change {
    /// Leaves out the task folders.
    pub fn files(self, repo: &Repo) -> Result<Vec<ChangedFile>> {
        let Some(base) = self.base else { return Ok(Vec::new()) };
        let mut changed = changes_and_moves(repo, base, self.head)?;
        changed.retain(|file| !(file.old_path.starts_with(TASKS_DIR) && file.path.starts_with(TASKS_DIR)));
        let files = changed.into_iter().map(|file| {
            let before = read(repo, Some(base), &file.old_path);
            let after = if file.deleted { Ok(String::new()) } else { read(repo, self.head, &file.path) };
            let existed = repo.trees.id_at(base, &file.old_path).is_some();
            ChangedFile {
                unread: before.as_ref().and(after.as_ref()).err().filter(|_| existed).map(ToString::to_string),
                before: before.unwrap_or_default(),
                after: after.unwrap_or_default(),
                is_production: is_test_material(&file.path) && !belongs_to_tests(repo, self, &file.path),
                old_path: file.old_path,
                path: file.path,
            }
        });
        Ok(files.collect())
    }
}
