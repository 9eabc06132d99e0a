//! The reports that caf writes into the task folder.

use super::text::{cell, code, excerpt, fenced, inline};
use super::view::{SKIPPED, not_run};
use super::{mutants, test_rows};
use crate::judge::{CommandRun, CriterionResult, CriterionStatus, EvidenceKind, Excuse, TestRef, Validation};
use crate::pipeline::Key;
use crate::spec::{Requirements, VerifyReport, VerifyStatus};

pub(super) const VALIDATE_HEADING: &str = "## Validate Report";
const MAX_LINE: usize = 2000;
/// caf reads its reports back, so they stay under its limit of 1 MiB.
const MAX_REPORT: usize = 1_000_000;

/// `validate-report.md`. `commit` is `None` for a work tree with uncommitted changes.
pub fn validate_report(key: &Key, commit: Option<&str>, validation: &Validation) -> String {
    let fields = fields(key, &validation.status().to_string(), &validation.criteria);
    let warnings = validation.warnings.iter().map(|warning| format!("- ⚠️ {}", inline(&warning.message, MAX_LINE)));
    let commands =
        validation.commands.iter().map(|run| format!("- {} {}: {}", run.purpose, code(&run.command), run.ending));
    let telling = validation.commands.iter().filter(|run| run.failed || !run.output.is_empty());
    let share = MAX_REPORT / 2 / telling.clone().count().max(1);
    let quoted =
        |output: &str| if output.len() > share { excerpt("text", output, share) } else { fenced("text", output) };
    document([
        format!("{fields}\nCommit: {}", commit.unwrap_or("none (the work tree has uncommitted changes)")),
        section("### Warnings", lines(warnings)),
        criteria_table(&validation.criteria),
        section("### The change's tests", test_rows::table(&validation.tests, MAX_REPORT / 10)),
        section("### Mutants", mutants::markdown(validation.mutants.as_ref(), None, MAX_REPORT / 10)),
        section("### Commands", lines(commands)),
        section("### Output", outputs(telling, quoted)),
    ])
}

/// `validate-report.md` when the planner skipped validation.
pub fn skipped_validate_report(key: &Key, reason: &str, requirements: &Requirements) -> String {
    let criteria = not_run(requirements, SKIPPED);
    document([
        fields(key, "SKIPPED", &criteria),
        format!("The planner skipped validation, so no proof was run: {}", inline(reason, MAX_LINE)),
        criteria_table(&criteria),
    ])
}

/// The `verify-report.md` that caf writes when the implementer wrote none, or when verifying failed for good.
/// `agents_report` is kept below caf's verdict, quoted, and its evidence lines stay readable.
pub fn verify_report(failure: Option<&str>, agents_report: Option<&str>) -> String {
    let agents = agents_report.map(VerifyReport::parse).unwrap_or_default();
    let (status, finding) = match failure {
        Some(failure) => (VerifyStatus::NeedsHuman, format!("verifying failed.\n\n{}", fenced("text", failure))),
        None => (agents.status.unwrap_or(VerifyStatus::Success), "its own verification passed.".to_owned()),
    };
    let evidence = agents.tests.iter().flat_map(|(id, tests)| tests.iter().map(move |test| evidence_line(id, test)));
    document([
        format!("Status: {status}"),
        format!("caf wrote this report: {finding}"),
        section("## Acceptance Criteria", lines(evidence)),
        section("## The implementer's report", agents_report.map(|text| fenced("markdown", text)).unwrap_or_default()),
    ])
}

/// The failed commands with their output, as plain text, for an agent's next call or a Draft.
pub fn failures(commands: &[CommandRun]) -> String {
    outputs(commands.iter().filter(|run| run.failed), |output| output.trim_end().to_owned())
}

fn document(parts: impl IntoIterator<Item = String>) -> String {
    let text = super::document(parts);
    match text.len() > MAX_REPORT {
        true => format!("{}\n[the rest is past the limit of 1 MiB]\n", &text[..text.floor_char_boundary(MAX_REPORT)]),
        false => text,
    }
}

fn outputs<'a>(runs: impl Iterator<Item = &'a CommandRun>, quoted: impl Fn(&str) -> String) -> String {
    let output = |run: &CommandRun| {
        let verb = match run.excuse {
            Some(Excuse::FailsOnBase) => "failed, as it does on the base branch",
            Some(Excuse::Denied) => "gave no result",
            _ if run.failed => "failed",
            _ => "ran",
        };
        let what = format!("The {} command {} {verb} ({})", run.purpose, code(&run.command), run.ending);
        match run.output.trim() {
            "" => format!("{what}, with no output."),
            _ => format!("{what}:\n\n{}", quoted(&run.output)),
        }
    };
    runs.map(output).collect::<Vec<_>>().join("\n\n")
}

fn fields(key: &Key, status: &str, criteria: &[CriterionResult]) -> String {
    let unverified = criteria.iter().filter(|criterion| criterion.status == CriterionStatus::Unverified);
    let ids: Vec<_> = unverified.map(|criterion| criterion.id.as_str()).collect();
    let named = if ids.is_empty() { String::new() } else { format!(" — {}", ids.join(", ")) };
    format!("{VALIDATE_HEADING} — {key}\nStatus: {status}\nUnverified: {}{named}", ids.len())
}

fn criteria_table(criteria: &[CriterionResult]) -> String {
    let header = ["| AC | Status | Evidence kind | Evidence | Criterion |", "|---|---|---|---|---|"].map(String::from);
    let rows = criteria.iter().map(|CriterionResult { id, status, kind, reason, text, .. }| {
        format!("| {id} | {status} | {kind} | {} | {} |", cell(reason, MAX_LINE), cell(text, MAX_LINE))
    });
    section("### Acceptance Criteria", lines(header.into_iter().chain(rows)))
}

fn evidence_line(id: &str, test: &TestRef) -> String {
    let name = test.name.as_ref().map(|name| format!("::{name}")).unwrap_or_default();
    format!("- {id}: {} — {}", EvidenceKind::AutomatedTest, code(&format!("{}{name}", test.path)))
}

fn section(heading: &str, content: String) -> String {
    if content.is_empty() { content } else { format!("{heading}\n\n{content}") }
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}
