//! `requirements.md`.

use super::document::{Document, Place};
use super::entries::{feedback_sections, typed_id};
use super::problem::Problem;
use super::questions::{self, Question};
use super::status::{self, SpecStatus};
use super::text::BOM;
use super::{criteria, kind, prose};
use crate::judge::{Criterion, Kind};

#[derive(Clone, Debug, PartialEq)]
pub struct Requirements {
    /// The first heading.
    pub title: Option<String>,
    /// An unreadable Status is `Draft`, with an entry in `problems`.
    pub status: SpecStatus,
    pub kind: Option<Kind>,
    pub has_unknown_kind: bool,
    /// What it says is wanted, and what it takes for granted.
    pub outcome: Vec<String>,
    pub assumptions: Vec<String>,
    pub criteria: Vec<Criterion>,
    pub questions: Vec<Question>,
    /// The text under `## Review Feedback`.
    pub feedback: Option<String>,
    /// What makes the spec unreadable. Having no criteria is not listed here.
    pub problems: Vec<Problem>,
    pub is_empty: bool,
}

impl Requirements {
    pub fn parse(text: &str) -> Self {
        let document = Document::parse(text);
        let is_marker = |line: &usize| {
            document.lines[*line].place != Place::Aside
                && regex!(r"^(<{7}|>{7})( |$)").is_match(document.raw(*line))
        };
        let conflict = (0..document.lines.len()).find(is_marker);
        let mut problems = Vec::from_iter(
            conflict.map(|line| Problem::at(line, "this is a conflict marker; finish the merge")),
        );
        let status = status::read(&document).unwrap_or_else(|problem| {
            problems.push(problem);
            SpecStatus::Draft
        });
        let criteria = criteria::read(&document, &mut problems);
        let questions = questions::read(&document, &mut problems)
            .into_iter()
            .map(|found| found.question)
            .collect();
        // The two sides of a conflict repeat each other, which is no fault of its own.
        problems.truncate(if conflict.is_some() { 1 } else { usize::MAX });
        problems.sort_by_key(|problem| problem.line);
        problems.dedup_by_key(|problem| problem.line);
        let is_empty = text.trim_start_matches(BOM).trim().is_empty();
        let (kind, has_unknown_kind) = kind::read(&document);
        let outcome = prose::under(&document, |name| {
            ["outcome", "summary", "goal", "overview", "why"].contains(&name)
        });
        let assumptions = prose::under(&document, |name| {
            regex!(r"^((constraints|notes) (and )?)?assumptions?\b").is_match(name)
        });
        Self {
            title: title(&document),
            status,
            kind,
            has_unknown_kind,
            outcome,
            assumptions,
            criteria,
            questions,
            feedback: feedback(&document),
            problems,
            is_empty,
        }
    }

    /// `id` is as a person types it.
    pub fn question(&self, id: &str) -> Option<&Question> {
        let id = typed_id(id)?;
        self.questions.iter().find(|question| question.id == id)
    }

    pub fn criteria_naming(&self, id: &str) -> impl Iterator<Item = &Criterion> {
        self.criteria
            .iter()
            .filter(move |criterion| crate::sys::text::has_words(&criterion.text, id))
    }

    /// BLOCKING questions with no answer.
    pub fn open_questions(&self) -> Vec<&Question> {
        self.questions
            .iter()
            .filter(|question| question.blocking && question.answer.is_none())
            .collect()
    }
}

fn title(document: &Document) -> Option<String> {
    let status_lines = status::lines(document);
    // Markdown takes YAML front matter for a rule and a heading.
    let is_front_matter = |line| {
        line == 1 && document.raw(0).trim_end() == "---" && !document.raw(1).starts_with('#')
    };
    let line = document.text_lines().find(|&line| {
        document.lines[line].heading.is_some()
            && status_lines.binary_search(&line).is_err()
            && !is_front_matter(line)
    })?;
    let text = regex!(r"\s+#+$").replace(document.text(line), "");
    Some(
        regex!(r"^\*\*([^*]+)\*\*$")
            .replace(&text, "$1")
            .into_owned(),
    )
}

fn feedback(document: &Document) -> Option<String> {
    let (sections, status_lines) = (feedback_sections(document), status::lines(document));
    let lines = sections
        .lines()
        .filter(|line| status_lines.binary_search(line).is_err())
        .map(|line| {
            let raw = document.raw(line);
            raw.strip_prefix("> ")
                .or(raw.strip_prefix('>'))
                .unwrap_or(raw)
        });
    Some(lines.collect::<Vec<_>>().join("\n").trim().to_owned()).filter(|notes| !notes.is_empty())
}
