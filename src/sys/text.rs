//! Fitting text into a sentence, a table row or backticks.

/// The first few items, for one sentence.
pub fn list(items: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown = items
        .iter()
        .take(SHOWN)
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

pub fn shorten(text: &str, chars: usize) -> String {
    text.char_indices()
        .nth(chars)
        .map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// A code span or a fence around `text` needs more than this many.
pub fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Whether `text` has `part`, and no word at either end of it goes on.
pub fn has_words(text: &str, part: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(part).any(|(at, _)| {
        let goes_on_before = part.starts_with(is_letter) && text[..at].ends_with(is_letter);
        let goes_on_after =
            part.ends_with(is_letter) && text[at + part.len()..].starts_with(is_letter);
        !goes_on_before && !goes_on_after
    })
}
