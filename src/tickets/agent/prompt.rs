//! Makes a role's prompt: its instructions, then the material that it works from.

use std::collections::BTreeMap;

use super::roles::Duties;
use super::template::{fenced, render};
use crate::judge::warning::Warning;
use crate::sys::config::{Config, Role};
use crate::tickets::pipeline::{Note, Ticket};
use crate::tickets::spec::{Requirements, foreign};

/// About 30,000 tokens.
const DIFF_BYTES: usize = 120_000;

/// Everything that a prompt is made from.
pub struct Briefing<'a> {
    pub role: Role,
    pub config: &'a Config,
    pub ticket: &'a Ticket,
    /// The present `requirements.md` and `tasks.md`; empty if there is none yet.
    pub requirements: &'a str,
    pub tasks: &'a str,
    /// The patterns that the validator will run; `None` if `restrictBash` is off.
    pub allowed_commands: Option<Vec<String>>,
    /// The names of the test runners that caf has for this repository's languages.
    pub runners: Vec<&'static str>,
    /// For each proof, its criterion's id and the command that caf will run.
    pub proof_commands: Vec<String>,
    /// What people said on the ticket, oldest first, as (who, text).
    pub comments: Vec<(String, String)>,
    /// The files in which a merge of the base has left conflicts.
    pub conflicts: &'a [String],
    /// What failed last time, or a person's notes.
    pub remarks: Option<&'a str>,
    /// The deliberate faults that the tests missed, if the implementer is to catch them.
    pub survivors: Option<&'a str>,
    /// Review notes that are still open.
    pub review_notes: Option<&'a str>,
    pub notes: Vec<&'a Note>,
    /// For the tester: what the change adds, and the paths that it may not use.
    pub signatures: &'a str,
    pub taken_paths: Vec<String>,
    /// The tester's failed tests, with their output and text.
    pub blind_failures: &'a str,
    pub skips_enabled: bool,
    /// The repository's own guidance, as (file name, text).
    pub guidance: Vec<(String, String)>,
    /// For the Orchestrator server's planner definition, which looks for these words at the very start.
    pub says_headless: bool,
    /// For the reviewer: the diff from the merge base, that commit, the validate report and caf's warnings.
    pub diff: &'a str,
    pub merge_base: &'a str,
    pub validate_report: &'a str,
    pub warnings: &'a [Warning],
}

pub fn prompt(briefing: &Briefing) -> String {
    let instructions = Duties::of(briefing.role).instructions;
    let start = if briefing.says_headless {
        "[SYSTEM CONTEXT: Environment = headless]\n\n"
    } else {
        ""
    };
    render(
        &[start, instructions, include_str!("prompts/material.md")].concat(),
        &values(briefing),
    )
}

fn values(briefing: &Briefing) -> BTreeMap<&'static str, String> {
    let Briefing { config, ticket, .. } = briefing;
    let flag = |on: bool| if on { "yes" } else { "" }.to_owned();
    let test_rules = config.agents.validator.tests.iter();
    let test_rules =
        test_rules.map(|rule| format!("{}: {}", rule.pattern.patterns().join(", "), rule.run));
    let guidance = briefing
        .guidance
        .iter()
        .map(|(name, text)| format!("From `{name}`:\n\n{}", fenced(text)));
    let comments = briefing
        .comments
        .iter()
        .map(|(who, text)| format!("By {who}:\n\n{}", fenced(text)));
    let notes = briefing.notes.iter().map(|note| {
        let place = match (note.amends_spec, briefing.role) {
            (true, Role::Planner) => ", which changes what is wanted",
            (true, _) => ", which is in the spec",
            (false, _) => "",
        };
        format!("{}{place}:\n\n{}", note.id, fenced(&note.text))
    });
    let diff = whole_lines_within(briefing.diff, DIFF_BYTES);
    BTreeMap::from([
        ("role", briefing.role.to_string()),
        ("key", ticket.key.to_string()),
        ("dir", ticket.key.dir()),
        (
            "ticket",
            fenced(&format!("{}\n\n{}", ticket.title, ticket.body)),
        ),
        (
            "requirement_ids",
            listing(foreign::requirement_ids(&ticket.body)),
        ),
        (
            "ticket_asks",
            listing(foreign::unasked(&ticket.body, &Requirements::parse(""))),
        ),
        ("requirements", fenced(briefing.requirements)),
        ("tasks", fenced(briefing.tasks)),
        ("remarks", fenced(briefing.remarks.unwrap_or_default())),
        ("survivors", fenced(briefing.survivors.unwrap_or_default())),
        (
            "review_notes",
            fenced(briefing.review_notes.unwrap_or_default()),
        ),
        ("guidance", guidance.collect::<Vec<_>>().join("\n\n")),
        ("comments", comments.collect::<Vec<_>>().join("\n\n")),
        ("notes", notes.collect::<Vec<_>>().join("\n\n")),
        (
            "signatures",
            fenced(whole_lines_within(briefing.signatures, DIFF_BYTES)),
        ),
        ("taken_paths", listing(&briefing.taken_paths)),
        ("blind_failures", fenced(briefing.blind_failures)),
        ("conflicts", listing(briefing.conflicts)),
        ("runners", briefing.runners.join(", ")),
        ("proof_commands", listing(&briefing.proof_commands)),
        ("restricted", flag(briefing.allowed_commands.is_some())),
        (
            "allowed_commands",
            listing(briefing.allowed_commands.iter().flatten()),
        ),
        ("test_rules", listing(test_rules)),
        ("setup", listing(config.install_and_setup())),
        ("checks", listing(&config.checks[..])),
        (
            "protected_paths",
            listing(config.protected_paths.patterns()),
        ),
        ("skips_enabled", flag(briefing.skips_enabled)),
        ("diff", fenced(diff)),
        ("diff_is_cut", flag(diff.len() < briefing.diff.len())),
        ("merge_base", briefing.merge_base.to_owned()),
        ("validate_report", fenced(briefing.validate_report)),
        (
            "warnings",
            listing(briefing.warnings.iter().map(|warning| &warning.message)),
        ),
    ])
}

fn listing(lines: impl IntoIterator<Item = impl ToString>) -> String {
    fenced(
        &lines
            .into_iter()
            .map(|line| line.to_string())
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn whole_lines_within(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    start.rsplit_once('\n').map_or(start, |(lines, _)| lines)
}

#[cfg(test)]
mod tests;
