//! What follows `Verify:`.

use std::ops::Range;

use super::pattern::{mentions, pattern, places_of};
use super::text::{is_separator, literal, mask_code, mask_literals, without_lead};
use super::{expectation, test_ref};
use crate::judge::Proof;

const TEST: &str = r"automated[\s_-]tests?[*_]*";
const COMMAND: &str = r"command[*_]*\s?:(?:\*\*|__)?";
const MANUAL: &str = r"manual(?:ly)?[*_]*";

/// Each `Verify:` that is a label, unlike those in "users can verify: …" and `npm run verify:all`.
fn markers(masked: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    places_of("verif", masked).filter_map(move |at| {
        let start = masked[..at].trim_end_matches(['*', '_']).len().max(end);
        let after = after_marker(&masked[at..])?;
        end = masked.len() - after.len();
        let before = &masked[..start];
        let has_kind = || pattern!(r"(?i)^\s*[*_]*(?:", TEST, "|", COMMAND, "|", MANUAL, ")").is_match(after);
        let mid_sentence = before.trim_end_matches(' ').ends_with(char::is_alphanumeric);
        let is_word = !before.ends_with(char::is_alphanumeric) && !after.starts_with(|c: char| !c.is_whitespace());
        ((is_word && (!mid_sentence || masked[at..].starts_with('V'))) || has_kind()).then_some(start..end)
    })
}

/// What follows the `Verify:` that the text starts with.
fn after_marker(text: &str) -> Option<&str> {
    let rest = ["verify", "verifikasi", "verification"]
        .iter()
        .find_map(|word| text.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word)));
    let rest = rest?.1.trim_start_matches(['*', '_']);
    let rest = rest.strip_prefix(char::is_whitespace).unwrap_or(rest).strip_prefix([':', '：'])?;
    Some(rest.trim_start_matches(['*', '_']))
}

pub fn is_in(text: &str) -> bool {
    mentions("verif", text) && markers(&mask_code(text)).next().is_some()
}

pub fn is_runnable_in(text: &str) -> bool {
    let masked = mask_code(text);
    let mut stated = places_of("verif", &masked).filter_map(|at| after_marker(&masked[at..]));
    stated.any(|after| pattern!(r"(?i)^\s*[*_]*(?:", TEST, "|", COMMAND, ")").is_match(after))
}

pub fn starts_line(text: &str) -> bool {
    after_marker(without_lead(text)).is_some()
}

/// A criterion's statement, and its text from the first `Verify:` on.
pub fn split(text: &str) -> (&str, &str) {
    text.split_at(markers(&mask_code(text)).next().map_or(text.len(), |marker| marker.start))
}

/// Reads the second half of [`split`]. An error completes a sentence that starts with the criterion's id.
pub fn read(stated: &str) -> Result<Vec<Proof>, String> {
    let masked = mask_literals(stated);
    let markers: Vec<_> = markers(&masked).collect();
    let mut proofs = Vec::new();
    for (position, marker) in markers.iter().enumerate() {
        let range = marker.end..markers.get(position + 1).map_or(stated.len(), |next| next.start);
        read_kinds(&stated[range.clone()], &masked[range], &mut proofs)?;
    }
    Ok(proofs)
}

fn read_kinds(text: &str, masked: &str, proofs: &mut Vec<Proof>) -> Result<(), String> {
    let kind = pattern!(r"(?i)^\s*[*_]*(?:(", TEST, r"|tests?:?\s+`)|(", COMMAND, r"|command\s+`)|", MANUAL, ")");
    let next_kind = || {
        pattern!(
            r"(?i)(?:(?:\s*[\n;,+]|\s+[&|]|\s+(?:and|dan|plus|then))+\s*|\.\s+)([*_]*(?:",
            TEST,
            "|",
            COMMAND,
            r"|manual[*_]*\s?[:—–]))"
        )
    };
    let last_kind =
        ["automated", "command", "manual"].iter().flat_map(|word| places_of(word, masked)).max().unwrap_or(0);
    let mut at = 0;
    while let Some(found) = kind.captures(&masked[at..]) {
        let start = at + found[0].trim_end_matches('`').len();
        let (is_test, is_command) = (found.get(1).is_some(), found.get(2).is_some());
        if !is_test && !is_command {
            // All the rest is for a person, even a command.
            proofs.push(Proof::Manual(one_line(text[start..].trim_matches(is_separator))));
            return Ok(());
        }
        let next = (start <= last_kind).then(|| next_kind().captures_at(masked, start)).flatten();
        let next = next.and_then(|next| Some((next.get(0)?.start(), next.get(1)?.start())));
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
    proofs.extend(Some(one_line(&text[at..])).filter(|prose| !prose.is_empty()).map(Proof::Prose));
    Ok(())
}

fn command(text: &str) -> Result<Proof, String> {
    let separator = pattern!(r"(?i)(?:\\?\||[\n,;—–→(]|\s-?)\s*[*_]*expect(?:ed|s)?[*_]*\s?:(?:\*\*|__)?");
    let (written, expected) = match separator.find(&mask_literals(text)) {
        Some(found) => (text[..found.start()].trim_end_matches([' ', '\u{a0}', '|']), Some(&text[found.end()..])),
        None => (text, None),
    };
    let written = written.lines().next().unwrap_or_default().trim();
    let (line, remark) = if written.starts_with('`') { backticked(written) } else { (written.to_owned(), "") };
    // The full stop of the sentence is not part of `npm test.`, but `ruff check .` needs its dot.
    let sentence = line.strip_suffix('.').filter(|rest| rest.ends_with(char::is_alphanumeric));
    let line = as_typed(sentence.filter(|_| expected.is_none() && !written.starts_with('`')).unwrap_or(&line));
    if line.is_empty() || (line.contains('<') && regex!(r"<\pL(?:[^<>]*[^<>\s])?>").is_match(&mask_literals(&line))) {
        return Ok(Proof::Prose(one_line(text)));
    }
    let is_note = |block: &str| {
        block.contains(':') && pattern!(r"(?i)^[*_]*(?:notes?|catatan|covers|tasks?)[*_]*:").is_match(block)
    };
    let blocks = expected.unwrap_or_default().lines().map(str::trim).filter(|block| !is_note(block));
    let clauses: Vec<_> = [remark].into_iter().chain(blocks).filter(|part| !part.is_empty()).collect();
    Ok(Proof::Command { line, expect: expectation::parse(&clauses.join("; "))? })
}

/// A command in one code span, or several joined by `&&`, and the words after it.
fn backticked(mut text: &str) -> (String, &str) {
    let mut links = Vec::new();
    while let Some((link, rest)) = literal(text) {
        links.push(link.trim());
        text = rest.trim_start();
        match text.strip_prefix("&&").map(str::trim_start).filter(|next| next.starts_with('`')) {
            Some(next) => text = next,
            None => break,
        }
    }
    (links.join(" && "), text.trim_matches(|c| is_separator(c) || c == '.'))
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
