//! The reports that caf writes into the task folder.

use super::view::{SKIPPED, not_run};
use crate::judge::wording::commands::outputs;
use crate::judge::wording::{mutants, test_rows};
use crate::judge::{CriterionResult, CriterionStatus, EvidenceKind, TestRef, Validation};
use crate::sys::markdown::{cell, code, excerpt, fenced, inline};
use crate::tickets::pipeline::Key;
use crate::tickets::spec::{Requirements, VerifyReport, VerifyStatus};

pub(super) const VALIDATE_HEADING: &str = "## Validate Report";
const MAX_LINE: usize = 2000;
/// caf reads its reports back, so they stay under its limit of 1 MiB.
const MAX_REPORT: usize = 1_000_000;

/// `validate-report.md`. `commit` is `None` for a work tree with uncommitted changes.
pub fn validate_report(key: &Key, commit: Option<&str>, validation: &Validation) -> String {
    let fields = fields(key, &validation.status().to_string(), &validation.criteria);
    let warnings = validation
        .warnings
        .iter()
        .map(|warning| format!("- ⚠️ {}", inline(&warning.message, MAX_LINE)));
    let commands = validation
        .commands
        .iter()
        .map(|run| format!("- {} {}: {}", run.purpose, code(&run.command), run.ending));
    let telling = validation
        .commands
        .iter()
        .filter(|run| run.failed || !run.output.is_empty());
    let share = MAX_REPORT / 2 / telling.clone().count().max(1);
    let quoted = |output: &str| {
        if output.len() > share {
            excerpt("text", output, share)
        } else {
            fenced("text", output)
        }
    };
    document([
        format!(
            "{fields}\nCommit: {}",
            commit.unwrap_or("none (the work tree has uncommitted changes)")
        ),
        section("### Warnings", lines(warnings)),
        criteria_table(&validation.criteria),
        section(
            "### The change's tests",
            test_rows::table(&validation.tests, MAX_REPORT / 10),
        ),
        section(
            "### What the tests reach",
            crate::judge::wording::files::markdown(
                &validation.files,
                &validation.old_tests,
                MAX_REPORT / 20,
            ),
        ),
        section(
            "### Mutants",
            mutants::markdown(validation.mutants.as_ref(), None, MAX_REPORT / 10),
        ),
        section("### Commands", lines(commands)),
        section("### Output", outputs(telling, quoted)),
    ])
}

/// `validate-report.md` when the planner skipped validation.
pub fn skipped_validate_report(key: &Key, reason: &str, requirements: &Requirements) -> String {
    let criteria = not_run(requirements, SKIPPED);
    document([
        fields(key, "SKIPPED", &criteria),
        format!(
            "The planner skipped validation, so no proof was run: {}",
            inline(reason, MAX_LINE)
        ),
        criteria_table(&criteria),
    ])
}

/// The `verify-report.md` that caf writes when the implementer wrote none, or when verifying failed for good.
/// `agents_report` is kept below caf's verdict, quoted, and its evidence lines stay readable.
pub fn verify_report(failure: Option<&str>, agents_report: Option<&str>) -> String {
    let agents = agents_report.map(VerifyReport::parse).unwrap_or_default();
    let (status, finding) = match failure {
        Some(failure) => (
            VerifyStatus::NeedsHuman,
            format!("verifying failed.\n\n{}", fenced("text", failure)),
        ),
        None => (
            agents.status.unwrap_or(VerifyStatus::Success),
            "its own verification passed.".to_owned(),
        ),
    };
    let evidence = agents
        .tests
        .iter()
        .flat_map(|(id, tests)| tests.iter().map(move |test| evidence_line(id, test)));
    document([
        format!("Status: {status}"),
        format!("caf wrote this report: {finding}"),
        section("## Acceptance Criteria", lines(evidence)),
        section(
            "## The implementer's report",
            agents_report
                .map(|text| fenced("markdown", text))
                .unwrap_or_default(),
        ),
    ])
}

fn document(parts: impl IntoIterator<Item = String>) -> String {
    let text = crate::sys::markdown::document(parts);
    match text.len() > MAX_REPORT {
        true => format!(
            "{}\n[the rest is past the limit of 1 MiB]\n",
            &text[..text.floor_char_boundary(MAX_REPORT)]
        ),
        false => text,
    }
}

fn fields(key: &Key, status: &str, criteria: &[CriterionResult]) -> String {
    let unverified = criteria
        .iter()
        .filter(|criterion| criterion.status == CriterionStatus::Unverified);
    let ids: Vec<_> = unverified.map(|criterion| criterion.id.as_str()).collect();
    let named = if ids.is_empty() {
        String::new()
    } else {
        format!(" — {}", ids.join(", "))
    };
    format!(
        "{VALIDATE_HEADING} — {key}\nStatus: {status}\nUnverified: {}{named}",
        ids.len()
    )
}

fn criteria_table(criteria: &[CriterionResult]) -> String {
    let header = [
        "| AC | Status | Evidence kind | Evidence | Criterion |",
        "|---|---|---|---|---|",
    ]
    .map(String::from);
    let rows = criteria.iter().map(
        |CriterionResult {
             id,
             status,
             kind,
             reason,
             text,
             ..
         }| {
            format!(
                "| {id} | {status} | {kind} | {} | {} |",
                cell(reason, MAX_LINE),
                cell(text, MAX_LINE)
            )
        },
    );
    section(
        "### Acceptance Criteria",
        lines(header.into_iter().chain(rows)),
    )
}

fn evidence_line(id: &str, test: &TestRef) -> String {
    let name = test
        .name
        .as_ref()
        .map(|name| format!("::{name}"))
        .unwrap_or_default();
    format!(
        "- {id}: {} — {}",
        EvidenceKind::AutomatedTest,
        code(&format!("{}{name}", test.path))
    )
}

fn section(heading: &str, content: String) -> String {
    if content.is_empty() {
        content
    } else {
        format!("{heading}\n\n{content}")
    }
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}
