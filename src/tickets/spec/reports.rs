//! What the implementer and the reviewer write: `verify-report.md` and `review-notes.md`.

use std::collections::{BTreeMap, BTreeSet};

use super::document::{Document, Place};
use super::entries::leading_id;
use super::field::{Vocabulary, fields, worst};
use super::text::{after, is_placeholder, says_none};
use super::{prose, test_ref};
use crate::judge::TestRef;

spelled!(VerifyStatus { Success = "SUCCESS", NeedsHuman = "NEEDS_HUMAN" });
spelled!(ReviewVerdict { Approve = "APPROVE", ChangesRequested = "CHANGES_REQUESTED", Defer = "DEFER" });

const MOST_COLUMNS: usize = 32;

const STATUSES: &Vocabulary<VerifyStatus> = &[
    ("needs human", VerifyStatus::NeedsHuman),
    ("success", VerifyStatus::Success),
    ("pass", VerifyStatus::Success),
];

const VERDICTS: &Vocabulary<ReviewVerdict> = &[
    ("defer", ReviewVerdict::Defer),
    ("deferred", ReviewVerdict::Defer),
    ("changes requested", ReviewVerdict::ChangesRequested),
    ("request changes", ReviewVerdict::ChangesRequested),
    ("approve", ReviewVerdict::Approve),
    ("approved", ReviewVerdict::Approve),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VerifyReport {
    pub status: Option<VerifyStatus>,
    /// By criterion id, the tests that its evidence lines name.
    pub tests: BTreeMap<String, Vec<TestRef>>,
    pub proposed_spec_changes: Option<String>,
    /// What the change does, in the implementer's words.
    pub summary: Vec<String>,
    /// For its commit.
    pub subject: Option<String>,
}

impl VerifyReport {
    pub fn parse(text: &str) -> Self {
        let document = Document::parse(text);
        let proposals = document.sections(|name| name.starts_with("proposed spec change"));
        let is_evidence = |line| leading_id(document.text(line)).is_some();
        let mut tests = BTreeMap::<String, Vec<TestRef>>::new();
        for (first, line) in document.lines.iter().enumerate() {
            let entry = match line.place {
                _ if !is_evidence(first) || proposals.contains(first) => continue,
                Place::Text => document.joined(&document.entry(first, is_evidence, |_| false)),
                _ if line.in_table => document.text(first).to_owned(),
                _ => continue,
            };
            let Some((id, rest)) = leading_id(&entry) else {
                continue;
            };
            // In a table, other columns may come before the kind of evidence.
            let cells = rest
                .match_indices('|')
                .filter(|_| line.in_table)
                .take(MOST_COLUMNS)
                .map(|(at, _)| &rest[at..]);
            for test in std::iter::once(rest)
                .chain(cells)
                .find_map(automated_tests)
                .unwrap_or_default()
            {
                tests.entry(id.clone()).or_default().push(test);
            }
        }
        let proposed: Vec<&str> = proposals.lines().map(|line| document.raw(line)).collect();
        let proposes = proposed
            .iter()
            .any(|line| !says_none(line) && !is_placeholder(line));
        let summary = prose::under(&document, |name| {
            ["summary", "what changed", "changes"].contains(&name)
        });
        let named = document.text_lines().find_map(|line| {
            after(
                regex!(r"(?i)^[*_]*commit[*_]*:[*_]*\s*"),
                document.text(line),
            )
        });
        let first_sentence = summary.first().and_then(|text| text.split(". ").next());
        let subject = named
            .filter(|text| !is_placeholder(text))
            .or(first_sentence)
            .map(str::to_owned);
        Self {
            summary,
            subject,
            status: worst(&fields(&document, &["status"], STATUSES), STATUSES),
            tests,
            proposed_spec_changes: proposes.then(|| proposed.join("\n").trim().to_owned()),
        }
    }
}

/// `None` unless the text starts by calling its evidence an automated test.
fn automated_tests(text: &str) -> Option<Vec<TestRef>> {
    let automated =
        regex!(r"(?i)^(?:[^\pL]|pass(?:ed)?|evidence|\([^()]*\))*automated[\s_-]tests?[*_`]*");
    after(automated, text).map(test_ref::named_in)
}

/// All that the notes say beside a bare verdict and the rulings.
pub fn review_passages(notes: &str) -> Vec<String> {
    let document = Document::parse(notes);
    let mut fields = fields(&document, &["verdict", "status", "decision"], VERDICTS);
    let says_more = |end: usize| {
        notes[end..]
            .lines()
            .next()
            .is_some_and(|rest| rest.contains(char::is_alphanumeric))
    };
    fields.retain(|field| field.value.is_some() && !says_more(field.span.end));
    let bare: BTreeSet<_> = fields
        .iter()
        .flat_map(|field| [field.line, field.value_line])
        .chain(super::rulings::lines(&document))
        .collect();
    let is_title = |line: usize| document.lines[line].heading == Some(1);
    prose::passages(
        &document,
        (0..document.lines.len()).filter(|line| !bare.contains(line) && !is_title(*line)),
    )
}

/// `None` if the notes hold no readable verdict.
pub fn review_verdict(notes: &str) -> Option<ReviewVerdict> {
    let fields = fields(
        &Document::parse(notes),
        &["verdict", "status", "decision"],
        VERDICTS,
    );
    // `Verdict: do not approve` must not lose to an approval elsewhere. The other keys have everyday uses.
    let doubt = fields
        .iter()
        .any(|field| field.key == "verdict" && field.value.is_none() && !field.span.is_empty());
    worst(&fields, VERDICTS).filter(|verdict| *verdict != ReviewVerdict::Approve || !doubt)
}
