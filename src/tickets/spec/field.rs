//! `Status:` and `Verdict:` fields.

use std::ops::Range;

use super::document::{Document, Place};
use super::text::{SYMBOL, after, is_decoration};

/// Spellings with their meanings, worst first. A space stands for `_` and `-` too.
pub type Vocabulary<T> = [(&'static str, T)];

pub struct Field<T> {
    /// In lower case.
    pub key: String,
    pub line: usize,
    /// Differs from `line` if the value stands below the key.
    pub value_line: usize,
    /// The value's words in the source.
    pub span: Range<usize>,
    /// `None` if it is unknown, or a choice that nobody made.
    pub value: Option<T>,
}

pub fn fields<T: Copy>(
    document: &Document,
    keys: &[&str],
    vocabulary: &Vocabulary<T>,
) -> Vec<Field<T>> {
    let field = |line: usize| {
        let (key, rest) = leading_word(document.text(line));
        let key = keys
            .iter()
            .find(|known| known.eq_ignore_ascii_case(key))?
            .to_string();
        let after_colon = rest.strip_prefix([':', '：']);
        let alone = after_colon.is_none();
        if alone && (document.lines[line].heading.is_none() || rest.contains(|c| c != '#')) {
            return None;
        }
        let key_end = document.text(line).len() - after_colon.map_or(0, str::len);
        let read = |value_line: usize, from: usize| {
            let (span, value) = value(&document.text(value_line)[from..], vocabulary);
            let offset = document.text_span(value_line).start + from;
            Field {
                key: key.clone(),
                line,
                value_line,
                span: offset + span.start..offset + span.end,
                value,
            }
        };
        let beside = read(line, key_end);
        if !document.text(line)[key_end..].chars().all(is_decoration) {
            return Some(beside);
        }
        let below = (line + 1..document.end).find(|&next| !document.text(next).is_empty());
        let below = below
            .filter(|&next| document.lines[next].place == Place::Text)
            .map(|next| read(next, 0));
        below
            .filter(|field| field.value.is_some())
            .or((!alone).then_some(beside))
    };
    document.text_lines().filter_map(field).collect()
}

/// The first ASCII word, after any emphasis, emoji and numbers, and what follows it and its emphasis.
fn leading_word(text: &str) -> (&str, &str) {
    let text = after(regex!(r"^(?:[\s*_]|", SYMBOL, r"|[0-9]+\.)*"), text).unwrap_or(text);
    let (word, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_alphabetic())
            .unwrap_or(text.len()),
    );
    (word, rest.trim_start_matches(is_decoration))
}

pub fn worst<T: Copy + PartialEq>(fields: &[Field<T>], vocabulary: &Vocabulary<T>) -> Option<T> {
    vocabulary
        .iter()
        .map(|(_, value)| *value)
        .find(|value| fields.iter().any(|field| field.value == Some(*value)))
}

fn value<T: Copy>(text: &str, vocabulary: &Vocabulary<T>) -> (Range<usize>, Option<T>) {
    let ornament =
        |c: char| is_decoration(c) || "`\"'".contains(c) || !(c.is_ascii() || c.is_alphanumeric());
    let words = text.trim_start_matches(ornament);
    let start = text.len() - words.len();
    let is_choice = |rest: &str| {
        let other = after(regex!(r#"(?i)^[\s*_`"']*(?:\\?\||/|,|or\s)"#), rest);
        other.is_some_and(|other| known(other.trim_start_matches(ornament), vocabulary).is_some())
    };
    match known(words, vocabulary).filter(|(length, _)| !is_choice(&words[*length..])) {
        Some((length, value)) => (start..start + length, Some(value)),
        None => {
            let unknown = regex!(r"^[\pL\pN _|/-]*[\pL\pN]")
                .find(words)
                .map_or(0, |found| found.end());
            (start..start + unknown, None)
        }
    }
}

/// The length and meaning of the whole word or phrase that the text starts with.
fn known<T: Copy>(text: &str, vocabulary: &Vocabulary<T>) -> Option<(usize, T)> {
    vocabulary.iter().find_map(|(spelling, value)| {
        let mut rest = text;
        for (position, word) in spelling.split(' ').enumerate() {
            if position > 0 {
                rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "\\_-".contains(c));
            }
            rest = rest
                .split_at_checked(word.len())
                .filter(|(head, _)| head.eq_ignore_ascii_case(word))?
                .1;
        }
        let goes_on = rest
            .trim_start_matches(['_', '-'])
            .starts_with(char::is_alphanumeric)
            || rest.starts_with('?');
        (!goes_on).then_some((text.len() - rest.len(), *value))
    })
}
