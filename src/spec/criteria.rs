//! Acceptance criteria: which lines define one, and which only look as if they did.

use std::collections::{BTreeMap, BTreeSet};

use super::document::{Document, Place, Sections};
use super::pattern::{pattern, places_of};
use super::questions::{self, leading_question};
use super::requirements::feedback_sections;
use super::text::{is_separator, leading, mask_code, says_none, without_lead};
use super::{Problem, proof, status};
use crate::judge::Criterion;

const MOST_CRITERIA: usize = 1000;
const ID: &str = r"(?i:AC)[\s_\p{Pd}]?0*([0-9]+(?:\.[0-9]+)*[A-Za-z]?)";

/// The criterion id that a line starts with, and what follows it.
pub fn leading_id(text: &str) -> Option<(String, &str)> {
    leading("AC", text)
}

fn normalised(number: &str) -> String {
    format!("AC-{}", number.to_lowercase())
}

/// `AC-1 → T2`, `AC-1, AC-2: T3`.
fn is_coverage(text: &str) -> bool {
    let maps = |rest: &str| {
        pattern!(r"^[*_]*(?:[\s,/&]+", ID, r")*[\s*_]*(?:→|⇒|[-=]+>|:[\s*_]*(?:T-?[0-9]+[\s,.]*)+$)").is_match(rest)
    };
    leading_id(text).is_some_and(|(_, rest)| !proof::is_in(text) && maps(rest))
}

fn is_section(name: &str) -> bool {
    name == "acceptance" || name.starts_with("acceptance criteri") || name.starts_with("kriteria")
}

pub fn read(document: &Document, problems: &mut Vec<Problem>) -> Vec<Criterion> {
    let (section, starts) = (document.sections(is_section), starts(document));
    let status_lines = status::lines(document);
    let asked = document.sections(questions::is_section);
    let stops = |line| {
        starts.contains_key(&line)
            || (questions::starts(document, line)
                && (document.lines[line].opens || asked.contains(line) || questions::has_tag(document.text(line))))
    };
    let mut entries = Vec::new();
    for (&first, id) in &starts {
        let mut lines = document.entry(first, stops, proof::starts_line);
        // Status lines are no part of the spec's identity, so no proof may come from one.
        lines.retain(|line| status_lines.binary_search(line).is_err());
        let text = document.joined(&lines);
        entries.push((!section.contains(first) && !proof::is_in(&text), first, id, lines, text));
    }
    // Outside the section, an id with no proof is a remark on a criterion, if there is one.
    entries.sort_by_key(|(remark, first, ..)| (*remark, *first));

    let (mut criteria, mut defined, mut used) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for (remark, first, id, lines, text) in entries {
        used.extend(lines);
        match defined.get(id) {
            Some(_) if remark => {}
            Some(line) => problems.push(Problem::at(first, format!("{id} is already defined on line {line}"))),
            None => {
                defined.insert(id.clone(), first + 1);
                criteria.push(criterion(id, first, &text, problems));
            }
        }
    }
    report_unread(document, &section, &defined, &used, problems);
    criteria.sort_by_key(|criterion| criterion.line);
    if let Some(surplus) = criteria.get(MOST_CRITERIA) {
        let message = format!("there are more criteria than the limit of {MOST_CRITERIA}; split the ticket");
        problems.push(Problem::at(surplus.line - 1, message));
    }
    criteria
}

/// The lines that start a criterion, with its id.
pub fn starts(document: &Document) -> BTreeMap<usize, String> {
    let section = document.sections(is_section);
    let (feedback, coverage) = (feedback_sections(document), document.sections(|name| name.starts_with("coverage")));
    let (mut starts, mut loose) = (BTreeMap::new(), Vec::new());
    for index in document.text_lines() {
        let (line, text) = (&document.lines[index], document.text(index));
        let Some((id, rest)) = leading_id(text) else { continue };
        if is_coverage(text) || feedback.contains(index) || (coverage.contains(index) && !proof::is_in(text)) {
            continue;
        }
        let labelled = rest.starts_with(':') || pattern!(r"^[\s*_]*(?:\([^()]*\)[*_]*)?[:：]").is_match(rest);
        let set_off = || pattern!(r"^(?:[.)]?(?:\*\*|__)|\s+\p{Pd}\s|[.)]\s+\S)").is_match(rest);
        // In a list, a wrapped line may happen to start with the id that the sentence mentions.
        let may_start = line.opens || line.depth == 0;
        if labelled || (may_start && set_off()) || (line.opens && (line.heading.is_some() || proof::is_in(text))) {
            starts.insert(index, id);
        } else if line.opens && section.contains(index) {
            loose.push((index, id));
        }
    }
    let mut taken: BTreeSet<String> = starts.values().cloned().collect();
    starts.extend(loose.into_iter().filter(|(_, id)| taken.insert(id.clone())));
    starts
}

fn criterion(id: &str, first: usize, entry: &str, problems: &mut Vec<Problem>) -> Criterion {
    let rest = leading_id(entry).map_or(entry, |(_, rest)| rest);
    let unlabelled = rest.strip_prefix(": ").unwrap_or_else(|| {
        let label = pattern!(r"^[*_]*(?:\s*\([^()]*\)[*_]*[:：.]|\s*[:：.)]|\s+\p{Pd}\s)?[*_]*").find(rest);
        &rest[label.map_or(0, |label| label.end())..]
    });
    let (text, stated) = proof::split(unlabelled);
    let text = text.trim_matches(is_separator).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut complain = |message: &str| problems.push(Problem::at(first, format!("{id} {message}")));
    let proofs = proof::read(stated).unwrap_or_else(|error| {
        complain(&error);
        Vec::new()
    });
    if text.is_empty() && stated.is_empty() {
        complain("is empty; say what must hold, and how to verify it");
    } else if stated.is_empty() && text.matches('`').count() % 2 == 1 && proof::is_in(&text.replace('`', "")) {
        complain("has a backtick that is not closed, which hides its proof");
    }
    Criterion { id: id.to_owned(), line: first + 1, text, proofs }
}

fn report_unread(
    document: &Document,
    section: &Sections,
    defined: &BTreeMap<String, usize>,
    used: &BTreeSet<usize>,
    problems: &mut Vec<Problem>,
) {
    let feedback = feedback_sections(document);
    let questions = document.sections(questions::is_section);
    let mut under_section_heading = false;
    for (index, line) in document.lines.iter().enumerate() {
        if line.heading.is_some() {
            under_section_heading = section.contains(index + 1) && !section.contains(index);
        }
        let (text, in_section) = (document.text(index), section.contains(index) && !feedback.contains(index));
        if line.place == Place::Aside || (line.place == Place::Quote && !in_section) || is_coverage(text) {
            continue;
        }
        let id = leading_id(text).map(|(id, _)| id);
        let undefined = id.as_ref().is_some_and(|id| !defined.contains_key(id));
        let lost = if used.contains(&index) {
            let masked = mask_code(text);
            let second = places_of("ac", &masked).any(|at| {
                let before = masked[..at].trim_end_matches(['*', '_']);
                let starts_word = before.is_empty() || before.ends_with(char::is_whitespace);
                let is_own = at == 0 && id.is_some() && !undefined;
                let label = (starts_word && !is_own).then(|| pattern!("^", ID, "[*_]*:").captures(&masked[at..]));
                label.flatten().is_some_and(|found| !defined.contains_key(&normalised(&found[1])))
            });
            second || (undefined && (line.place == Place::Wrapped || proof::is_in(text)))
        } else if feedback.contains(index) {
            undefined && proof::is_in(text)
        } else if id.is_some() {
            let outside_text = line.place != Place::Text;
            proof::is_in(text) || (undefined && (in_section || outside_text))
        } else {
            let note =
                || says_none(text) || pattern!(r"(?i)^(?:notes?|catatan|status)[*_]*:").is_match(without_lead(text));
            let item =
                under_section_heading && line.bullet && line.depth <= 1 && !pattern!(ID).is_match(text) && !note();
            let question = questions.contains(index) || leading_question(text).is_some();
            !question && (item || proof::is_runnable_in(text) || (in_section && proof::is_in(text)))
        };
        if lost {
            problems.push(Problem::unread(document, index, "a criterion", "- AC-1: … Verify: …"));
        }
    }
}
