//! `[NEEDS CLARIFICATION: …]`, by which Spec Kit marks an open question in the middle of a text.

use std::ops::Range;

use super::document::{Document, Place};
use super::text::{mask_code, single_spaced};

pub struct Marker {
    /// From 0.
    pub line: usize,
    pub text: String,
    /// As it stands after `— Answer:` inside the brackets.
    pub answer: Option<String>,
    /// Where that is in the source, or should be.
    pub slot: Range<usize>,
}

pub fn markers(document: &Document) -> Vec<Marker> {
    const START: &str = r"(?i)\[[*_]*NEEDS[ _-]CLARIFICATION[*_]*\s*[:：—–-][*_]*";
    let mut found = Vec::new();
    for (line, span) in document.lines.iter().map(|line| &line.span).enumerate() {
        if matches!(document.lines[line].place, Place::Aside | Place::Quote) || !document.raw(line).contains('[') {
            continue;
        }
        let visible = document.visible(line);
        // A whole marker in backticks is an example.
        for start in regex!(START).find_iter(&mask_code(visible)) {
            let from = span.start + start.end();
            let inside = &document.source[from..from + length(&document.source[from..])];
            let label = regex!(r"— Answer:").find(inside);
            let text = single_spaced(&inside[..label.map_or(inside.len(), |label| label.start())]);
            let end = from + inside.trim_end().len();
            let slot = label.map_or(end, |label| from + label.end())..end;
            let answer = label.map(|_| document.source[slot.clone()].trim().to_owned());
            // Spec Kit's template explains the marker with these words.
            if !matches!(text.as_str(), "" | "specific question" | "..." | "…") {
                found.push(Marker { line, text, answer, slot });
            }
        }
    }
    found
}

/// Up to the closing bracket, which may be a few lines on. With none, to the end of the line.
fn length(rest: &str) -> usize {
    const LONGEST: usize = 20_000;
    let rest = &rest[..rest.floor_char_boundary(LONGEST)];
    let paragraph = regex!(r"\n\s*(?:\n|[-*+#|] )").find(rest).map_or(rest, |end| &rest[..end.start()]);
    let mut depth = 1;
    let closes = |(_, c): &(usize, char)| {
        depth += i32::from(*c == '[') - i32::from(*c == ']');
        depth == 0
    };
    let line_end = || rest.find(['\n', '\r']).unwrap_or(rest.len());
    paragraph.char_indices().find(closes).map_or_else(line_end, |(at, _)| at)
}
