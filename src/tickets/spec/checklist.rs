//! The `Verify Checklist` of an Orchestrator server's agent definition.

use super::document::{Document, Place};
use super::text::literal;

/// The code spans in the checklist's items, apart from those that an item warns against. Not all are commands.
pub fn verify_checklist(definition: &str) -> Vec<String> {
    let forbids =
        regex!(r"(?i)\b(?:never|not|no|don['’]t|avoid|without|jangan|tidak|bukan|tanpa)\b");
    let document = Document::parse(definition);
    let is_item =
        |index: usize| document.lines[index].bullet && document.lines[index].place == Place::Text;
    let section = document.sections(|name| name.starts_with("verify checklist"));
    let mut spans = Vec::new();
    for first in section.lines().filter(|&index| is_item(index)) {
        let item = document.joined(&document.entry(first, is_item, |_| false));
        let mut rest = item.as_str();
        while let Some(start) = rest
            .find('`')
            .filter(|&start| !forbids.is_match(&rest[..start]))
        {
            let Some((span, after)) = literal(&rest[start..]) else {
                break;
            };
            spans.push(span.replace('\u{a0}', " ").trim().to_owned());
            rest = after;
        }
    }
    spans
}
