//! One file, read.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::capture::{Capture, Kind, Role, Span, outermost, starting_in};
use super::code::Code;
use super::lines::{self, Style};
use super::marks::{Mark, Marks};
use super::outline::Outline;
use super::parse::{TooTangled, parse};
use crate::judge::languages::dialects::{extension, grammars};

/// Every list is in the order of the text.
pub struct Source {
    pub code: Code,
    pub outline: Outline,
    /// Assertions, expected values and the rows of tables.
    pub assertions: Vec<Span>,
    pub comments: Vec<Span>,
    pub docstrings: Vec<Span>,
    pub strings: Vec<Span>,
    /// Also those within others.
    pub bindings: Vec<Binding>,
    pub loops: Vec<Span>,
    pub shortcuts: Vec<Shortcut>,
    /// The options of a test runner that the code sets, by name.
    pub settings: Vec<(String, Span)>,
    /// Where each syntax error starts, and the tokens that it left loose. The rest was read all the same.
    pub errors: Vec<Span>,
    marks: Marks,
}

/// A definition or an import.
#[derive(Clone)]
pub struct Binding {
    pub span: Span,
    /// It may hold several names.
    pub name: Span,
    pub is_import: bool,
}

/// `if condition: return value`, in any of its spellings.
pub struct Shortcut {
    pub condition: Span,
    pub value: Span,
}

impl Source {
    /// A file in no known language is read as a shell script.
    pub fn read(path: &str, text: &str) -> Result<Self, TooTangled> {
        let mut languages = grammars(path);
        let Some(language) = languages.next() else {
            let style = Style::of(extension(path)).unwrap_or(Style::Shell);
            return Ok(Self::new(text, lines::captures(style, text), Vec::new()));
        };
        let unread = |parsed: &Result<(_, Vec<Span>), _>| {
            parsed.as_ref().map_or(usize::MAX, |(_, errors)| {
                errors.iter().map(|error| error.len() + 1).sum()
            })
        };
        let first = parse(language, text);
        let second = languages
            .next()
            .filter(|_| unread(&first) > 0)
            .map(|language| parse(language, text));
        let (captures, errors) = second
            .filter(|second| unread(second) < unread(&first))
            .unwrap_or(first)?;
        Ok(Self::new(text, captures, errors))
    }

    fn new(text: &str, mut captures: Vec<Capture>, mut errors: Vec<Span>) -> Self {
        errors.sort_by_key(|span| span.start);
        captures
            .sort_by_key(|capture| (capture.span.start, Reverse(capture.span.end), capture.role));
        captures.dedup_by_key(|capture| (capture.span.clone(), capture.role));
        let with = |role| captures.iter().filter(move |capture| capture.role == role);
        let spans = |role| outermost(with(role).map(|capture| capture.span.clone()));
        let code = Code::new(text, &captures);
        let outline = Outline::new(&captures, &code);
        let mut assertions = spans(Role::Assertion);
        assertions.retain(|span| {
            let is_redefined = |at: usize| outline.items[at].kind == Kind::Redefined;
            !code.of(span).is_empty()
                && !outline.around(span.start).next().is_some_and(is_redefined)
        });
        let imports: HashSet<_> = with(Role::Import).map(|one| &one.span).collect();
        let binding = |Capture { span, name, .. }: &Capture| Binding {
            name: if name.is_empty() { span } else { name }.clone(),
            is_import: imports.contains(span),
            span: span.clone(),
        };
        let shortcut = |one: &Capture| Shortcut {
            condition: one.condition.clone(),
            value: one.name.clone(),
        };
        Self {
            bindings: captures
                .iter()
                .filter(|one| matches!(one.role, Role::Binding | Role::Import))
                .map(binding)
                .collect(),
            loops: with(Role::Loop).map(|one| one.span.clone()).collect(),
            shortcuts: with(Role::Shortcut).map(shortcut).collect(),
            docstrings: spans(Role::Docstring),
            strings: spans(Role::String),
            marks: Marks::new(&captures, &code, &outline, &assertions),
            comments: spans(Role::Comment),
            settings: with(Role::Setting)
                .map(|one| (code.of(&one.name).to_owned(), one.span.clone()))
                .collect(),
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

/// Whether the file is in a language that is read, with a grammar or by the line.
pub fn is_readable(path: &str) -> bool {
    grammars(path).next().is_some() || Style::of(extension(path)).is_some()
}

/// The code of a source file's own tests, if it has any, without layout and comments.
pub fn inline_tests(path: &str, text: &str) -> Option<String> {
    let source = Source::read(path, text).ok()?;
    let parts: Vec<_> = source
        .outline
        .test_code
        .iter()
        .map(|span| source.code.of(span))
        .collect();
    (!parts.is_empty()).then(|| parts.join("\n"))
}

/// The text `before` with the tests of `now` for its own. `None` if tests differ that lie within other code.
pub fn with_tests_of(path: &str, before: &str, now: &str) -> Option<String> {
    let parts = |text: &str| -> Option<(Vec<_>, Vec<_>)> {
        let Source { code, outline, .. } = Source::read(path, text).ok()?;
        let parts = outline
            .test_code
            .into_iter()
            .map(|span| (code.of(&span).to_owned(), span));
        Some(parts.partition(|(_, span)| span.start == 0 || text[..span.start].ends_with('\n')))
    };
    let ((old, old_inner), (new, new_inner)) = (parts(before)?, parts(now)?);
    if !old_inner
        .iter()
        .map(|(code, _)| code)
        .eq(new_inner.iter().map(|(code, _)| code))
    {
        return None;
    }
    // What is unchanged stays in its place, since a macro must come before its use.
    let is_among =
        |code: &String, parts: &[(String, Span)]| parts.iter().any(|(other, _)| other == code);
    let mut grafted = before.to_owned();
    old.iter()
        .rev()
        .filter(|(code, _)| !is_among(code, &new))
        .for_each(|(_, span)| grafted.replace_range(span.clone(), ""));
    new.iter()
        .filter(|(code, _)| !is_among(code, &old))
        .for_each(|(_, span)| grafted.extend(["\n", &now[span.clone()], "\n"]));
    Some(grafted)
}
