//! The `Kind` of a spec.

use super::document::Document;
use super::entries::starts_entry;
use super::field::{Vocabulary, fields, worst};
use crate::judge::Kind;

/// Of several, the one that asks for the most evidence counts.
const KINDS: &Vocabulary<Kind> = &[
    ("fix", Kind::Fix),
    ("bug fix", Kind::Fix),
    ("bug", Kind::Fix),
    ("feature", Kind::Feature),
    ("feat", Kind::Feature),
    ("refactor", Kind::Refactor),
    ("refactoring", Kind::Refactor),
    ("dependencies", Kind::Dependencies),
    ("dependency", Kind::Dependencies),
    ("deps", Kind::Dependencies),
    ("docs", Kind::Docs),
    ("documentation", Kind::Docs),
];

/// The kind, and whether the spec has the field with no value that caf knows. Past the opening lines it is content.
pub fn read(document: &Document) -> (Option<Kind>, bool) {
    let content = document.text_lines().find(|&line| {
        let is_field = regex!(r"(?i)^\W*(status|kind)\b").is_match(document.text(line));
        (document.lines[line].heading.is_some_and(|level| level > 1) && !is_field)
            || starts_entry(document, line)
    });
    let mut fields = fields(document, &["kind"], KINDS);
    fields.retain(|field| content.is_none_or(|content| field.line < content));
    let kind = worst(&fields, KINDS);
    (kind, kind.is_none() && !fields.is_empty())
}
