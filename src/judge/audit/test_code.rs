//! A file that holds tests or their helpers, parsed once for all who ask about it.

use std::collections::BTreeSet;

use crate::judge::change::{ChangedFile, Role};
use crate::judge::languages::syntax::{
    Binding, Item, Kind, Source, Span, TooTangled, is_readable, starting_in,
};
use crate::judge::languages::{dialect, of_file};

/// The project's files, as the change leaves them, that may hold tests or helpers and hold one of these words.
/// Each is its path and its text.
pub type Search<'a> = &'a dyn Fn(&[String]) -> Vec<(String, String)>;

pub struct TestCode {
    pub path: String,
    pub text: String,
    pub source: Source,
    /// All of it is for tests, unlike a Rust file that has its own.
    pub is_test_file: bool,
    /// Whether a runner looks for tests in it.
    pub is_collected: bool,
    /// The helpers, fixtures, tables and imports outside its tests. None is within another.
    pub definitions: Vec<Binding>,
}

/// One end of a changed file; `None` if it has no test code.
pub type Parsed = Result<Option<TestCode>, TooTangled>;

pub struct BothEnds<'a> {
    pub file: &'a ChangedFile,
    pub before: Parsed,
    pub after: Parsed,
}

impl<'a> BothEnds<'a> {
    pub fn of(file: &'a ChangedFile) -> Self {
        Self {
            file,
            before: TestCode::read(
                &file.old_path,
                &file.before,
                file.old_role,
                &file.reported_tests,
            ),
            after: TestCode::read(&file.path, &file.after, file.role, &file.reported_tests),
        }
    }

    pub fn before(&self) -> Option<&TestCode> {
        self.before.as_ref().ok()?.as_ref()
    }

    pub fn after(&self) -> Option<&TestCode> {
        self.after.as_ref().ok()?.as_ref()
    }
}

impl TestCode {
    /// `reported` are the functions that a runner has taken for tests, whatever they look like.
    fn read(path: &str, text: &str, role: Role, reported: &BTreeSet<String>) -> Parsed {
        let is_test_file = role == Role::Test;
        if text.is_empty() || !is_readable(path) || !(is_test_file || dialect(path).inline_tests) {
            return Ok(None);
        }
        let mut code = Self {
            source: Source::read(path, text)?,
            is_collected: !reported.is_empty()
                || of_file(path).is_none_or(|language| language.collects(path)),
            path: path.into(),
            text: text.into(),
            is_test_file,
            definitions: Vec::new(),
        };
        for item in code
            .source
            .outline
            .items
            .iter_mut()
            .filter(|item| is_test_file && item.kind == Kind::Helper)
        {
            if reported.contains(&item.name) {
                item.kind = Kind::Test;
            }
        }
        let mut definitions = code.source.bindings.clone();
        definitions.retain(|Binding { span, .. }| {
            code.is_test_code(span.start) && !code.touches_test(span)
        });
        definitions.dedup_by(|next, kept| next.span.start < kept.span.end);
        code.definitions = definitions;
        Ok(Some(code))
    }

    /// The files that `search` finds, other than those that the change touches.
    pub fn unchanged_with(
        words: &BTreeSet<String>,
        changed: &[BothEnds],
        search: Search,
    ) -> Vec<Self> {
        if words.is_empty() {
            return Vec::new();
        }
        let changed: BTreeSet<_> = changed.iter().map(|ends| &ends.file.path).collect();
        let found = search(&Vec::from_iter(words.iter().cloned()))
            .into_iter()
            .filter(|(path, _)| !changed.contains(path));
        found
            .filter_map(|(path, text)| {
                Self::read(&path, &text, Role::guess(&path, &[&text]), &BTreeSet::new()).ok()?
            })
            .collect()
    }

    pub fn is_test_code(&self, at: usize) -> bool {
        self.is_test_file || self.source.outline.is_test_code(at)
    }

    /// Those that a runner finds, each with its index among the items.
    pub fn tests(&self) -> impl Iterator<Item = (usize, &Item)> {
        self.source
            .outline
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| self.runs(item))
    }

    fn runs(&self, item: &Item) -> bool {
        item.kind == Kind::Test && self.is_collected
    }

    pub fn is_in_test(&self, at: usize) -> bool {
        let outline = &self.source.outline;
        outline
            .around(at)
            .any(|index| self.runs(&outline.items[index]))
    }

    fn touches_test(&self, span: &Span) -> bool {
        let within = starting_in(&self.source.outline.items, span, |item| item.span.start);
        self.is_in_test(span.start) || within.iter().any(|item| self.runs(item))
    }

    pub fn words(&self, span: &Span) -> Vec<&str> {
        self.source.code.words_in(span)
    }

    pub fn names(&self, binding: &Binding) -> impl Iterator<Item = &str> {
        let is_keyword = |word: &str| {
            ["import", "from", "as", "use", "mod", "pub", "type", "self"].contains(&word)
        };
        self.words(&binding.name)
            .into_iter()
            .filter(move |word| is_name(word) && !is_keyword(word))
    }

    /// The words of each line that is in no test and no definition.
    pub fn loose_lines(&self) -> Vec<&str> {
        let is_defined = |at: usize| {
            let next = self.definitions.partition_point(|one| one.span.end <= at);
            self.definitions
                .get(next)
                .is_some_and(|one| one.span.start <= at)
        };
        let mut start = 0;
        let lines = self.text.split_inclusive('\n').map(|line| {
            start += line.len();
            start - line.trim_start().len()..start - (line.len() - line.trim_end().len())
        });
        let lines = lines.filter(|line| {
            !line.is_empty() && self.is_test_code(line.start) && !self.is_in_test(line.start)
        });
        // `const` comes before the definition, and a `;` after it.
        let loose = lines.filter(|line| {
            ![
                line.start,
                line.start.midpoint(line.end),
                line.end.saturating_sub(2),
            ]
            .into_iter()
            .any(is_defined)
        });
        loose
            .map(|line| self.source.code.of(&line))
            .filter(|words| !words.is_empty())
            .collect()
    }

    /// The names of the definitions that `is_one` picks, and of those that use them.
    pub fn names_leading_to(&self, is_one: impl Fn(&Binding) -> bool) -> BTreeSet<&str> {
        const MOST_STEPS: usize = 4;
        let picked = self.definitions.iter().filter(|one| is_one(one));
        let mut names: BTreeSet<_> = picked.flat_map(|one| self.names(one)).collect();
        for _ in 0..MOST_STEPS {
            let uses = |one: &&Binding| {
                !one.is_import
                    && self
                        .words(&one.span)
                        .iter()
                        .any(|word| names.contains(word))
            };
            let users: Vec<_> = self
                .definitions
                .iter()
                .filter(uses)
                .flat_map(|one| self.names(one))
                .collect();
            names.extend(users);
        }
        names
    }
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && !word.contains('"')
}
