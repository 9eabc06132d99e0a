//! The small faults that can be put into a source file, and the parts of it that no test should have to pin.

use std::cmp::Reverse;

use super::capture::{Span, outermost};
use super::dialect::{Dialect, Topic};
use super::parse;
use super::source::Source;
use crate::judge::languages::dialects::{dialect, extension, grammars};

/// In the order of how often one that survives has shown a real gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FaultKind {
    Boundary,
    Logic,
    ForcedTrue,
    Reverted,
    Returned,
    ForcedFalse,
    Number,
    Truth,
    Arithmetic,
    Deleted,
    Equality,
}

#[derive(Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub span: Span,
    pub replacement: String,
}

pub struct Faults {
    /// In the order of the text.
    pub all: Vec<Fault>,
    /// Comments, annotations, imports, logging, the text of messages, and tests. In order, and none within another.
    ignored: Vec<Span>,
    /// Whether a grammar has read the file.
    pub is_parsed: bool,
}

impl Faults {
    pub fn of(path: &str, text: &str) -> Self {
        let source = Source::read(path, text).ok();
        let Some(matches) =
            grammars(path).find_map(|language| parse::matches(language, Topic::Faults, text))
        else {
            return Self::without_grammar(path, text, source);
        };
        let captured = matches
            .iter()
            .flatten()
            .filter(|(name, _)| *name == "ignored")
            .map(|(_, span)| span.clone());
        let tests = source
            .into_iter()
            .flat_map(|source| source.outline.test_code)
            .filter(|_| dialect(path).inline_tests);
        let mut faults = Self {
            all: Vec::new(),
            ignored: merged(captured.chain(tests)),
            is_parsed: true,
        };
        let with_keyword = |(_, span): &(_, Span)| {
            text[..span.start]
                .trim_end_matches([' ', '('])
                .strip_suffix("if")
                .map_or(span.start, str::len)..span.end
        };
        // A condition that guards only logging decides nothing.
        let idle = matches.iter().filter(|found| {
            found
                .iter()
                .any(|(name, span)| *name == "body" && faults.words(text, span).is_empty())
        });
        faults.ignored = merged(
            idle.flatten()
                .map(with_keyword)
                .chain(faults.ignored.clone()),
        );
        let places = matches
            .iter()
            .flatten()
            .filter(|(_, span)| !faults.is_ignored(span.start));
        faults.all = places
            .flat_map(|(name, span)| at(name, span, text, dialect(path)))
            .collect();
        faults
            .all
            .sort_by_key(|fault| (fault.span.start, fault.kind));
        faults
            .all
            .dedup_by_key(|fault| (fault.span.clone(), fault.kind));
        faults
    }

    fn without_grammar(path: &str, text: &str, source: Option<Source>) -> Self {
        let is_known = super::source::is_readable(path);
        let by_habit = || {
            regex!(r"(?m)^[ \t]*(#|//|--|%|;).*")
                .find_iter(text)
                .map(|comment| comment.range())
                .collect()
        };
        let ignored = source
            .filter(|_| is_known)
            .map_or_else(by_habit, |source| source.comments);
        let mut faults = Self {
            all: Vec::new(),
            ignored,
            is_parsed: false,
        };
        let comparisons = regex!(r#"(?:\[|\btest) +\S+ +(-[gl][et]) "#)
            .captures_iter(text)
            .filter_map(|found| found.get(1));
        let comparisons = comparisons.filter(|sign| {
            ["sh", "bash"].contains(&extension(path)) && !faults.is_ignored(sign.start())
        });
        faults.all = comparisons
            .flat_map(|sign| at("boundary", &sign.range(), text, dialect(path)))
            .collect();
        faults
    }

    pub fn is_ignored(&self, at: usize) -> bool {
        self.ignored
            .get(self.ignored.partition_point(|span| span.end <= at))
            .is_some_and(|span| span.contains(&at))
    }

    /// Those of `span` that can change what the code does, whatever the layout and the choice of quotes.
    pub fn words<'t>(&self, text: &'t str, span: &Span) -> Vec<&'t str> {
        let words = regex!(r#"\w+|[^\s\w(){},;:'"`]"#).find_iter(&text[span.clone()]);
        words
            .filter(|word| !self.is_ignored(span.start + word.start()))
            .map(|word| word.as_str())
            .collect()
    }
}

/// In order, and none within another.
fn merged(spans: impl Iterator<Item = Span>) -> Vec<Span> {
    let mut spans = Vec::from_iter(spans);
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    outermost(spans.into_iter())
}

fn ends_in_length(code: &str) -> bool {
    regex!(r"(\blen\([^()]*\)|\.(length|size|len|Len)(\(\))?) *$").is_match(code)
}

/// The faults for the capture `name`.
fn at(name: &str, span: &Span, text: &str, dialect: &Dialect) -> Vec<Fault> {
    const OPPOSITES: [[&str; 2]; 11] = [
        ["<", "<="],
        [">", ">="],
        ["-lt", "-le"],
        ["-gt", "-ge"],
        ["==", "!="],
        ["===", "!=="],
        ["&&", "||"],
        ["and", "or"],
        ["+", "-"],
        ["true", "false"],
        ["True", "False"],
    ];
    let original = &text[span.clone()];
    let opposite = || {
        OPPOSITES.iter().find_map(|pair| {
            Some(pair[1 - pair.iter().position(|one| *one == original)?].to_owned())
        })
    };
    let [yes, no, nothing] = dialect.literals;
    let forced = |value: &str, sign: &str| match dialect.refuses_unused {
        true => Some(format!("{value} {sign} ({original})")),
        false => Some(value.to_owned()),
    };
    let is_beside_text = || {
        text[..span.start].trim_end().ends_with(['"', '\'', '`'])
            || regex!(r#"^\s*[a-z]?["'`\[]"#).is_match(&text[span.end..])
    };
    let lead = || text[..span.start].rsplit('\n').next().unwrap_or_default();
    // No length is below 0, so this boundary only repeats a forced condition.
    let asks_if_empty =
        || ends_in_length(lead()) && regex!(r"^> *0\b").is_match(&text[span.start..]);
    let is_length_of_nothing = || {
        original == "0"
            && regex!(r"[=!]==? *$")
                .find(lead())
                .is_some_and(|sign| ends_in_length(&lead()[..sign.start()]))
    };
    let found = match name {
        "boundary" if !asks_if_empty() => vec![(FaultKind::Boundary, opposite())],
        "equality" => vec![(FaultKind::Equality, opposite())],
        "logic" => vec![(FaultKind::Logic, opposite())],
        "truth" => vec![(FaultKind::Truth, opposite())],
        "arithmetic" if !is_beside_text() => {
            vec![(FaultKind::Arithmetic, opposite().or(Some("+".into())))]
        }
        "condition" => vec![
            (FaultKind::ForcedTrue, forced(yes, "||")),
            (FaultKind::ForcedFalse, forced(no, "&&")),
        ],
        "returned" if ![yes, no, nothing, "null"].contains(&original) => {
            vec![(FaultKind::Returned, Some(nothing.into()))]
        }
        "number" if !is_length_of_nothing() => vec![(
            FaultKind::Number,
            original
                .replace('_', "")
                .parse::<u32>()
                .ok()
                .map(|number| (u64::from(number) + 1).to_string()),
        )],
        "statement" => vec![(FaultKind::Deleted, Some(dialect.empty_statement.to_owned()))],
        _ => Vec::new(),
    };
    let fault = |(kind, replacement): (_, Option<String>)| {
        Some(Fault {
            kind,
            span: span.clone(),
            replacement: replacement.filter(|new| new != original)?,
        })
    };
    found.into_iter().filter_map(fault).collect()
}
