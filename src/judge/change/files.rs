//! The text of a change's files, at each of its ends.

use anyhow::Result;

use super::ends::{Change, read, text};
use super::paths::{is_code, is_documentation, is_housekeeping, is_named_like_test, is_test_material};
use super::production::belongs_to_tests;
use crate::judge::languages::may_hold_inline_tests;
use crate::judge::languages::syntax::is_same_program;
use crate::sys::config::TASKS_DIR;
use crate::sys::git::{Repo, changes_and_moves};
use crate::sys::tools::is_source;

/// A file that a change adds, removes, edits or moves. Where it does not exist, its text is empty.
#[derive(Clone, Default)]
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

impl ChangedFile {
    pub fn is_production_source(&self) -> bool {
        is_code(&self.path) && (self.is_production || !(is_test_material(&self.path) || is_named_like_test(&self.path)))
    }

    /// Whether more differs than tests, docs, comments and the settings of tools.
    pub fn changes_code(&self) -> bool {
        let is_aside = |path: &String| {
            let is_test = (is_test_material(path) || is_named_like_test(path)) && !self.is_production;
            is_test || is_documentation(path) || is_housekeeping(path)
        };
        // With the same text, it has moved, or is binary, or has another mode.
        let is_edited = self.old_path == self.path && self.before != self.after && self.unread.is_none();
        !((is_aside(&self.old_path) && is_aside(&self.path))
            || (is_edited && is_same_program(&self.path, &self.before, &self.after)))
    }
}

impl Change {
    /// The path and text of the files that may hold tests or their helpers, and that hold one of `words`.
    pub fn test_files_with(self, repo: &Repo, words: &[String]) -> Vec<(String, String)> {
        const MOST_READ: usize = 200;
        let grep =
            repo.store.command("grep").args(["-z", "-I", "-l", "--fixed-strings", "-f", "-"]).input(words.join("\n"));
        let commit = self.head.map(|head| head.to_string());
        // git grep fails where it finds nothing.
        let found = grep.args(&commit).run().unwrap_or_default();
        let paths = found.split('\0').filter_map(|path| path.get(commit.as_ref().map_or(0, |id| id.len() + 1)..));
        let paths = paths.filter(|path| is_source(path) && (is_test_material(path) || may_hold_inline_tests(path)));
        paths.take(MOST_READ).map(|path| (path.to_owned(), text(repo, self.head, path))).collect()
    }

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
