//! Reads acceptance criteria, and reports the lines that only look like one.

use std::collections::{BTreeMap, BTreeSet};

use super::document::{Document, Place, Sections};
use super::entries::{
    NUMBER, criteria_sections, criterion_starts, feedback_sections, is_coverage, leading_id,
    leading_question,
};
use super::problem::Problem;
use super::text::{after, is_separator, mask_code, says_none, single_spaced, without_lead};
use super::{proof, questions, status};
use crate::judge::Criterion;

const MOST_CRITERIA: usize = 1000;

pub fn read(document: &Document, problems: &mut Vec<Problem>) -> Vec<Criterion> {
    let (section, starts) = (criteria_sections(document), criterion_starts(document));
    let status_lines = status::lines(document);
    let asked = document.sections(questions::is_section);
    let stops = |line| {
        starts.contains_key(&line)
            || (questions::starts(document, line)
                && (document.lines[line].opens
                    || asked.contains(line)
                    || questions::has_tag(document.text(line))))
    };
    let mut entries = Vec::new();
    for (&first, id) in &starts {
        let mut lines = document.entry(first, stops, proof::starts_line);
        // Status lines are no part of the spec's identity, so no proof may come from one.
        lines.retain(|line| status_lines.binary_search(line).is_err());
        let text = document.joined(&lines);
        entries.push((
            !section.contains(first) && !proof::is_in(&text),
            first,
            id,
            lines,
            text,
        ));
    }
    // Outside the section, an id with no proof is a remark on a criterion, if there is one.
    entries.sort_by_key(|(remark, first, ..)| (*remark, *first));

    let (mut criteria, mut defined, mut used) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for (remark, first, id, lines, text) in entries {
        used.extend(lines);
        match defined.get(id) {
            Some(_) if remark => {}
            Some(line) => problems.push(Problem::at(
                first,
                format!("{id} is already defined on line {line}"),
            )),
            None => {
                defined.insert(id.clone(), first + 1);
                criteria.push(criterion(id, first, &text, problems));
            }
        }
    }
    report_unread(document, &section, &defined, &used, problems);
    criteria.sort_by_key(|criterion| criterion.line);
    if let Some(surplus) = criteria.get(MOST_CRITERIA) {
        let message =
            format!("there are more criteria than the limit of {MOST_CRITERIA}; split the ticket");
        problems.push(Problem::at(surplus.line - 1, message));
    }
    criteria
}

fn criterion(id: &str, first: usize, entry: &str, problems: &mut Vec<Problem>) -> Criterion {
    let rest = leading_id(entry).map_or(entry, |(_, rest)| rest);
    let label = regex!(r"^[*_]*(?:\s*\([^()]*\)[*_]*[:：.]|\s*[:：.)]|\s+\p{Pd}\s)?[*_]*");
    let (text, stated) = proof::split(after(label, rest).unwrap_or(rest));
    let text = single_spaced(text.trim_matches(is_separator));
    let mut complain = |message: &str| problems.push(Problem::at(first, format!("{id} {message}")));
    let proofs = proof::read(stated).unwrap_or_else(|error| {
        complain(&error);
        Vec::new()
    });
    if text.is_empty() && stated.is_empty() {
        complain("is empty; say what must hold, and how to verify it");
    } else if stated.is_empty()
        && text.matches('`').count() % 2 == 1
        && proof::is_in(&text.replace('`', ""))
    {
        complain("has a backtick that is not closed, which hides its proof");
    }
    Criterion {
        id: id.to_owned(),
        line: first + 1,
        text,
        proofs,
    }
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
        let (text, in_section) = (
            document.text(index),
            section.contains(index) && !feedback.contains(index),
        );
        if line.place == Place::Aside
            || (line.place == Place::Quote && !in_section)
            || is_coverage(text)
        {
            continue;
        }
        let id = leading_id(text).map(|(id, _)| id);
        let undefined = id.as_ref().is_some_and(|id| !defined.contains_key(id));
        let lost = if used.contains(&index) {
            let masked = mask_code(text);
            let mut labels =
                regex!(r"(?:^|\s)[*_]*(?i:AC)", NUMBER, "[*_]*:").captures_iter(&masked);
            let second = labels
                .any(|found| !defined.contains_key(&format!("AC-{}", found[1].to_lowercase())));
            second || (undefined && (line.place == Place::Wrapped || proof::is_in(text)))
        } else if feedback.contains(index) {
            undefined && proof::is_in(text)
        } else if id.is_some() {
            let outside_text = line.place != Place::Text;
            proof::is_in(text) || (undefined && (in_section || outside_text))
        } else {
            let note = says_none(text)
                || regex!(r"(?i)^(?:notes?|catatan|status)[*_]*:").is_match(without_lead(text));
            let item = under_section_heading
                && line.bullet
                && line.depth <= 1
                && !regex!("(?i:AC)", NUMBER).is_match(text)
                && !note;
            let question = questions.contains(index) || leading_question(text).is_some();
            !question && (item || proof::is_runnable_in(text) || (in_section && proof::is_in(text)))
        };
        if lost {
            problems.push(Problem::unread(
                document,
                index,
                "a criterion",
                "- AC-1: … Verify: …",
            ));
        }
    }
}
