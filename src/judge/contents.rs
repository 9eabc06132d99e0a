//! A change's files with their roles, and what they do to the tests. A run may correct both.

use std::collections::{BTreeMap, BTreeSet};

use super::audit::{Audit, TestsOfFile};
use super::change::{ChangedFile, Role};
use super::languages::{Outcome, dialect, function_name};
use super::reach::FileCode;
use super::scenario::Run;

#[derive(Default)]
pub struct Contents {
    pub files: Vec<ChangedFile>,
    pub audit: Audit,
    /// Those of the files that can take probes.
    pub code: Vec<FileCode>,
    /// A submodule that the change moves.
    pub submodule: Option<String>,
}

impl Contents {
    /// `None` if no more differs than tests, docs, comments and the settings of tools.
    pub fn first_code_path(&self) -> Option<&String> {
        self.files
            .iter()
            .find(|file| file.changes_code())
            .map(|file| &file.path)
            .or(self.submodule.as_ref())
    }

    /// Whether a test could tell the two sides apart, as by a docstring, where caf sees the same program.
    pub fn may_change_behaviour(&self) -> bool {
        let is_edited_code =
            |file: &ChangedFile| file.is_code() && !dialect(&file.path).inline_tests;
        self.first_code_path().is_some() || self.files.iter().any(is_edited_code)
    }

    pub fn changes_only_dependencies(&self) -> bool {
        let mut changed = self
            .files
            .iter()
            .filter(|file| file.changes_code())
            .peekable();
        changed.peek().is_some() && changed.all(|file| file.role == Role::Dependencies)
    }

    pub fn paths_with(&self, role: Role) -> impl Iterator<Item = &String> {
        self.files
            .iter()
            .filter(move |file| file.role == role && !file.is_deleted)
            .map(|file| &file.path)
    }

    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.get(
            self.files
                .binary_search_by_key(&path, |file| &file.path)
                .ok()?,
        )
    }

    pub fn tests_of(&self, path: &str) -> Option<&TestsOfFile> {
        let files = &self.audit.test_files;
        files.get(files.binary_search_by_key(&path, |file| &file.path).ok()?)
    }

    pub fn code_of(&self, path: &str) -> Option<&FileCode> {
        self.code.get(
            self.code
                .binary_search_by_key(&path, |file| &file.path)
                .ok()?,
        )
    }

    /// The code and data of which caf can only see whether a test opens them.
    pub fn unprobed_paths(&self) -> impl Iterator<Item = &String> {
        let paths = self
            .paths_with(Role::Code)
            .chain(self.paths_with(Role::Data));
        paths.filter(|path| self.code_of(path).is_none())
    }

    /// Takes in what the runners said: a file in which they found tests holds tests, and a doc that those read is data.
    /// Returns whether the audit is out of date.
    pub fn learn(&mut self, run: &Run) -> bool {
        let mut reported = BTreeMap::<_, BTreeSet<_>>::new();
        for test in run.tests() {
            // A program that is one test has only a suite.
            let suite = test
                .id
                .suite
                .iter()
                .filter(|_| test.id.titles.is_empty() && test.outcome != Outcome::Unloadable);
            let names = Vec::from_iter(test.id.titles.iter().chain(suite));
            for file in test.files() {
                reported
                    .entry(file.clone())
                    .or_default()
                    .extend(names.iter().map(|title| function_name(title)));
            }
        }
        let mut is_news = false;
        for file in &mut self.files {
            if file.role == Role::Doc
                && run.is_of_tests()
                && run
                    .read
                    .as_ref()
                    .is_some_and(|read| read.contains(&file.path))
            {
                tracing::debug!("{} is data, since `{}` reads it", file.path, run.line);
                file.set_role(Role::Data);
            }
            let dialect = dialect(&file.path);
            let Some(names) = reported.get(&file.path).filter(|_| !dialect.inline_tests) else {
                continue;
            };
            // Code may have examples in its comments, or tests of its own behind a switch.
            let is_mixed = dialect.offers_code.is_match(&file.after)
                && !regex!(r"(?i)test|spec|check").is_match(&file.path);
            if file.is_code() && dialect.shows_tests.is_match(&file.after) && !is_mixed {
                tracing::debug!(
                    "{} is a test, since `{}` finds tests in it",
                    file.path,
                    run.line
                );
                file.set_role(Role::Test);
                is_news = true;
            }
            let listed = self
                .audit
                .test_files
                .iter()
                .find(|listed| listed.path == file.path);
            let known = BTreeSet::from_iter(
                listed
                    .iter()
                    .flat_map(|listed| &listed.tests)
                    .flat_map(|test| test.groups.iter().chain([&test.name]))
                    .map(String::as_str),
            );
            let has_others =
                listed.is_none() || (dialect.tests_are_functions && !names.is_subset(&known));
            if file.is_test() && has_others {
                let before = file.reported_tests.len();
                file.reported_tests
                    .extend(names.iter().map(|name| name.to_string()));
                is_news |= file.reported_tests.len() > before;
            }
        }
        is_news
    }
}
