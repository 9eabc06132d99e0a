//! Puts text from tickets, agents and programs into Markdown so that it stays text.
//!
//! A forge finds mentions and closing keywords after it has resolved Markdown's escapes, so a backslash
//! does not stop them. A zero-width space does, and leaves the text readable in a terminal too.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::sys::process::redact;
use crate::sys::text::longest_backticks;

const BREAK: char = '\u{200B}';

/// Joins the blocks that have content into one Markdown document.
pub fn document(blocks: impl IntoIterator<Item = String>) -> String {
    let blocks: Vec<_> = blocks
        .into_iter()
        .filter(|block| !block.is_empty())
        .collect();
    blocks.join("\n\n") + "\n"
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static TERMINAL_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\x1b\[[0-9;?]*[A-Za-z]|[\p{Cc}\u{202A}-\u{202E}\u{2066}-\u{2069}--[\t\n\r]]")
});

/// What has an effect even in a code block, because a merge commit, a log or a script takes the raw body.
/// Each pattern is slow to compile, so it comes with a test that whatever it matches passes.
type Active = (fn(&str) -> bool, LazyLock<Regex>);
static ACTIVE_ANYWHERE: [Active; 4] = [
    (
        |folded| {
            has_any(folded, &["clos", "fix", "resolv", "reopen", "implement"])
                && has_reference(folded)
        },
        LazyLock::new(|| {
            pattern(
                r"(?i)(?:(?:clos|resolv)(?:e[sd]?|ing)|(?:fix|reopen|implement)(?:e?s|ed|ing)?)[\W_]*(?:issues?[\W_]*)?(?:[#!]\d|g[hl]-\d|https?:|\b[\w./-]+[#!]\d|\b(?-i:[A-Z][A-Z0-9_]+)-\d)",
            )
        }),
    ),
    (
        |folded| has_any(folded, &["summary", "pass:", "caf-clarify"]),
        LazyLock::new(|| pattern(r"(?i)AC\s+Summary|PASS:\s*\d+\s*·|CAF-CLARIFY")),
    ),
    (
        |folded| folded.contains("<!--"),
        LazyLock::new(|| pattern(r"(?i)<!--\s*caf")),
    ),
    // Workflow commands, and runs of backticks that could outgrow the longest fence.
    (
        |folded| {
            has_any(folded, &["##[", "````"])
                || folded
                    .lines()
                    .any(|line| line.trim_start().starts_with("::"))
        },
        LazyLock::new(|| pattern(r"(?m)^[^\S\n]*::|##\[|`{16}")),
    ),
];

fn has_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

fn has_reference(text: &str) -> bool {
    text.contains("http")
        || text
            .split(['#', '!', '-'])
            .skip(1)
            .any(|rest| rest.starts_with(char::is_numeric))
}

static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"@\b"));

/// For a pull request's title, which is not Markdown. At most `limit` bytes.
pub fn plain(text: &str, limit: usize) -> String {
    let line = defuse(&one_line(text));
    shorten(
        &if line.contains('@') {
            break_up(&MENTION, &line)
        } else {
            line
        },
        limit,
    )
}

/// A forge acts on mentions, references and brackets there, as in `[skip ci]`.
pub fn commit_subject(text: &str) -> String {
    const MAX_SUBJECT: usize = 72;
    plain(
        text.trim_end_matches('.')
            .replace(['@', '#'], "")
            .replace('[', "(")
            .replace(']', ")")
            .trim(),
        MAX_SUBJECT,
    )
}

/// `None` unless it is a web address with nothing in it that Markdown acts on.
pub fn link(address: &str) -> Option<String> {
    regex!(r"^https?://[\w.:/%~+=?&-]+$")
        .is_match(address)
        .then(|| format!("<{address}>"))
}

/// Shown only when its reader asks.
pub fn folded(summary: &str, content: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{content}\n\n</details>")
}

/// For the rest of a line that caf has begun. Takes about `limit` bytes of `text`, and keeps its code spans.
pub fn inline(text: &str, limit: usize) -> String {
    let line = defuse(&shorten(&one_line(text), limit));
    let mut written = String::new();
    let (mut rest, mut scanned, mut in_address) = (0, 0, false);
    let mut runs = backticks(&line).peekable();
    while let Some(open) = runs.next() {
        // A bare address runs to the next space, and would swallow the opening backtick.
        let passed = &line[scanned..open.start];
        let word = passed
            .rsplit(' ')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        in_address = (in_address && !passed.contains(' ')) || has_any(&word, &["://", "www."]);
        scanned = open.start;
        let opens = open.len() == 1 && !in_address;
        if let Some(close) = runs.next_if(|close| opens && close.len() == 1) {
            written += &escape(&line[rest..open.start]);
            written += &line[open.start..close.end];
            rest = close.end;
        }
    }
    written + &escape(&line[rest..])
}

/// For a table cell.
pub fn cell(text: &str, limit: usize) -> String {
    inline(text, limit).replace('|', "\\|")
}

/// A code span for a page on a forge, which takes about `limit` bytes of `text`.
pub fn code_text(text: &str, limit: usize) -> String {
    code(&defuse(&shorten(&one_line(text), limit)))
}

/// The same for a table cell.
pub fn code_cell(text: &str, limit: usize) -> String {
    code_text(text, limit).replace('|', "\\|")
}

/// A code block of at most `limit` bytes, for a page on a forge. The middle of a longer text is left out.
pub fn excerpt(language: &str, text: &str, limit: usize) -> String {
    const FENCES_AND_NOTE: usize = 160;
    let text = defuse(&printable(text));
    let room = limit.saturating_sub(FENCES_AND_NOTE);
    if text.len() <= room {
        return fenced(language, &text);
    }
    let (head, tail) = (
        text.floor_char_boundary(room / 3),
        text.ceil_char_boundary(text.len() - room * 2 / 3),
    );
    fenced(
        language,
        &format!(
            "{}\n[… {} bytes left out …]\n…{}",
            &text[..head],
            tail - head,
            &text[tail..]
        ),
    )
}

/// A code block that holds `text` as it is.
pub fn fenced(language: &str, text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(longest_backticks(&text).max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}",
        text.trim_start_matches('\n').trim_end()
    )
}

/// A code span that holds `text` on one line.
pub fn code(text: &str) -> String {
    let text = one_line(text);
    match longest_backticks(&text) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// As many of `lines` as fit in `limit` bytes, then a note of how many do not.
pub fn lines_within(lines: Vec<String>, limit: usize, noun: &str) -> String {
    let mut used = 0;
    let fits = |line: &&String| {
        used += line.len() + 1;
        used <= limit
    };
    let count = lines.iter().take_while(fits).count();
    match lines.len() - count {
        0 => lines.join("\n"),
        more => format!("{}\n\n… and {more} more {noun}.", lines[..count].join("\n")),
    }
}

fn backticks(text: &str) -> impl Iterator<Item = Range<usize>> {
    let starts = text
        .match_indices('`')
        .map(|(at, _)| at)
        .filter(|&at| !text[..at].ends_with('`'));
    starts.map(|at| at..text.len() - text[at..].trim_start_matches('`').len())
}

/// Every text starts here, since a secret can no longer be found once it is escaped or cut.
fn printable(text: &str) -> String {
    let is_code = |c: char| {
        (c.is_control() && !"\t\n\r".contains(c)) || ('\u{202A}'..='\u{2069}').contains(&c)
    };
    let text = if text.contains(is_code) {
        TERMINAL_CODE.replace_all(text, "")
    } else {
        text.into()
    };
    redact(&text).replace("\r\n", "\n").replace('\r', "\n")
}

fn one_line(text: &str) -> String {
    printable(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!(
        "{}…",
        &text[..text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))]
    )
}

fn defuse(text: &str) -> String {
    // The patterns take the long s for an s.
    let folded = text.to_ascii_lowercase().replace('ſ', "s");
    let likely = ACTIVE_ANYWHERE
        .iter()
        .filter(|(may_match, _)| may_match(&folded));
    likely.fold(text.to_owned(), |text, (_, active)| break_up(active, &text))
}

/// Puts a zero-width space after the first visible character of each match.
fn break_up(active: &Regex, text: &str) -> String {
    let broken = active.replace_all(text, |found: &Captures| {
        let mut found = found[0].to_owned();
        let indent = found.len() - found.trim_start().len();
        found.insert(found.ceil_char_boundary(indent + 1), BREAK);
        found
    });
    broken.into_owned()
}

/// Escapes only what could be markup where it stands, so that `a * b` and `snake_case` stay as they are.
fn escape(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let mut written = String::new();
    for (index, &c) in chars.iter().enumerate() {
        let (before, after) = (
            index.checked_sub(1).map(|index| chars[index]),
            chars.get(index + 1).copied(),
        );
        let between = |test: fn(char) -> bool| before.is_some_and(test) && after.is_some_and(test);
        let is_markup = match c {
            '`' => true,
            '*' | '~' => !between(char::is_whitespace),
            '_' => !between(char::is_alphanumeric),
            '\\' => after.is_none_or(|next| next.is_ascii_punctuation()),
            _ => false,
        };
        let joins_the_next = match c {
            '@' => after != Some(' '),
            '<' => !matches!(after, Some(' ' | '=')),
            '&' => after.is_some_and(|next| next == '#' || next.is_ascii_alphabetic()),
            ']' => matches!(after, Some('(' | '[')),
            _ => false,
        };
        written.extend(is_markup.then_some('\\'));
        written.push(c);
        written.extend(joins_the_next.then_some(BREAK));
    }
    written
}

#[test]
fn no_forge_finds_a_word_that_closes_an_issue() {
    for text in [
        "fixes issue #8",
        "Closing #9",
        "resolves OPS-4",
        "Implements: a/b/c#11",
        "fixed shop#2",
        "close GL-3",
    ] {
        assert!(defuse(text).contains(BREAK), "{text}");
    }
    for text in [
        "fixes utf-8",
        "implements the rule of #8",
        "the implementer of AC-1",
    ] {
        assert_eq!(defuse(text), text);
    }
}
