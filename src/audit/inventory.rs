//! The tests of a file, each with its assertions and marks.

use std::collections::HashMap;

use super::marks::{self, Mark};
use super::outline::{self, Item, Kind, around};
use super::paths::{Language, is_collected, is_test_material};
use super::tokens::{Source, Span, starting_in};
use super::{assertions, short};

/// Weighing a mark against a test costs about as much as this many looks at a token.
const STEPS_PER_MARK: usize = 20;

/// A test, or with `Kind::Other` what its file holds outside tests.
pub struct Test<'a> {
    /// The index of the changed file.
    pub file: usize,
    pub path: &'a str,
    pub kind: Kind,
    pub name: String,
    pub line: usize,
    pub body: String,
    /// Fingerprints, with their lines.
    pub assertions: Vec<(String, usize)>,
    pub marks: Vec<Mark>,
}

impl Test<'_> {
    pub fn title(&self) -> String {
        match self.kind {
            Kind::Test => format!("test `{}`", short(&self.name)),
            Kind::Module => format!("test module `{}`", short(&self.name)),
            Kind::Redefined | Kind::Other => "the file".to_owned(),
        }
    }
}

/// `None` if the file is past the limits of [`Source`].
pub fn tests_in<'a>(file: usize, path: &'a str, text: &str) -> Option<Vec<Test<'a>>> {
    let language = Language::of(path).filter(|&language| language == Language::Rust || is_test_material(path));
    let Some(language) = language.filter(|_| !text.is_empty()) else { return Some(Vec::new()) };
    let source = Source::new(text, language);
    let items = outline::items(&source);
    let for_tests = |item: &Item| (item.span.start..item.name_at).any(|at| source.reads(at, "cfg ( test"));
    let for_tests: Vec<_> = items.iter().take_while(|_| !source.is_past_limit()).map(for_tests).collect();
    source.spend(1).then_some(())?;
    let is_test_code = |at| is_test_material(path) || around(&items, at).any(|index| for_tests[index]);
    let runs = |item: &&Item| match item.kind {
        Kind::Test => is_collected(path, language),
        Kind::Module => is_test_code(item.name_at) && (is_test_material(path) || item.name.contains("test")),
        Kind::Redefined | Kind::Other => false,
    };
    let mut assertions = assertions::find(&source);
    assertions.retain(|found| !around(&items, found.start).any(|index| items[index].kind == Kind::Redefined));
    let marks = marks::find(&source, text, &assertions);
    let innermost = |at: usize| around(&items, at).find(|&index| !is_set_up(&items[index]));
    let listed = |span: &Span| (source.fingerprint(span.clone()), source.line(span.start));
    let applies = |mark: &Mark, span: &Span| {
        let owner = innermost(mark.at).map(|index| &items[index]);
        // A Rust attribute on an import or a field says nothing about the module around it.
        let is_attribute = language == Language::Rust && source.word_before(mark.at, 2) == "#";
        if is_attribute && !owner.is_some_and(|item| mark.at < item.name_at || item.kind == Kind::Test) {
            return false;
        }
        let scope = owner.map_or(source.all(), |item| item.span.clone());
        let covers = scope.start <= span.start && span.end <= scope.end;
        match mark.effect {
            marks::FOCUSED => true,
            _ if mark.cuts_short() => {
                (scope == *span || (covers && mark.exits()))
                    && !starting_in(&assertions, &(mark.at..span.end)).is_empty()
            }
            _ => covers,
        }
    };
    let mut by_owner = HashMap::<_, Vec<_>>::new();
    for (index, mark) in marks.iter().enumerate() {
        by_owner.entry(innermost(mark.at).filter(|_| mark.effect != marks::FOCUSED)).or_default().push(index);
    }
    let marks_on = |span: &Span| {
        let owners = around(&items, span.start).map(Some).chain([None]);
        let near = owners.filter_map(|owner| by_owner.get(&owner)).flatten();
        let near = near.take_while(|&&index| source.spend(STEPS_PER_MARK + marks[index].condition.len()));
        let mut found: Vec<_> = near.filter(|&&index| applies(&marks[index], span)).collect();
        found.sort();
        found.into_iter().map(|&index| marks[index].clone()).collect()
    };
    let is_loose =
        |span: &&Span| is_test_code(span.start) && !around(&items, span.start).any(|index| runs(&&items[index]));

    let tests = items.iter().filter(runs).take_while(|_| !source.is_past_limit()).map(|item| Test {
        file,
        path,
        kind: item.kind,
        name: item.name.clone(),
        line: source.line(item.name_at),
        body: source.fingerprint(item.name_at + 1..item.span.end),
        assertions: starting_in(&assertions, &item.span).iter().map(listed).collect(),
        marks: marks_on(&item.span),
    });
    let rest = Test {
        file,
        path,
        kind: Kind::Other,
        name: String::new(),
        line: 1,
        body: String::new(),
        assertions: assertions.iter().filter(is_loose).map(listed).collect(),
        marks: if items.is_empty() { marks_on(&source.all()) } else { Vec::new() },
    };
    Some(tests.chain([rest]).collect()).filter(|_| !source.is_past_limit())
}

/// A skip in one of these reaches the tests around it.
fn is_set_up(item: &Item) -> bool {
    ["setUp", "setup_", "load_tests"].iter().any(|start| item.name.starts_with(start))
}
