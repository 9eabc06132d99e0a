//! Small readers of inline text.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;

pub const BOM: char = '\u{feff}';
/// Bullets from word processors, which Markdown takes for text.
pub const BULLETS: [char; 6] = ['•', '◦', '▪', '‣', '●', '·'];
/// Matches an emoji, a bullet or the like.
pub const SYMBOL: &str = r"[^\x00-\x7f\pL\pN]";

pub fn is_decoration(c: char) -> bool {
    c.is_whitespace() || c == '*' || c == '_'
}

pub fn is_separator(c: char) -> bool {
    c.is_whitespace() || ":—–-|,;".contains(c)
}

/// What follows a match of `start`.
pub fn after<'a>(start: &Regex, text: &'a str) -> Option<&'a str> {
    start.find(text).map(|found| &text[found.end()..])
}

/// The text from its first word on: without bullets, numbers, a checkbox, emphasis or emoji.
pub fn without_lead(text: &str) -> &str {
    after(
        regex!(
            r"^(?:[\s*_+>|#-]|",
            SYMBOL,
            r"|\[[ xX]\]|[0-9]+(?:\.[0-9]+)*[.)])*"
        ),
        text,
    )
    .unwrap_or(text)
}

pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether this only holds the place of a value: nothing, `-`, `TBD`, `<reason>`.
pub fn is_placeholder(text: &str) -> bool {
    const AROUND: &str = r#"[\s*_`"“”.…?()\[\]—–-]*"#;
    regex!(
        "(?i)^",
        AROUND,
        r"(?:tbd(?:[\s,.:;].*)?|tba|tbc|todo|pending|unanswered|<[^<>]*>)?",
        AROUND,
        "$"
    )
    .is_match(text)
}

/// Whether a line says that its section is empty. A sentence that merely starts so does not.
pub fn says_none(line: &str) -> bool {
    let none = regex!(
        r"(?i)^(?:\((?:none|tidak ada|n/a)\)[*_]*(?:\s*[—–:-].*)?|none|tidak ada|n/a)?[\s*_.]*$"
    );
    none.is_match(without_lead(line))
}

/// Lines without their endings, which may be LF, CRLF or CR.
pub fn line_ranges(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let mut lines = Vec::new();
    for (at, _) in text
        .bytes()
        .enumerate()
        .filter(|(_, byte)| matches!(byte, b'\r' | b'\n'))
    {
        if at >= start {
            lines.push(start..at);
            start = at + if text[at..].starts_with("\r\n") { 2 } else { 1 };
        }
    }
    lines.extend((start < text.len()).then_some(start..text.len()));
    lines
}

pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    line_ranges(text).into_iter().map(|line| &text[line])
}

/// The content of the code span or quotation that the text starts with, and what follows it.
pub fn literal(text: &str) -> Option<(&str, &str)> {
    let opener = opener(text)?;
    let inner = &text[opener.len()..];
    let (length, after) = close(opener, inner)?;
    let content = &inner[..length];
    let padded = content
        .strip_prefix(' ')
        .and_then(|rest| rest.strip_suffix(' '))
        .filter(|_| opener.starts_with('`'));
    Some((padded.unwrap_or(content), &inner[after..]))
}

/// The text with the content of code spans overwritten, byte for byte, so that a search skips them.
pub fn mask_code(text: &str) -> String {
    mask(text, |opener| opener.starts_with('`'))
}

/// As [`mask_code`], and quotations too.
pub fn mask_literals(text: &str) -> String {
    mask(text, |_| true)
}

fn mask(text: &str, wanted: fn(&str) -> bool) -> String {
    let mut masked = String::with_capacity(text.len());
    // Searching again for a closer that is not there would take quadratic time.
    let mut unclosed = HashSet::new();
    while let Some(plain) = text[masked.len()..].find(['`', '"', '\'', '“', '‘']) {
        masked.push_str(&text[masked.len()..][..plain]);
        let rest = &text[masked.len()..];
        let next = rest.chars().next().unwrap_or_default();
        let apostrophe = next == '\'' && masked.ends_with(char::is_alphanumeric);
        let Some(opener) = opener(rest).filter(|opener| wanted(opener) && !apostrophe) else {
            masked.push(next);
            continue;
        };
        masked.push_str(opener);
        let inner = &rest[opener.len()..];
        if !unclosed.contains(opener)
            && let Some((length, after)) = close(opener, inner)
        {
            masked.extend(std::iter::repeat_n('x', length));
            masked.push_str(&inner[length..after]);
        } else {
            unclosed.insert(opener);
        }
    }
    masked.push_str(&text[masked.len()..]);
    masked
}

fn opener(text: &str) -> Option<&str> {
    match text.chars().next()? {
        '`' => Some(&text[..text.len() - text.trim_start_matches('`').len()]),
        quote @ ('"' | '\'' | '“' | '‘') => Some(&text[..quote.len_utf8()]),
        _ => None,
    }
}

/// Where the closing mark starts and ends.
fn close(opener: &str, inner: &str) -> Option<(usize, usize)> {
    // Giving up at the next opener keeps a run of unclosed ones linear.
    let curly = |pair: [char; 2]| {
        inner
            .match_indices(pair)
            .next()
            .filter(|(_, mark)| *mark != opener)
            .map(|(at, _)| at)
    };
    let start = match opener {
        "\"" => {
            let mut escaped = false;
            inner.bytes().position(|byte| {
                let closes = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                closes
            })
        }
        "'" => inner.find('\''),
        "“" => curly(['“', '”']),
        "‘" => curly(['‘', '’']),
        _ => inner
            .match_indices('`')
            .map(|(at, _)| at)
            .find(|&at| !inner[..at].ends_with('`') && self::opener(&inner[at..]) == Some(opener)),
    };
    start.map(|start| (start, start + opener.len()))
}

/// The Markdown below a leading block of YAML.
pub fn without_front_matter(text: &str) -> &str {
    let text = text.trim_start_matches(BOM).trim_start();
    let mut events =
        Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
    match events.next() {
        Some((Event::Start(Tag::MetadataBlock(_)), block)) => &text[block.end..],
        _ => text,
    }
}
