//! `requirements.md`.

use std::fmt;

use super::document::{Document, Place, Sections};
use super::pattern::pattern;
use super::{Question, SpecStatus, criteria, questions, status};
use crate::judge::Criterion;

#[derive(Clone, Debug, PartialEq)]
pub struct Requirements {
    /// The first heading.
    pub title: Option<String>,
    /// An unreadable Status is `Draft`, with an entry in `problems`.
    pub status: SpecStatus,
    pub criteria: Vec<Criterion>,
    pub questions: Vec<Question>,
    /// The text under `## Review Feedback`.
    pub feedback: Option<String>,
    /// What makes the spec unreadable. Having no criteria is not listed here.
    pub problems: Vec<Problem>,
}

impl Requirements {
    pub fn parse(text: &str) -> Self {
        let document = Document::parse(text);
        let mut problems = Vec::new();
        let status = status::read(&document).unwrap_or_else(|problem| {
            problems.push(problem);
            SpecStatus::Draft
        });
        let criteria = criteria::read(&document, &mut problems);
        let questions = questions::read(&document, &mut problems).into_iter().map(|found| found.question).collect();
        problems.sort_by_key(|problem| problem.line);
        problems.dedup_by_key(|problem| problem.line);
        Self { title: title(&document), status, criteria, questions, feedback: feedback(&document), problems }
    }

    /// `id` is as a person types it.
    pub fn question(&self, id: &str) -> Option<&Question> {
        let id = questions::typed_id(id)?;
        self.questions.iter().find(|question| question.id == id)
    }

    /// BLOCKING questions with no answer.
    pub fn open_questions(&self) -> Vec<&Question> {
        self.questions.iter().filter(|question| question.blocking && question.answer.is_none()).collect()
    }
}

/// Displays as `line N: message`.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

impl Problem {
    pub(super) fn at(index: usize, message: impl Into<String>) -> Self {
        Self { line: index + 1, message: message.into() }
    }

    /// For a line that looks like `what` but was not read as one.
    pub(super) fn unread(document: &Document, index: usize, what: &str, form: &str) -> Self {
        let fix = match document.lines[index].place {
            _ if index >= document.end => format!("close the code fence or comment of line {}", document.end + 1),
            Place::Text => format!("write it as `{form}`"),
            Place::Wrapped => "close the backtick or `<` before it".to_owned(),
            _ => format!("write it as `{form}`, outside any table, quote, HTML or indented code"),
        };
        Self::at(index, format!("this looks like {what} but cannot be read as one; {fix}"))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

fn title(document: &Document) -> Option<String> {
    let status_lines = status::lines(document);
    // Markdown takes YAML front matter for a rule and a heading.
    let is_front_matter = |line| line == 1 && document.raw(0).trim_end() == "---" && !document.raw(1).starts_with('#');
    let line = document.text_lines().find(|&line| {
        document.lines[line].heading.is_some() && status_lines.binary_search(&line).is_err() && !is_front_matter(line)
    })?;
    if !document.text(line).ends_with(['#', '*']) {
        return Some(document.text(line).to_owned());
    }
    let text = pattern!(r"\s+#+$").replace(document.text(line), "");
    Some(pattern!(r"^\*\*([^*]+)\*\*$").replace(&text, "$1").into_owned())
}

pub fn feedback_sections(document: &Document) -> Sections {
    document.sections(|name| name == "review feedback")
}

fn feedback(document: &Document) -> Option<String> {
    let (sections, status_lines) = (feedback_sections(document), status::lines(document));
    let lines = sections.lines().filter(|line| status_lines.binary_search(line).is_err()).map(|line| {
        let raw = document.raw(line);
        raw.strip_prefix("> ").or(raw.strip_prefix('>')).unwrap_or(raw)
    });
    Some(lines.collect::<Vec<_>>().join("\n").trim().to_owned()).filter(|notes| !notes.is_empty())
}
