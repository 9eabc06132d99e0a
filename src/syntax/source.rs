//! One file, read.

use std::cmp::Reverse;

use super::capture::{Capture, Kind, Role, Span, outermost, starting_in};
use super::code::Code;
use super::languages::{Language, extension};
use super::lines::{self, Style};
use super::marks::{Mark, Marks};
use super::outline::Outline;
use super::parse::{TooTangled, parse};

/// Every list is in the order of the text.
pub struct Source {
    pub code: Code,
    pub outline: Outline,
    /// Assertions, expected values and the rows of tables.
    pub assertions: Vec<Span>,
    #[cfg_attr(not(test), allow(dead_code, reason = "the audit sees comments only as gaps in the code"))]
    pub comments: Vec<Span>,
    /// The options of a test runner that the code sets, by name.
    pub settings: Vec<(String, Span)>,
    /// Where each syntax error starts, and the tokens that it left loose. The rest was read all the same.
    pub errors: Vec<Span>,
    marks: Marks,
}

impl Source {
    /// A file in no known language is read as a shell script.
    pub fn read(path: &str, text: &str) -> Result<Self, TooTangled> {
        let mut languages = Language::all_for(path);
        let Some(language) = languages.next() else {
            let style = Style::of(extension(path)).unwrap_or(Style::Shell);
            return Ok(Self::new(text, lines::captures(style, text), Vec::new()));
        };
        let unread = |parsed: &Result<(_, Vec<Span>), _>| {
            parsed.as_ref().map_or(usize::MAX, |(_, errors)| errors.iter().map(|error| error.len() + 1).sum())
        };
        let first = parse(language, text);
        let second = languages.next().filter(|_| unread(&first) > 0).map(|language| parse(language, text));
        let (captures, errors) = second.filter(|second| unread(second) < unread(&first)).unwrap_or(first)?;
        Ok(Self::new(text, captures, errors))
    }

    fn new(text: &str, mut captures: Vec<Capture>, mut errors: Vec<Span>) -> Self {
        errors.sort_by_key(|span| span.start);
        captures.sort_by_key(|capture| (capture.span.start, Reverse(capture.span.end), capture.role));
        captures.dedup_by_key(|capture| (capture.span.clone(), capture.role));
        let with = |role| captures.iter().filter(move |capture| capture.role == role);
        let spans = |role| outermost(with(role).map(|capture| capture.span.clone()));
        let code = Code::new(text, &captures);
        let outline = Outline::new(&captures, &code);
        let mut assertions = spans(Role::Assertion);
        assertions.retain(|span| {
            let is_redefined = |at: usize| outline.items[at].kind == Kind::Redefined;
            !code.of(span).is_empty() && !outline.around(span.start).next().is_some_and(is_redefined)
        });
        Self {
            marks: Marks::new(&captures, &code, &outline, &assertions),
            comments: spans(Role::Comment),
            settings: with(Role::Setting).map(|one| (code.of(&one.name).to_owned(), one.span.clone())).collect(),
            errors,
            code,
            outline,
            assertions,
        }
    }

    pub fn assertions_in(&self, span: &Span) -> &[Span] {
        starting_in(&self.assertions, span, |assertion| assertion.start)
    }

    /// The marks that reach the item with this index, or with `None` the whole file.
    pub fn marks_on(&self, item: Option<usize>) -> Vec<Mark> {
        self.marks.on(item, &self.outline, &self.assertions)
    }
}

/// The code of a Rust file's own tests, if it has any, without layout and comments.
pub fn inline_tests(rust: &str) -> Option<String> {
    let source = Source::read(".rs", rust).ok()?;
    let parts: Vec<_> = source.outline.test_code.iter().map(|span| source.code.of(span)).collect();
    (!parts.is_empty()).then(|| parts.join("\n"))
}
