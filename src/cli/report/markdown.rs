//! A page for a job's summary or a comment.

use crate::judge::CommandRun;
use crate::judge::check::{Checked, check_status};
use crate::judge::wording::{files, mutants, test_rows};
use crate::sys::markdown::document;
use crate::sys::markdown::{code_cell, excerpt, inline, lines_within};

// Together they fit a comment.
const LINE_BYTES: usize = 1500;
const WARNING_BYTES: usize = 12_000;
const CHECK_BYTES: usize = 4000;
const MUTANT_BYTES: usize = 8000;
const FILE_BYTES: usize = 5000;
const TEST_BYTES: usize = 10_000;
const OUTPUT_BYTES: usize = 4000;
const OUTPUTS_SHOWN: usize = 4;

pub fn markdown(
    checked @ Checked {
        examination,
        base,
        head,
        ..
    }: &Checked,
) -> String {
    let warnings = examination.warnings.iter().map(|warning| {
        format!(
            "- ⚠️ `{}`: {}",
            warning.kind,
            inline(&warning.message, LINE_BYTES)
        )
    });
    let checks = examination.checks().map(|run| {
        format!(
            "| {} | {} |",
            check_status(run),
            code_cell(&run.command, LINE_BYTES)
        )
    });
    let checks =
        Some(lines_within(checks.collect(), CHECK_BYTES, "checks")).filter(|rows| !rows.is_empty());
    let output = |run: &CommandRun| {
        let text = excerpt(
            "text",
            &format!("$ {}\n{}", run.command, run.output),
            OUTPUT_BYTES,
        );
        format!(
            "<details><summary>The output of a failed command</summary>\n\n{text}\n\n</details>"
        )
    };
    let outputs = examination
        .commands
        .iter()
        .filter(|run| run.failed)
        .take(OUTPUTS_SHOWN)
        .map(output);
    let judged = head.as_ref().map_or("the work tree".to_owned(), |head| {
        format!("commit {head:.12}")
    });
    let parts = [
        format!(
            "## caf check: {}\n{}.",
            examination.conclusion,
            inline(&capitalised(&examination.reason), LINE_BYTES)
        ),
        lines_within(warnings.collect(), WARNING_BYTES, "warnings"),
        checked
            .next_step()
            .map(|next| format!("**Next:** {}", inline(&next, LINE_BYTES)))
            .unwrap_or_default(),
        files::markdown(
            examination.judged_files().map(|file| &file.row),
            &examination.old_tests,
            FILE_BYTES,
        ),
        mutants::markdown(examination.mutants.as_ref(), None, MUTANT_BYTES),
        test_rows::table(&examination.tests, TEST_BYTES),
        checks
            .map(|rows| format!("| Result | Check |\n|---|---|\n{rows}"))
            .unwrap_or_default(),
    ];
    document(
        parts
            .into_iter()
            .chain(outputs)
            .chain([format!("caf judged {judged} against {base:.12}.")]),
    )
}

fn capitalised(sentence: &str) -> String {
    let (first, rest) = sentence
        .split_at_checked(1)
        .filter(|_| !sentence.starts_with("caf "))
        .unwrap_or(("", sentence));
    first.to_uppercase() + rest
}
