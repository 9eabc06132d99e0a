//! Finds a test in the text of its file, to show it to a person or to take it out. Pure.

use super::evidence::{Quote, TestRow};
use super::languages::syntax::{Item, Kind, Source};
use super::languages::{TestId, function_name};
use super::scenario::TestRef;
use crate::sys::process::redact;
use crate::sys::text::shorten;

const QUOTE_CHARS: usize = 1200;

/// Of a whole file, it quotes the tests that are among the `changed` ones, if any is.
pub fn assertions(test: &TestRef, text: &str, changed: &[TestRow]) -> Quote {
    let mut quote = Quote {
        path: test.path.clone(),
        line: 1,
        assertions: String::new(),
    };
    let Ok(source) = Source::read(&test.path, text) else {
        return quote;
    };
    let mut items = items(&source, test);
    let is_changed = |item: &&Item| {
        changed
            .iter()
            .any(|row| row.path == test.path && row.line == item.line)
    };
    if test.name.is_none() && items.iter().any(is_changed) {
        items.retain(is_changed);
    }
    let mut spans = Vec::from_iter(
        items
            .iter()
            .flat_map(|item| source.assertions_in(&item.span)),
    );
    if source.outline.items.is_empty() {
        spans.extend(&source.assertions);
    }
    spans.dedup();
    let lines = Vec::from_iter(spans.into_iter().map(|span| text[span.clone()].trim()));
    quote.assertions = shorten(&redact(&lines.join("\n")), QUOTE_CHARS);
    quote.line = items.first().map_or(1, |item| item.line);
    quote
}

/// The test's own text, or else that of its file.
pub fn text_of<'t>(test: &TestRef, text: &'t str) -> &'t str {
    lines_of(test, text).map_or(text, |lines| &text[lines])
}

/// `text` without the test, if it can be told from the others.
pub fn without(test: &TestRef, text: &str) -> String {
    lines_of(test, text).map_or(text.into(), |lines| {
        [&text[..lines.start], &text[lines.end..]].concat()
    })
}

fn lines_of(test: &TestRef, text: &str) -> Option<std::ops::Range<usize>> {
    let source = Source::read(&test.path, text).ok()?;
    let [item] = items(&source, test)[..] else {
        return None;
    };
    let start = text[..item.span.start].trim_end_matches([' ', '\t']).len();
    let rest = regex!(r"^;?[ \t\r]*\n?").find(&text[item.span.end..])?;
    test.name
        .is_some()
        .then_some(start..item.span.end + rest.end())
}

fn items<'s>(source: &'s Source, test: &TestRef) -> Vec<&'s Item> {
    let outline = &source.outline;
    let wanted = test.titles();
    let tests = || outline.items.iter().filter(|item| item.kind == Kind::Test);
    let named = Vec::from_iter(tests().filter(|item| {
        let mut titles = Vec::from_iter(
            outline
                .around(item.span.start)
                .map(|at| outline.items[at].name.clone()),
        );
        titles.reverse();
        TestId {
            titles,
            ..TestId::default()
        }
        .is_named(&wanted)
    }));
    match named.is_empty() {
        // It may be one case of a test, or have its runner's own groups around it.
        true => tests()
            .filter(|item| wanted.iter().any(|title| function_name(title) == item.name))
            .collect(),
        false => named,
    }
}

#[test]
fn a_test_is_quoted_and_taken_out_by_its_runners_name_for_it() {
    for (path, name, kept, test, assertion) in [
        (
            "test_a.py",
            "test_b[1]",
            "def test_a():\n    assert a()\n",
            "@mark\ndef test_b():\n    x = 1\n    assert b(x)\n",
            "assert b(x)",
        ),
        (
            "a.test.js",
            "is b",
            "it('is a', () => { assert(a()) });\n",
            "it('is b', () => { expect(b()).toBe(1) });\n",
            "expect(b()).toBe(1)",
        ),
        (
            "tests/a.rs",
            "b",
            "#[test]\nfn a() { assert!(a()) }\n",
            "#[test]\nfn b() { assert!(b()) }\n",
            "assert!(b())",
        ),
    ] {
        let text = format!("{kept}{test}");
        let named = TestRef {
            path: path.into(),
            name: Some(name.into()),
        };
        assert_eq!(
            (text_of(&named, &text), &*without(&named, &text)),
            (test, kept)
        );
        assert_eq!(assertions(&named, &text, &[]).assertions, assertion);
        assert_eq!(
            assertions(&TestRef::file(path), &text, &[])
                .assertions
                .lines()
                .count(),
            2
        );
        assert_eq!(without(&TestRef::file(path), test), test);
    }
}
