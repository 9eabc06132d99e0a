//! The ids of criteria and questions, and the lines on which criteria start.

use std::collections::{BTreeMap, BTreeSet};

use super::document::{Document, Sections};
use super::proof;
use super::text::without_lead;

/// What follows the `AC` or `Q` of an id. The one group is its number.
pub const NUMBER: &str = r"[\s_\p{Pd}]?0*([0-9]+(?:\.[0-9]+)*[A-Za-z]?)";

/// The criterion id that a line starts with, such as `AC-7b` for `[ac 07B]`, and what follows it.
pub fn leading_id(text: &str) -> Option<(String, &str)> {
    leading("AC", text)
}

/// The same for a question's id.
pub fn leading_question(text: &str) -> Option<(String, &str)> {
    leading("Q", text)
}

fn leading<'a>(kind: &str, text: &'a str) -> Option<(String, &'a str)> {
    let text = without_lead(text);
    let found = regex!(r"^[\[`]?((?i)AC|Q)", NUMBER, r"[\]`]?").captures(text)?;
    let rest = &text[found[0].len()..];
    let is_id = found[1].eq_ignore_ascii_case(kind) && !rest.starts_with(char::is_alphanumeric);
    is_id.then(|| (format!("{kind}-{}", found[2].to_lowercase()), rest))
}

/// The id that a person means by `q1`, `Q-1:` or `1`.
pub fn typed_id(typed: &str) -> Option<String> {
    let numbered = format!("Q-{}", typed.trim());
    let found = leading_question(typed).or_else(|| leading_question(&numbered));
    Some(found.filter(|(_, rest)| matches!(rest.trim(), "" | ":"))?.0)
}

/// Whether a person means `id` by `ac1`, `AC-01` or `1`.
pub fn is_same_criterion(id: &str, typed: &str) -> bool {
    let bare = |id: &str| {
        id.trim()
            .to_lowercase()
            .trim_start_matches(['a', 'c', '-', ' ', '0'])
            .to_owned()
    };
    bare(id) == bare(typed)
}

pub fn starts_entry(document: &Document, line: usize) -> bool {
    leading_id(document.text(line))
        .or(leading_question(document.text(line)))
        .is_some()
}

pub fn criteria_sections(document: &Document) -> Sections {
    document.sections(|name| {
        name == "acceptance" || is_of_criteria(name) || name.starts_with("kriteria")
    })
}

/// Also as one part of a heading, as in "Success Criteria & Acceptance Criteria". A title may only mention them.
fn is_of_criteria(name: &str) -> bool {
    regex!(r"^(?:(?:\w+ ){0,3}(?:criteria|goals|requirements|tests|done|scope|stories)(?: and)? )?acceptance criteri")
        .is_match(name)
}

pub fn feedback_sections(document: &Document) -> Sections {
    document.sections(|name| name == "review feedback")
}

/// `AC-1 → T2`, `AC-1, AC-2: T3`.
pub fn is_coverage(text: &str) -> bool {
    let maps = regex!(
        r"^[*_]*(?:[\s,/&]+(?i:AC)",
        NUMBER,
        r")*[\s*_]*(?:→|⇒|[-=]+>|:[\s*_]*(?:T-?[0-9]+[\s,.]*)+$)"
    );
    leading_id(text).is_some_and(|(_, rest)| !proof::is_in(text) && maps.is_match(rest))
}

/// The lines that start a criterion, with its id.
pub fn criterion_starts(document: &Document) -> BTreeMap<usize, String> {
    let section = criteria_sections(document);
    let (feedback, coverage) = (
        feedback_sections(document),
        document.sections(|name| name.starts_with("coverage")),
    );
    let (mut starts, mut unlabelled) = (BTreeMap::new(), Vec::new());
    for index in document.text_lines() {
        let (line, text) = (&document.lines[index], document.text(index));
        let Some((id, rest)) = leading_id(text) else {
            continue;
        };
        if is_coverage(text)
            || feedback.contains(index)
            || (coverage.contains(index) && !proof::is_in(text))
        {
            continue;
        }
        let labelled = regex!(r"^[\s*_]*(?:\([^()]*\)[*_]*)?[:：]").is_match(rest);
        let set_off = regex!(r"^(?:[.)]?(?:\*\*|__)|\s+\p{Pd}\s|[.)]\s+\S)").is_match(rest);
        // In a list, a wrapped line may happen to start with the id that the sentence mentions.
        let may_start = line.opens || line.depth == 0;
        if labelled
            || (may_start && set_off)
            || (line.opens && (line.heading.is_some() || proof::is_in(text)))
        {
            starts.insert(index, id);
        } else if line.opens && section.contains(index) {
            unlabelled.push((index, id));
        }
    }
    let mut taken: BTreeSet<String> = starts.values().cloned().collect();
    starts.extend(
        unlabelled
            .into_iter()
            .filter(|(_, id)| taken.insert(id.clone())),
    );
    starts
}
