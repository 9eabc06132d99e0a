//! A change's files, each with its role and its text at both ends.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use anyhow::Result;

use super::ends::{Ends, read, text};
use super::role::{Role, may_be_test};
use super::surroundings::Surroundings;
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::is_same_program;
use crate::sys::config::TASKS_DIR;
use crate::sys::git::{Repo, changes_and_moves};
use crate::sys::tools::is_source;

/// A file that a change adds, removes, edits or moves. Where it does not exist, its text is empty.
#[derive(Clone, Default)]
pub struct ChangedFile {
    pub old_path: String,
    pub path: String,
    pub old_role: Role,
    pub role: Role,
    pub before: String,
    pub after: String,
    pub is_new: bool,
    pub is_deleted: bool,
    /// Why it has no text at one end, although it is there: it is binary, too large or a link.
    pub unread: Option<String>,
    /// The functions that a runner has reported as its tests.
    pub reported_tests: BTreeSet<String>,
    /// It takes a parse of both texts, and is often asked.
    pub is_same_program: OnceLock<bool>,
}

impl ChangedFile {
    #[cfg(test)]
    pub fn new(old_path: &str, path: &str, before: &str, after: &str) -> Self {
        Self {
            old_role: Role::guess(old_path, &[before, after]),
            role: Role::guess(path, &[before, after]),
            is_new: before.is_empty(),
            is_deleted: after.is_empty(),
            old_path: old_path.into(),
            path: path.into(),
            before: before.into(),
            after: after.into(),
            ..Self::default()
        }
    }

    pub fn is_test(&self) -> bool {
        self.role == Role::Test
    }

    pub fn is_code(&self) -> bool {
        self.role == Role::Code
    }

    pub fn set_role(&mut self, role: Role) {
        if self.old_role == self.role {
            self.old_role = role;
        }
        self.role = role;
    }

    /// Whether more differs than tests, docs, comments and the settings of tools.
    pub fn changes_code(&self) -> bool {
        (self.old_role.is_of_program() || self.role.is_of_program()) && !self.is_same_program()
    }

    pub fn is_same_program(&self) -> bool {
        // With the same text, it has moved, or is binary, or has another mode.
        let is_edited =
            self.old_path == self.path && self.before != self.after && self.unread.is_none();
        is_edited
            && *self
                .is_same_program
                .get_or_init(|| is_same_program(&self.path, &self.before, &self.after))
    }
}

impl Ends {
    /// The head's files that hold one of `words`.
    pub fn paths_with(self, repo: &Repo, words: &[String]) -> Vec<String> {
        let found = self.search(repo, &["--files-with-matches"], &words.join("\n"));
        found
            .split_terminator('\0')
            .filter_map(|path| self.found_path(path))
            .map(String::from)
            .collect()
    }

    /// The path and text of the files that may hold tests or their helpers, and that hold one of `words`.
    pub fn test_files_with(self, repo: &Repo, words: &[String]) -> Vec<(String, String)> {
        const MOST_READ: usize = 200;
        let paths = self.paths_with(repo, words).into_iter();
        let paths = paths
            .filter(|path| is_source(path) && (may_be_test(path) || dialect(path).inline_tests));
        paths
            .take(MOST_READ)
            .map(|path| (path.clone(), text(repo, self.head, &path)))
            .collect()
    }

    /// Leaves out the task folders.
    pub fn files(self, repo: &Repo) -> Result<Vec<ChangedFile>> {
        let Some(base) = self.base else {
            return Ok(Vec::new());
        };
        let mut changed = changes_and_moves(repo, base, self.head)?;
        changed.retain(|file| {
            !(file.old_path.starts_with(TASKS_DIR) && file.path.starts_with(TASKS_DIR))
        });
        let surroundings = Surroundings::new(repo, self);
        let mut files = Vec::new();
        for file in changed {
            let before = read(repo, Some(base), &file.old_path);
            let after = if file.deleted {
                Ok(String::new())
            } else {
                read(repo, self.head, &file.path)
            };
            let unread = before
                .as_ref()
                .and(after.as_ref())
                .err()
                .map(ToString::to_string);
            let before = before.unwrap_or_default();
            let after = after.unwrap_or_default();
            let role = surroundings.role(&file.path, &[&before, &after]);
            let has_moved = file.old_path != file.path;
            files.push(ChangedFile {
                old_role: if has_moved {
                    surroundings.role(&file.old_path, &[&before])
                } else {
                    role
                },
                role,
                is_new: repo.trees.id_at(base, &file.old_path).is_none(),
                is_deleted: file.deleted,
                old_path: file.old_path,
                path: file.path,
                before,
                after,
                unread,
                ..ChangedFile::default()
            });
        }
        Ok(files)
    }
}
