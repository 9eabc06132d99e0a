//! The tests that run in one file, each with its assertions and marks.

use std::collections::HashMap;

use super::assertion::Assertion;
use crate::change::is_test_material;
use crate::ecosystems::{may_hold_inline_tests, of_file};
use crate::syntax::{Effect, Item, Kind, Mark, Source, Span, TooTangled, is_readable};

/// A test, or with `Kind::Helper` what its file holds outside tests. Code is held as fingerprints.
pub struct Test<'a> {
    /// The index of the changed file.
    pub file: usize,
    pub path: &'a str,
    pub kind: Kind,
    pub name: String,
    pub line: usize,
    pub body: u64,
    /// With its decorators or attributes.
    pub whole: u64,
    /// It stands for several tests, which get names of their own.
    is_generated: bool,
    /// It is a call such as `test("adds", …)`, within nothing.
    is_plain_call: bool,
    pub assertions: Vec<Assertion>,
    pub marks: Vec<Mark>,
}

/// A test that a change adds or edits.
pub struct OwnTest {
    pub path: String,
    pub name: String,
    /// It has a mark that skips it, perhaps under a condition.
    pub may_be_skipped: bool,
    /// Whether its runner calls it by this very name, which is not so for a title that is put together.
    pub is_reported_by_name: bool,
    /// Its runner names it even if it is skipped, unless the process ends first.
    pub always_reports: bool,
}

impl Test<'_> {
    pub fn as_own(&self) -> OwnTest {
        let is_function = [".py", ".go", ".rs"].iter().any(|end| self.path.ends_with(end));
        let may_be_skipped =
            self.marks.iter().any(|mark| matches!(mark.effect, Effect::Skips | Effect::ExpectsFailure));
        OwnTest {
            path: self.path.into(),
            name: self.name.clone(),
            may_be_skipped,
            is_reported_by_name: !self.is_generated && (is_function || may_be_skipped),
            always_reports: self.is_plain_call,
        }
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
    pub fn read(
        file: usize,
        path: &'a str,
        text: &str,
        is_production: bool,
        renames: &HashMap<&str, &str>,
    ) -> Result<Self, TooTangled> {
        let is_test_file = is_test_material(path) && !is_production;
        if text.is_empty() || !is_readable(path) || !(is_test_file || may_hold_inline_tests(path)) {
            return Ok(Self::default());
        }
        let source = Source::read(path, text)?;
        let (code, outline) = (&source.code, &source.outline);
        let is_collected = of_file(path).is_none_or(|ecosystem| ecosystem.collects(path));
        let is_test_code = |at| is_test_file || outline.is_test_code(at);
        let runs = |item: &Item| match item.kind {
            Kind::Test => is_collected,
            Kind::Module => is_test_code(item.span.start) && (is_test_file || item.name.contains("test")),
            _ => false,
        };
        let listed = |span: &Span| {
            let words: Vec<_> =
                code.words_in(span).into_iter().map(|word| renames.get(word).copied().unwrap_or(word)).collect();
            Assertion::new(&words, code.line(span.start))
        };
        let is_generated = |item: &Item| {
            let lead = &text[item.span.start..item.body.start];
            regex!(r"rstest|test_case|parameterized|\bdata\(|\beach\b|\$|%[a-z]|#\{|^func (Fuzz|Example)")
                .is_match(lead)
        };
        let tests = outline.items.iter().enumerate().filter(|(_, item)| runs(item)).map(|(at, item)| Test {
            file,
            path,
            kind: item.kind,
            name: item.name.clone(),
            line: item.line,
            body: code.fingerprint(&item.body),
            whole: code.fingerprint(&item.span),
            is_generated: is_generated(item),
            is_plain_call: text[..item.span.start].chars().next_back().is_none_or(|before| before == '\n')
                && regex!(r#"^(test|it)\(["'][\w ,.-]*\w["'],"#).is_match(&text[item.span.clone()]),
            assertions: source.assertions_in(&item.span).iter().map(listed).collect(),
            marks: source.marks_on(Some(at)),
        });
        let is_outside_tests =
            |span: &&Span| is_test_code(span.start) && !outline.around(span.start).any(|at| runs(&outline.items[at]));
        let rest = Test {
            file,
            path,
            kind: Kind::Helper,
            name: String::new(),
            line: 1,
            body: 0,
            whole: 0,
            is_generated: false,
            is_plain_call: false,
            assertions: source.assertions.iter().filter(is_outside_tests).map(listed).collect(),
            marks: if outline.items.is_empty() { source.marks_on(None) } else { Vec::new() },
        };
        // A fixture may be broken on purpose.
        let errors = source.errors.iter().filter(|_| is_collected && !is_fixture(path));
        let errors = errors.filter(|span| is_test_code(span.start) || is_test_code(span.start.saturating_sub(1)));
        let errors = errors.map(|span| Unparsed {
            fingerprint: code.fingerprint(span),
            line: code.line(span.start),
            may_hide_tests: regex!(r"^(x?it$|x?test|x?describe$|expect$|assert|skip|only$)").is_match(code.of(span)),
        });
        Ok(Self { tests: tests.chain([rest]).collect(), errors: errors.collect() })
    }
}

/// Whether the file is in a folder that by custom holds what tests read, rather than tests.
fn is_fixture(path: &str) -> bool {
    regex!(r"(?i)(^|/)(_*fixtures?_*|(test[-_]?)?data|resources|samples|inputs?|ui|[\w-]*fail)/").is_match(path)
}
