//! `tasks.md`.

use super::document::{Document, Place};
use super::text::{is_placeholder, is_separator, says_none, without_lead};
use crate::tickets::pipeline::Gate;

spelled!(Area { Frontend = "frontend", Backend = "backend", Documentation = "documentation" });

/// In the order in which they run.
const AREAS: [(Area, &[&str]); 3] = [
    (Area::Frontend, &["frontend"]),
    (Area::Backend, &["backend"]),
    (Area::Documentation, &["docs", "documentation"]),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tasks {
    /// The specialist sections that have work and are not skipped.
    pub areas: Vec<Area>,
    pub skips: Vec<Skip>,
    /// One sentence for each skip line that has no reason or an unknown name.
    pub ignored_skips: Vec<String>,
}

/// A request to skip validation or review.
#[derive(Clone, Debug, PartialEq)]
pub struct Skip {
    pub gate: Gate,
    pub reason: String,
}

impl Tasks {
    pub fn parse(text: &str) -> Self {
        let document = Document::parse(text);
        let areas = AREAS
            .iter()
            .filter(|(_, names)| has_work(&document, names))
            .map(|(area, _)| *area);
        let mut tasks = Self {
            areas: areas.collect(),
            ..Self::default()
        };
        let section = document.sections(|name| matches!(name, "skip agents" | "skip agent"));
        let mut next = 0;
        for first in section.lines() {
            let line = &document.lines[first];
            if first < next || line.place != Place::Text || !line.bullet {
                continue;
            }
            let entry = document.entry(first, |_| false, |_| false);
            next = entry[entry.len() - 1] + 1;
            tasks.add_skip(first + 1, &document.joined(&entry).replace('\n', " "));
        }
        tasks
    }

    fn add_skip(&mut self, line: usize, text: &str) {
        if says_none(text) {
            return;
        }
        let mut parts = regex!(r"[:：][*_]*|\s\p{Pd}\s").splitn(without_lead(text), 2);
        let name = parts
            .next()
            .unwrap_or_default()
            .trim_matches(|c| is_separator(c) || "*_`".contains(c));
        let reason = parts.next().unwrap_or_default().trim();
        let lower = name.to_lowercase();
        let agent = lower.strip_prefix("caf-").unwrap_or(&lower);
        let gate = match agent {
            "qa" | "validator" => Some(Gate::Validate),
            "reviewer" => Some(Gate::Reviewer),
            _ => None,
        };
        let area = AREAS
            .iter()
            .find(|(_, names)| names.contains(&agent))
            .map(|(area, _)| *area);
        let mut ignore = |why: &str| {
            self.ignored_skips.push(format!(
                "The skip of `{name}` on line {line} of tasks.md is ignored: {why}."
            ));
        };
        match gate {
            None if area.is_none() => {
                ignore("only QA, Reviewer, frontend, backend and documentation can be skipped")
            }
            _ if is_placeholder(reason) => ignore("it gives no reason"),
            None => self.areas.retain(|other| Some(*other) != area),
            Some(gate) if self.skips.iter().any(|skip| skip.gate == gate) => {}
            Some(gate) => self.skips.push(Skip {
                gate,
                reason: reason.to_owned(),
            }),
        }
    }
}

fn has_work(document: &Document, names: &[&str]) -> bool {
    let section = document.sections(|name| {
        name.split_once(" task")
            .is_some_and(|(area, _)| names.contains(&area))
    });
    section.lines().any(|index| {
        let (line, text) = (&document.lines[index], document.text(index));
        match line.place {
            // A sub-heading alone is work only if it is a task's.
            Place::Text if line.heading.is_some() => {
                regex!(r"^T-?[0-9]").is_match(without_lead(text))
            }
            Place::Text => line.opens && !says_none(text),
            Place::Wrapped => false,
            Place::Aside => text.starts_with("```"),
            Place::Quote | Place::Other => !says_none(text),
        }
    })
}
