//! The Status of a spec.

use super::document::Document;
use super::entries::starts_entry;
use super::field::{Field, Vocabulary, fields, worst};
use super::problem::Problem;

spelled!(SpecStatus {
    Draft = "DRAFT",
    NeedsClarification = "NEEDS_CLARIFICATION",
    Approved = "APPROVED",
    Rejected = "REJECTED",
    NeedsHuman = "NEEDS_HUMAN",
});

const STATUSES: &Vocabulary<SpecStatus> = &[
    ("needs human", SpecStatus::NeedsHuman),
    ("rejected", SpecStatus::Rejected),
    ("needs clarification", SpecStatus::NeedsClarification),
    ("draft", SpecStatus::Draft),
    ("pending review", SpecStatus::Draft),
    ("plan", SpecStatus::Draft),
    ("approved", SpecStatus::Approved),
];

pub fn read(document: &Document) -> Result<SpecStatus, Problem> {
    let fields = fields(document, &["status"], STATUSES);
    match (worst(&fields, STATUSES), fields.first()) {
        (Some(status), _) => Ok(status),
        (None, None) => Ok(SpecStatus::Draft),
        (None, Some(field)) => Err(Problem::at(
            field.line,
            "the Status must be one of DRAFT, NEEDS_CLARIFICATION, APPROVED, REJECTED and NEEDS_HUMAN",
        )),
    }
}

/// The fields that are about the spec. Past the opening lines, `Status: 404` is the spec's content.
fn own_fields(document: &Document) -> Vec<Field<SpecStatus>> {
    let mut fields = fields(document, &["status"], STATUSES);
    let content = document.text_lines().find(|&line| {
        let section = document.lines[line].heading.is_some_and(|level| level > 1);
        (section
            && fields
                .binary_search_by_key(&line, |field| field.line)
                .is_err())
            || starts_entry(document, line)
    });
    fields.retain(|field| {
        field.value.is_some() || content.is_none_or(|content| field.line < content)
    });
    fields
}

/// The lines of the Status fields, in order.
pub fn lines(document: &Document) -> Vec<usize> {
    own_fields(document)
        .iter()
        .flat_map(|field| [field.line, field.value_line])
        .collect()
}

/// Changes only the Status word, adding the field if there is none.
pub fn with_status(requirements: &str, status: SpecStatus) -> String {
    let document = Document::parse(requirements);
    let mut fields = own_fields(&document);
    if fields.iter().any(|field| field.value.is_some()) {
        fields.retain(|field| field.value.is_some());
    } else {
        fields.truncate(1);
    }
    let (mut changed, mut copied) = (String::new(), 0);
    for field in &fields {
        changed.push_str(&requirements[copied..field.span.start]);
        let gap = if field.span.is_empty() && !changed.ends_with(' ') {
            " "
        } else {
            ""
        };
        changed.push_str(&format!("{gap}{status}"));
        copied = field.span.end;
    }
    changed.push_str(&requirements[copied..]);
    if !fields.is_empty() && read(&Document::parse(&changed)) == Ok(status) {
        changed
    } else {
        with_new_field(&document, status)
    }
}

fn with_new_field(document: &Document, status: SpecStatus) -> String {
    let title = document
        .text_lines()
        .find(|&line| document.lines[line].heading.is_some());
    let title =
        title.filter(|&line| document.raw(line).starts_with("# ") && !starts_entry(document, line));
    let (before, after) = document
        .source
        .split_at(document.offset(title.map_or(0, |line| line + 1)));
    let eol = document.line_ending();
    let unfinished = if title.is_some() && !before.ends_with(['\n', '\r']) {
        eol
    } else {
        ""
    };
    let blank = if after.is_empty() || after.starts_with(eol) {
        ""
    } else {
        eol
    };
    format!("{before}{unfinished}Status: {status}{eol}{blank}{after}")
}
