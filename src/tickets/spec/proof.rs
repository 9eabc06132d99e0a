//! What follows `Verify:`.

use std::ops::Range;

use super::text::{is_separator, literal, mask_code, mask_literals, without_lead};
use super::{expectation, test_ref};
use crate::judge::Proof;

const VERIFY: &str = r"[*_]*(?i:verify|verifikasi|verification)[*_]*\s?[:：][*_]*";
const TEST: &str = r"automated[\s_-]tests?[*_]*";
const COMMAND: &str = r"command[*_]*\s?:(?:\*\*|__)?";
const MANUAL: &str = r"manual(?:ly)?[*_]*";

/// Each `Verify:` that is a label, unlike those in "users can verify: …" and `npm run verify:all`.
fn markers(masked: &str) -> impl Iterator<Item = Range<usize>> {
    regex!(VERIFY)
        .find_iter(masked)
        .map(|found| found.range())
        .filter(|marker| {
            let (before, after) = (&masked[..marker.start], &masked[marker.end..]);
            let has_kind =
                regex!(r"(?i)^\s*[*_]*(?:", TEST, "|", COMMAND, "|", MANUAL, ")").is_match(after);
            let mid_sentence = before
                .trim_end_matches(' ')
                .ends_with(char::is_alphanumeric);
            let is_capital = masked[marker.clone()]
                .trim_start_matches(['*', '_'])
                .starts_with('V');
            let is_word = !before.ends_with(char::is_alphanumeric)
                && !after.starts_with(|c: char| !c.is_whitespace());
            has_kind || (is_word && (is_capital || !mid_sentence))
        })
}

pub fn is_in(text: &str) -> bool {
    markers(&mask_code(text)).next().is_some()
}

pub fn is_runnable_in(text: &str) -> bool {
    regex!(VERIFY, r"(?i)\s*[*_]*(?:", TEST, "|", COMMAND, ")").is_match(&mask_code(text))
}

pub fn starts_line(text: &str) -> bool {
    regex!("^", VERIFY).is_match(without_lead(text))
}

/// A criterion's statement, and its text from the first `Verify:` on.
pub fn split(text: &str) -> (&str, &str) {
    text.split_at(
        markers(&mask_code(text))
            .next()
            .map_or(text.len(), |marker| marker.start),
    )
}

/// Reads the second half of [`split`]. An error completes a sentence that starts with the criterion's id.
pub fn read(stated: &str) -> Result<Vec<Proof>, String> {
    let masked = mask_literals(stated);
    let markers: Vec<_> = markers(&masked).collect();
    let mut proofs = Vec::new();
    for (position, marker) in markers.iter().enumerate() {
        let range = marker.end
            ..markers
                .get(position + 1)
                .map_or(stated.len(), |next| next.start);
        read_kinds(&stated[range.clone()], &masked[range], &mut proofs)?;
    }
    Ok(proofs)
}

fn read_kinds(text: &str, masked: &str, proofs: &mut Vec<Proof>) -> Result<(), String> {
    let kind = regex!(
        r"(?i)^\s*[*_]*(?:(",
        TEST,
        r"|tests?:?\s+`)|(",
        COMMAND,
        r"|command\s+`)|",
        MANUAL,
        ")"
    );
    const AND: &str = r"(?:(?:\s*[\n;,+]|\s+[&|]|\s+(?:and|dan|plus|then))+\s*|\.\s+)";
    let next_kind = regex!(
        "(?i)",
        AND,
        "([*_]*(?:",
        TEST,
        "|",
        COMMAND,
        r"|manual[*_]*\s?[:—–]))"
    );
    let mut at = 0;
    while let Some(found) = kind.captures(&masked[at..]) {
        let start = at + found[0].trim_end_matches('`').len();
        let (is_test, is_command) = (found.get(1).is_some(), found.get(2).is_some());
        if !is_test && !is_command {
            // All the rest is for a person, even a command.
            proofs.push(Proof::Manual(one_line(
                text[start..].trim_matches(is_separator),
            )));
            return Ok(());
        }
        let next = next_kind
            .captures_at(masked, start)
            .and_then(|next| Some((next.get(0)?.start(), next.get(1)?.start())));
        let (end, following) = next.unwrap_or((text.len(), text.len()));
        if is_command {
            proofs.push(command(text[start..end].trim())?);
        } else {
            let tests = test_ref::named_in(&text[start..end]);
            proofs.extend(tests.is_empty().then_some(Proof::Test(None)));
            proofs.extend(tests.into_iter().map(|test| Proof::Test(Some(test))));
        }
        at = following;
    }
    proofs.extend(
        Some(one_line(&text[at..]))
            .filter(|prose| !prose.is_empty())
            .map(Proof::Prose),
    );
    Ok(())
}

fn command(text: &str) -> Result<Proof, String> {
    let separator =
        regex!(r"(?i)(?:\\?\||[\n,;—–→(]|\s-?)\s*[*_]*expect(?:ed|s)?[*_]*\s?:(?:\*\*|__)?");
    let (written, expected) = match separator.find(&mask_literals(text)) {
        Some(found) => (
            text[..found.start()].trim_end_matches([' ', '\u{a0}', '|']),
            Some(&text[found.end()..]),
        ),
        None => (text, None),
    };
    let written = written.lines().next().unwrap_or_default().trim();
    let (line, remark) = if written.starts_with('`') {
        backticked(written)
    } else {
        (written.to_owned(), "")
    };
    // The full stop of the sentence is not part of `npm test.`, but `ruff check .` needs its dot.
    let sentence = line
        .strip_suffix('.')
        .filter(|rest| rest.ends_with(char::is_alphanumeric));
    let line = as_typed(
        sentence
            .filter(|_| expected.is_none() && !written.starts_with('`'))
            .unwrap_or(&line),
    );
    if line.is_empty() || regex!(r"<\pL(?:[^<>]*[^<>\s])?>").is_match(&mask_literals(&line)) {
        return Ok(Proof::Prose(one_line(text)));
    }
    let is_note =
        |block: &str| regex!(r"(?i)^[*_]*(?:notes?|catatan|covers|tasks?)[*_]*:").is_match(block);
    let blocks = expected
        .unwrap_or_default()
        .lines()
        .map(str::trim)
        .filter(|block| !is_note(block));
    let clauses: Vec<_> = [remark]
        .into_iter()
        .chain(blocks)
        .filter(|part| !part.is_empty())
        .collect();
    Ok(Proof::Command {
        line,
        expect: expectation::parse(&clauses.join("; "))?,
    })
}

/// A command in one code span, or several joined by `&&`, and the words after it.
fn backticked(mut text: &str) -> (String, &str) {
    let mut links = Vec::new();
    while let Some((link, rest)) = literal(text) {
        links.push(link.trim());
        text = rest.trim_start();
        match text
            .strip_prefix("&&")
            .map(str::trim_start)
            .filter(|next| next.starts_with('`'))
        {
            Some(next) => text = next,
            None => break,
        }
    }
    (
        links.join(" && "),
        text.trim_matches(|c| is_separator(c) || c == '.'),
    )
}

/// Undoes an editor's smart quotes and non-breaking spaces, except inside quotes.
fn as_typed(line: &str) -> String {
    let masked = mask_literals(line);
    let typed = line.char_indices().map(|(at, c)| match c {
        _ if masked.as_bytes()[at] == b'x' => c,
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        '\u{a0}' => ' ',
        _ => c,
    });
    typed.collect()
}

fn one_line(text: &str) -> String {
    text.trim().replace('\n', " ")
}
