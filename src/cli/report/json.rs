//! The object of `caf check --json`.

use serde::Serialize;

use crate::judge::check::{CheckStatus, Checked, check_status};
use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{CommandRun, Conclusion, FileRow, Mutants, OldTest, TestRow};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Object<'a> {
    verdict: Conclusion,
    reason: &'a str,
    base: &'a str,
    head: Option<&'a str>,
    checks: Vec<Check<'a>>,
    tests: &'a [TestRow],
    files: Vec<&'a FileRow>,
    old_tests: &'a [OldTest],
    mutants: Option<&'a Mutants>,
    warnings: Vec<PlacedWarning<'a>>,
    hint: Option<&'a str>,
    next: Option<String>,
}

#[derive(Serialize)]
struct Check<'a> {
    command: &'a str,
    status: CheckStatus,
}

/// It has every field, with null for a place that is unknown.
#[derive(Serialize)]
struct PlacedWarning<'a> {
    kind: WarningKind,
    message: &'a str,
    path: Option<&'a str>,
    line: Option<usize>,
}

pub fn json<'a>(
    checked @ Checked {
        examination,
        base,
        head,
        advice,
        ..
    }: &'a Checked,
) -> impl Serialize {
    let check = |run: &'a CommandRun| Check {
        command: &run.command,
        status: check_status(run),
    };
    let warning = |Warning {
                       kind,
                       message,
                       path,
                       line,
                   }: &'a Warning| PlacedWarning {
        kind: *kind,
        message,
        path: path.as_deref(),
        line: *line,
    };
    Object {
        verdict: examination.conclusion,
        reason: &examination.reason,
        base,
        head: head.as_deref(),
        checks: examination.checks().map(check).collect(),
        tests: &examination.tests,
        mutants: examination.mutants.as_ref(),
        warnings: examination.warnings.iter().map(warning).collect(),
        hint: advice.as_deref(),
        next: checked.next_step(),
        files: examination.files.iter().map(|file| &file.row).collect(),
        old_tests: &examination.old_tests,
    }
}
