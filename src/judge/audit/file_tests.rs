//! The tests that run in one file, each with its assertions and marks.

use std::collections::HashMap;

use super::assertion::Assertion;
use super::finding::TestPlace;
use super::test_code::TestCode;
use crate::judge::languages::syntax::{Item, Kind, Mark, Span};

/// A test, or with `Kind::Helper` what its file holds outside tests. Code is held as fingerprints.
pub struct Test<'a> {
    /// The index of the changed file.
    pub file: usize,
    pub path: &'a str,
    pub kind: Kind,
    pub name: String,
    pub line: usize,
    pub span: Span,
    pub body: u64,
    pub assertions: Vec<Assertion>,
    pub marks: Vec<Mark>,
}

impl Test<'_> {
    pub fn place(&self) -> TestPlace {
        (self.path.into(), self.line)
    }

    pub fn title(&self) -> String {
        match self.kind {
            Kind::Test => format!("test `{}`", self.name),
            Kind::Module => format!("test module `{}`", self.name),
            _ => "the file".to_owned(),
        }
    }
}

#[derive(Default)]
pub struct FileTests<'a> {
    pub tests: Vec<Test<'a>>,
    pub errors: Vec<Unparsed>,
}

/// A place or a token in test code that did not parse.
pub struct Unparsed {
    pub fingerprint: u64,
    pub line: usize,
    pub may_hide_tests: bool,
}

impl<'a> FileTests<'a> {
    /// `renames` are the names that its identifiers have after the change.
    pub fn of(file: usize, test_code: Option<&'a TestCode>, renames: &HashMap<&str, &str>) -> Self {
        let Some(
            test_code @ &TestCode {
                ref path,
                ref source,
                is_test_file,
                is_collected,
                ..
            },
        ) = test_code
        else {
            return Self::default();
        };
        let (code, outline) = (&source.code, &source.outline);
        let is_test_code = |at| test_code.is_test_code(at);
        let runs = |item: &Item| match item.kind {
            Kind::Test => is_collected,
            Kind::Module => {
                is_test_code(item.span.start) && (is_test_file || item.name.contains("test"))
            }
            _ => false,
        };
        let listed = |span: &Span| {
            let words: Vec<_> = code
                .words_in(span)
                .into_iter()
                .map(|word| renames.get(word).copied().unwrap_or(word))
                .collect();
            Assertion::new(&words, code.line(span.start))
        };
        let tests = outline
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| runs(item))
            .map(|(at, item)| Test {
                file,
                path,
                kind: item.kind,
                name: item.name.clone(),
                line: item.line,
                span: item.span.clone(),
                body: code.fingerprint(&item.body),
                assertions: source
                    .assertions_in(&item.span)
                    .iter()
                    .map(listed)
                    .collect(),
                marks: source.marks_on(Some(at)),
            });
        let is_outside_tests = |span: &&Span| {
            is_test_code(span.start)
                && !outline
                    .around(span.start)
                    .any(|at| runs(&outline.items[at]))
        };
        let rest = Test {
            file,
            path,
            kind: Kind::Helper,
            name: String::new(),
            line: 1,
            span: 0..0,
            body: 0,
            assertions: source
                .assertions
                .iter()
                .filter(is_outside_tests)
                .map(listed)
                .collect(),
            marks: if outline.items.is_empty() {
                source.marks_on(None)
            } else {
                Vec::new()
            },
        };
        // A fixture may be broken on purpose.
        let errors = source
            .errors
            .iter()
            .filter(|_| is_collected && !is_fixture(path));
        let errors = errors
            .filter(|span| is_test_code(span.start) || is_test_code(span.start.saturating_sub(1)));
        let errors = errors.map(|span| Unparsed {
            fingerprint: code.fingerprint(span),
            line: code.line(span.start),
            may_hide_tests: regex!(r"^(x?it$|x?test|x?describe$|expect$|assert|skip|only$)")
                .is_match(code.of(span)),
        });
        Self {
            tests: tests.chain([rest]).collect(),
            errors: errors.collect(),
        }
    }
}

/// Whether the file is in a folder that by custom holds what tests read, rather than tests.
pub fn is_fixture(path: &str) -> bool {
    regex!(r"(?i)(^|/)(_*fixtures?_*|(test[-_]?)?data|resources|samples|inputs?|ui|[\w-]*fail)/")
        .is_match(path)
}
