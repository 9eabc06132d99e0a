//! A test as its file spells it, so that a runner's results can be put to it.

use regex::Regex;

use super::test_code::TestCode;
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::{Effect, Item, Kind};

spelled!(Edit {
    New = "new",
    Edited = "edited",
    /// Only a helper, table, fixture or snapshot that it uses was edited.
    Fixture = "fixture",
    Unchanged = "unchanged",
});

/// A file whose tests a change adds, edits or may affect.
#[derive(Clone)]
pub struct TestsOfFile {
    pub path: String,
    pub is_new: bool,
    /// All of them. Empty if caf cannot read them from its text.
    pub tests: Vec<ListedTest>,
    /// The change adds code to it that may make tests in a way that caf cannot read.
    pub may_have_more: bool,
}

#[derive(Clone)]
pub struct ListedTest {
    pub name: String,
    /// The classes, modules and `describe`s around it, outermost first.
    pub groups: Vec<String>,
    pub line: usize,
    pub edit: Edit,
    pub asserts_nothing: bool,
    /// What its runner may call it, if that is put together at run time.
    pub title_pattern: Option<Regex>,
    /// It has a mark that skips it, perhaps under a condition.
    pub may_be_skipped: bool,
    /// Its runner names it even if it is skipped, unless the process ends first.
    pub always_reports: bool,
}

impl ListedTest {
    /// The test with this index among the items of `code`.
    pub(super) fn new(code: &TestCode, index: usize, edit: Edit) -> Self {
        let (text, item) = (&code.text, &code.source.outline.items[index]);
        let is_function = dialect(&code.path).tests_are_functions;
        let marks = code.source.marks_on(Some(index));
        let may_be_skipped = marks
            .iter()
            .any(|mark| matches!(mark.effect, Effect::Skips | Effect::ExpectsFailure));
        let is_generated = regex!(
            r"rstest|test_case|parameterized|\bdata\(|\beach\b|\$|%[a-z]|#\{|^func (Fuzz|Example)"
        )
        .is_match(&text[item.span.start..item.body.start]);
        let is_at_top = text[..item.span.start]
            .chars()
            .next_back()
            .is_none_or(|before| before == '\n');
        let is_plain = is_function || code.words(&item.name_span).len() == 1;
        Self {
            name: if is_plain {
                item.name.clone()
            } else {
                crate::sys::text::shorten(&text[item.name_span.clone()], 200)
            },
            groups: groups(code, item),
            line: item.line,
            edit,
            asserts_nothing: false,
            title_pattern: title_pattern(code, item, is_generated)
                .filter(|_| edit != Edit::Unchanged || is_generated || !is_plain),
            may_be_skipped,
            always_reports: is_at_top
                && regex!(r#"^(test|it)\(["'][\w ,.-]*\w["'],"#).is_match(&text[item.span.clone()]),
        }
    }

    /// Whether the change touches the test's own text.
    pub fn is_own(&self) -> bool {
        matches!(self.edit, Edit::New | Edit::Edited)
    }
}

pub(super) fn groups(code: &TestCode, test: &Item) -> Vec<String> {
    let outline = &code.source.outline;
    let around = outline
        .around(test.span.start)
        .map(|index| &outline.items[index]);
    let outer = around
        .filter(|item| item.span != test.span && matches!(item.kind, Kind::Group | Kind::Test));
    Vec::from_iter(outer.map(|item| item.name.clone()))
        .into_iter()
        .rev()
        .collect()
}

fn title_pattern(code: &TestCode, test: &Item, is_generated: bool) -> Option<Regex> {
    let (lead, words) = (
        &code.text[test.span.start..test.name_span.start],
        code.words(&test.name_span),
    );
    let pattern = if dialect(&code.path).any_title.is_match(lead) {
        ".*".to_owned()
    } else if regex!(r"\b(def|fn|func) $").is_match(lead) {
        is_generated.then(|| format!("{}_.*", regex::escape(&test.name)))?
    } else {
        let gaps = regex!(r"(?s)[$#]\{.*\}|\$[\w.#]+|%[a-z#%$]|\\(u\{?[0-9a-fA-F]+\}?|x..|.)");
        let part = |word: &&str| match word.strip_prefix('"') {
            Some(text) => Vec::from_iter(gaps.split(text).map(regex::escape)).join(".*"),
            None => ".*".to_owned(),
        };
        Some(words.iter().map(part).collect::<String>()).filter(|pattern| pattern.contains(".*"))?
    };
    Regex::new(&format!("(?s)^{pattern}$")).ok()
}
