//! What a task file says in words, for a pull request to quote.

use super::document::{Document, Place};
use super::text::{is_placeholder, says_none};

/// Each paragraph or list item among `lines`, as one line. A heading goes before the first one under it.
pub fn passages(document: &Document, lines: impl Iterator<Item = usize>) -> Vec<String> {
    let (mut found, mut heading, mut goes_on) = (Vec::<String>::new(), None, false);
    for index in lines {
        let (line, text) = (
            &document.lines[index],
            document.text(index).trim_start_matches(['>', ' ']),
        );
        let is_fence = line.place == Place::Aside && regex!(r"^(```|~~~)").is_match(text);
        if line.heading.is_some() {
            let says_little =
                |name: &&str| regex!(r"(?i)^(review )?(notes?|summary|comments?)$").is_match(name);
            (heading, goes_on) = (
                Some(text.trim_end_matches([':', '#', ' '])).filter(|name| !says_little(name)),
                false,
            );
        } else if is_fence
            || (line.opens && (says_none(text) || is_placeholder(text)))
            || text.is_empty()
        {
            goes_on &= is_fence || line.place == Place::Aside;
        } else if let Some(last) = found
            .last_mut()
            .filter(|_| goes_on && !line.opens && !line.in_table)
        {
            *last += &format!(" {text}");
        } else {
            found.push(
                heading
                    .take()
                    .map_or(text.to_owned(), |heading| format!("{heading}: {text}")),
            );
            goes_on = true;
        }
    }
    found
}

/// Those under the headings whose plain, lower-case name fits.
pub fn under(document: &Document, fits: impl Fn(&str) -> bool) -> Vec<String> {
    passages(document, document.sections(fits).lines())
}
