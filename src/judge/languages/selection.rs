//! Some of a runner's tests, and the ways in which most runners are told of them.
//!
//! Running more than was selected only costs time, since results are picked by their ids afterwards. So in doubt an
//! argument of the project's stays.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::test_id::TestId;

/// With more, a filter by name would grow past what a command line holds.
const MOST_TITLES: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The files to load, from the repository's root. With none, all are loaded that the command would load.
    pub files: BTreeSet<String>,
    /// The tests to run. With none, all in those files.
    pub tests: BTreeSet<TestId>,
}

/// A selection, for a runner that starts in `dir` under `root`.
pub struct Only<'a> {
    pub selection: &'a Selection,
    pub root: &'a Path,
    pub dir: &'a Path,
}

impl Only<'_> {
    /// The files to load, as arguments.
    pub fn files(&self) -> Vec<String> {
        self.selection
            .files
            .iter()
            .map(|file| self.argument(file))
            .collect()
    }

    /// The same for a runner that gives each file a process of its own, so that it needs only those of the tests.
    pub fn fewest_files(&self) -> Vec<String> {
        let of_tests: Option<BTreeSet<_>> = self
            .selection
            .tests
            .iter()
            .map(|test| test.file.as_ref())
            .collect();
        match of_tests.filter(|files| !files.is_empty()) {
            Some(files) => files.into_iter().map(|file| self.argument(file)).collect(),
            None => self.files(),
        }
    }

    fn argument(&self, file: &str) -> String {
        let whole = self.root.join(file);
        let path = Path::new(file)
            .strip_prefix(self.dir)
            .unwrap_or(&whole)
            .display()
            .to_string();
        if path.starts_with(['@', '-']) {
            format!("./{path}")
        } else {
            path
        }
    }

    /// The titles of each test, if a filter by name can select them all.
    pub fn titles(&self) -> Option<Vec<&[String]>> {
        let all: Vec<_> = self
            .selection
            .tests
            .iter()
            .map(|test| &test.titles[..])
            .collect();
        ((1..=MOST_TITLES).contains(&all.len()) && all.iter().all(|titles| !titles.is_empty()))
            .then_some(all)
    }

    /// A regular expression that finds the last title of each test.
    pub fn title_pattern(&self) -> Option<String> {
        let own: BTreeSet<_> = self
            .titles()?
            .into_iter()
            .filter_map(<[String]>::last)
            .collect();
        Some(Vec::from_iter(own.into_iter().map(|title| escaped(title))).join("|"))
    }
}

/// Unlike Rust's own, it escapes only what JavaScript lets be escaped.
pub fn escaped(text: &str) -> String {
    regex!(r"[\\^$.*+?()\[\]{}|]")
        .replace_all(text, r"\$0")
        // No argument can hold one.
        .replace('\0', r"\x00")
}

/// `args` without those that surely are operands. A word after an option may be its value, unless that is among `flags`.
pub fn without_operands(args: &[String], flags: &[&str]) -> Vec<String> {
    let kept = args
        .iter()
        .enumerate()
        .filter(|(at, _)| !is_operand(args, *at, flags));
    kept.map(|(_, word)| word.clone()).collect()
}

pub fn is_operand(args: &[String], at: usize, flags: &[&str]) -> bool {
    let may_take_value =
        |word: &String| word.starts_with('-') && !word.contains('=') && !flags.contains(&&**word);
    !args[at].starts_with('-') && !args[..at].last().is_some_and(may_take_value)
}

/// `args` without these `flags`, and without these `options` and their values.
pub fn without_options(args: &[String], flags: &[&str], options: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = args.iter().peekable();
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or(word);
        if options.contains(&&**word) {
            words.next_if(|value| !value.starts_with('-'));
        } else if !flags.contains(&name) && !options.contains(&name) {
            kept.push(word.clone());
        }
    }
    kept
}

pub fn has_option(args: &[String], starts: &[&str]) -> bool {
    args.iter()
        .any(|arg| starts.iter().any(|start| arg.starts_with(start)))
}

/// `args` with `ours` where the options end.
pub fn with_options(args: &[String], ours: &[impl AsRef<str>]) -> Vec<String> {
    let (options, rest) = args.split_at(
        args.iter()
            .position(|arg| arg == "--")
            .unwrap_or(args.len()),
    );
    let ours = ours.iter().map(|word| word.as_ref().to_owned());
    options
        .iter()
        .cloned()
        .chain(ours)
        .chain(rest.iter().cloned())
        .collect()
}
