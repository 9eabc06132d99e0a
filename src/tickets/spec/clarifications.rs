//! `[NEEDS CLARIFICATION: …]`, by which Spec Kit marks an open question in the middle of a text.

use std::ops::Range;

use super::document::{Document, Place};
use super::text::{is_separator, mask_code, single_spaced, without_lead};
use crate::sys::text::shorten;

pub struct Marker {
    /// From 0.
    pub line: usize,
    /// What stands before it on its line.
    pub lead: String,
    /// The lead, if the marker has no words of its own.
    pub text: String,
    /// As it stands after `— Answer:` inside the brackets.
    pub answer: Option<String>,
    /// Where that is in the source, or should be.
    pub slot: Range<usize>,
}

/// Those in quotes too.
pub fn markers(document: &Document) -> Vec<Marker> {
    const START: &str = r"(?i)\[[*_]*NEEDS[ _-]CLARIFICATION[*_]*";
    const LONGEST_LEAD: usize = 300;
    let mut found = Vec::new();
    for (line, span) in document.lines.iter().map(|line| &line.span).enumerate() {
        if document.lines[line].place == Place::Aside || !document.raw(line).contains('[') {
            continue;
        }
        // A whole marker in backticks is an example.
        let (visible, mut lead_start) = (document.visible(line), 0);
        for start in regex!(START).find_iter(&mask_code(visible)) {
            let from = span.start + start.end();
            let closing = from + length(&document.source[from..]);
            let inside = document.source[from..closing]
                .trim_end_matches('\\')
                .trim_end();
            let label = regex!(r"— Answer:").find(inside);
            let words = &inside[..label.map_or(inside.len(), |label| label.start())];
            let words =
                single_spaced(words.trim_start_matches(|c| is_separator(c) || "*_".contains(c)));
            let lead = without_lead(&visible[lead_start.min(start.start())..start.start()])
                .replace(['*', '\\'], "");
            let lead = shorten(&single_spaced(&lead), LONGEST_LEAD);
            lead_start = visible.ceil_char_boundary(closing + 1 - span.start);

            // Spec Kit's templates talk about the marker, which is no question.
            let is_talk = visible[lead_start..].contains(char::is_alphanumeric)
                || regex!(r"(?i)\bmark").is_match(&lead);
            let text = match words.as_str() {
                "specific question" | "..." | "…" => continue,
                "" if lead.is_empty() || (is_talk && !has_id(&lead)) => continue,
                "" => format!("{lead} …?"),
                _ => words,
            };
            let end = from + inside.len();
            let slot = label.map_or(end, |label| from + label.end())..end;
            let answer = label.map(|_| document.source[slot.clone()].trim().to_owned());
            found.push(Marker {
                line,
                lead,
                text,
                answer,
                slot,
            });
        }
    }
    found
}

/// Whether it starts as a requirement or a criterion does.
pub fn has_id(lead: &str) -> bool {
    regex!(r"^[A-Z]{2,3}-[0-9]").is_match(lead)
}

/// Up to the closing bracket, which may be a few lines on. With none, to the end of the line.
fn length(rest: &str) -> usize {
    const LONGEST: usize = 5000;
    let rest = &rest[..rest.floor_char_boundary(LONGEST)];
    let paragraph = regex!(r"\n\s*(?:\n|[-*+#|] )")
        .find(rest)
        .map_or(rest, |end| &rest[..end.start()]);
    let mut depth = 1;
    let closes = |(_, c): &(usize, char)| {
        depth += i32::from(*c == '[') - i32::from(*c == ']');
        depth == 0
    };
    let line_end = || rest.find(['\n', '\r']).unwrap_or(rest.len());
    paragraph
        .char_indices()
        .find(closes)
        .map_or_else(line_end, |(at, _)| at)
}
