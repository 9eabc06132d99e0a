//! Tests with no assertion, or only with ones that cannot fail. In doubt, a test asserts something.

use std::collections::BTreeSet;

use super::aliases::aliases;
use super::finding::Finding;
use super::listed_test::{Edit, TestsOfFile};
use super::test_code::{BothEnds, Search, TestCode, is_name};
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::{Effect, Item, Span};

pub fn findings(files: &[TestsOfFile]) -> Vec<Finding> {
    let of_file = |file: &TestsOfFile| -> Vec<_> {
        let hollow = file
            .tests
            .iter()
            .filter(|test| test.asserts_nothing && test.edit == Edit::New);
        hollow
            .map(|test| Finding::new(&file.path, test.line, format!("`{}`", test.name)))
            .collect()
    };
    files.iter().flat_map(of_file).collect()
}

/// Their places among the tests of `code`. Only those are examined that `is_wanted` says.
pub fn hollow_tests(
    code: &TestCode,
    is_wanted: &[bool],
    changed: &[BothEnds],
    search: Search,
) -> Vec<usize> {
    let aliases = aliases(code);
    let uses_alias = |test: &Item| {
        !aliases.is_empty()
            && code
                .words(&test.body)
                .iter()
                .any(|word| aliases.contains(word))
    };
    let is_suspect = |(at, (index, test)): &(usize, (usize, &Item))| {
        let is_skipped = || {
            code.source
                .marks_on(Some(*index))
                .iter()
                .any(|mark| mark.effect == Effect::Skips)
        };
        is_wanted[*at]
            && !asserts(code, &test.span)
            && !uses_alias(test)
            && !needs_no_assertion(code, test)
            && !is_skipped()
    };
    let suspects: Vec<_> = code
        .tests()
        .enumerate()
        .filter(is_suspect)
        .map(|(at, (_, test))| (at, test))
        .collect();
    let sought: BTreeSet<_> = suspects
        .iter()
        .flat_map(|(_, test)| called(code, &test.body))
        .collect();
    if sought.is_empty() {
        return suspects.into_iter().map(|(at, _)| at).collect();
    }
    let helpers = asserting_helpers(sought, code, changed, search);
    // A library's helper cannot be read, so its name must do. The change's own code can.
    let is_code_under_test = |name: &str| {
        let mut sources = changed
            .iter()
            .map(|ends| ends.file)
            .filter(|file| !file.is_test());
        sources.any(|file| file.after.contains(name))
    };
    let is_helper = |name: &String| {
        let sounds_so =
            regex!(r"^_?(?i:check|verify|ensure|must|test|run_?test|compare|match|snap)")
                .is_match(name);
        helpers.contains(name.as_str()) || (sounds_so && !is_code_under_test(name))
    };
    suspects
        .into_iter()
        .filter(|(_, test)| !called(code, &test.body).iter().any(is_helper))
        .map(|(at, _)| at)
        .collect()
}

fn called(code: &TestCode, span: &Span) -> Vec<String> {
    let calls = regex!(r"(\w+)(?:!|::<.*?>|<[\w, ]*>)?\(|(?m:^\s*(\w+)(?:$| [^=]))");
    calls
        .captures_iter(&code.text[span.clone()])
        .map(|call| call.extract::<1>().1[0].to_owned())
        .collect()
}

/// The names of the helpers that assert, themselves or through others, starting from those that are `sought`.
fn asserting_helpers(
    mut sought: BTreeSet<String>,
    code: &TestCode,
    changed: &[BothEnds],
    search: Search,
) -> BTreeSet<String> {
    const MOST_FILES_AWAY: usize = 3;
    let mut helpers = BTreeSet::new();
    for _ in 0..MOST_FILES_AWAY {
        let others = TestCode::unchanged_with(&sought, changed, search);
        let files: Vec<_> = others
            .iter()
            .chain(changed.iter().filter_map(BothEnds::after))
            .chain([code])
            .collect();
        for file in files.iter().cycle().take(MOST_FILES_AWAY * files.len()) {
            let calls_helper =
                |span: &Span| called(file, span).iter().any(|name| helpers.contains(name));
            let found = file.names_leading_to(|one| {
                !one.is_import && (asserts(file, &one.span) || calls_helper(&one.span))
            });
            helpers.extend(found.into_iter().map(str::to_owned));
        }
        let is_open = |name: &str| sought.contains(name) && !helpers.contains(name);
        let further = files.iter().flat_map(|file| {
            let open = file
                .definitions
                .iter()
                .filter(|one| !one.is_import && file.names(one).any(is_open));
            open.flat_map(|one| called(file, &one.span))
        });
        let further: Vec<_> = further.filter(|name| !sought.contains(name)).collect();
        if further.is_empty() {
            break;
        }
        sought.extend(further);
    }
    helpers
}

/// An example, a fuzz target, a benchmark, a test of what compiles, or one whose function is elsewhere.
fn needs_no_assertion(code: &TestCode, test: &Item) -> bool {
    let body = code.source.code.of(&test.body);
    regex!(r"^(Example|Fuzz)").is_match(&test.name)
        || regex!(r"\A\s*,\s*[\w.]+\s*\)\z").is_match(&code.text[test.body.clone()])
        || regex!(r"\b(benchmark|satisfies|trybuild|trycmd)\b").is_match(body)
        || code.text[test.body.clone()].contains("@ts-expect-error")
        || dialect(&code.path).needs_no_assertion.is_match(body)
}

fn asserts(code: &TestCode, span: &Span) -> bool {
    let mut start = span.start;
    let mut parts = Vec::new();
    for idle in code
        .source
        .assertions_in(span)
        .iter()
        .filter(|one| cannot_fail(code, one, span))
    {
        parts.push(start..idle.start);
        start = idle.end;
    }
    parts.push(start..span.end);
    // The name of a test asserts nothing.
    let outline = &code.source.outline;
    let name = outline
        .around(span.start)
        .next()
        .map(|at| &outline.items[at])
        .filter(|item| item.span == *span);
    let name = name.map_or("", |item| code.source.code.of(&item.name_span));
    let words = parts
        .iter()
        .flat_map(|part| code.words(part))
        .filter(|word| *word != name);
    let text = words
        .map(|word| if word.contains('"') { "\"" } else { word })
        .collect::<Vec<_>>()
        .join(" ");
    let anywhere = regex!(
        r"(?x) (?i:assert) | \b(expect|should|refute|must_|wont_)\w* | Expect | \b(raises|warns|deprecated_call|throws|rejects|raise|throw|fail|flunk|panic|unreachable)\b
        | \b(unwrap\w*|raise_for_status|fnmatch_lines|verify\w*|is_expected|then)\b | \b(get|find)(All)?By[A-Z] | check\ =\ True
        | \b(ok|equal|\w+Equal|doesNot(Throw|Reject))\b | \.\ (Error|Fatal|Fail)\w*"
    );
    anywhere.is_match(&regex!(r"\b(?i:expected)\w* ").replace_all(&text, ""))
        || dialect(&code.path).asserts.is_match(&text)
        || regex!(r"\(\s*expected\s*=").is_match(&code.text[span.clone()])
}

/// `within` is the test or helper around the assertion.
fn cannot_fail(code: &TestCode, assertion: &Span, within: &Span) -> bool {
    let text = &code.text[assertion.clone()];
    let is_true_anyway = regex!(
        r"(?x) ^(assert(!|True|\.ok|\.isTrue|\.True)?|ok|require\.True)[\ (]+(t,\ *)?([tT]rue|1)\s*(\)|,|$)
        | ^expect\(true\)\.toBeTruthy\(\)$ | ^assert\ .*\ or\ True$ | ^assert(!|\.ok|True)?\(.*\|\|\ true\)$"
    );
    // With no matcher, nothing is compared.
    let has_no_matcher = regex!(r"^expect\([\w.]*(\([^()]*\))?\)$").is_match(text)
        && code.text[assertion.end..].starts_with([';', '\n', '\r'])
        && !code.text[..assertion.start].ends_with('.');
    let equality = regex!(
        r"(?x) ^assert\ ([^\s()]+)\ ==\ ([^\s()]+)$
        | ^assert(?:_eq!|_equal|Equals?|\.(?:strict|deep|deepStrict)?[eE]qual)[\ (](?:t,\ )?([^\s(),]+),\ ([^\s(),]+)\)?$
        | ^expect\(([^\s()]+)\)\.to(?:Be|Equal|StrictEqual|\ be|\ eq)[\ (]([^\s()]+)\)?$"
    );
    let compared = equality.captures(text).map(|found| found.extract().1);
    // A test may mean that a thing equals itself.
    let is_of_equality = || {
        let head = code.text[within.clone()]
            .lines()
            .take(3)
            .collect::<String>();
        regex!(r"(?i)(fn|def|func|void|it\(|test\()[^\n(]*(eq|same|self|reflex|ident|hash|compar)")
            .is_match(&head)
    };
    is_true_anyway.is_match(text)
        || has_no_matcher
        || (dialect(&code.path).is_always_true)(text)
        || compared.is_some_and(|[one, other]| one == other && !(is_name(one) && is_of_equality()))
}
