//! Each thing that a reader should look at, with its place. Annotations, SARIF and Code Quality reports are made of these.

use crate::judge::change::hunks;
use crate::judge::check::{CheckStatus, Checked, check_status};
use crate::judge::wording::files::remark;
use crate::judge::wording::mutants::by_line;
use crate::judge::wording::test_rows::test_remark;
use crate::judge::{CriterionStatus, FileFinding, Findings, TestRow, WithoutChange};
use crate::sys::config::CONFIG_FILE;

spelled!(Level { Error = "error", Warning = "warning", Note = "note" });

pub struct Finding<'a> {
    /// Stable: a warning's kind, or one of the few here.
    pub rule: String,
    pub level: Level,
    pub message: String,
    /// A path and a line.
    pub place: Option<(&'a str, usize)>,
}

/// The gravest first.
pub fn findings(Checked { examination, .. }: &Checked) -> Vec<Finding<'_>> {
    let general = |rule: &str, level, message| Finding {
        rule: rule.into(),
        level,
        message,
        place: None,
    };
    let unproved = examination.conclusion.is_open().then(|| {
        general(
            "unproved",
            Level::Warning,
            format!("{}: {}", examination.conclusion, examination.reason),
        )
    });
    let unreached = examination.judged_files().filter(|file| file.is_open).map(
        |FileFinding { row, .. }| Finding {
            place: Some((
                &row.path,
                row.never_run.first().map_or_else(
                    || first_changed_line(examination, &row.path),
                    |[first, _]| *first,
                ),
            )),
            ..general(
                "never-run",
                Level::Warning,
                format!("{}: {}", row.path, remark(row)),
            )
        },
    );
    let checks = examination
        .checks()
        .filter_map(|run| match check_status(run) {
            // The verdict names a check that gave no result.
            CheckStatus::Pass | CheckStatus::NoResult => None,
            CheckStatus::Fail => Some(general(
                "check-fails",
                Level::Error,
                format!("`{}` fails ({})", run.command, run.ending),
            )),
            CheckStatus::FailsOnBase => Some(general(
                "check-fails-on-base",
                Level::Note,
                format!("`{}` fails, as it does on the base", run.command),
            )),
        });
    let warnings = examination.warnings.iter().map(|warning| Finding {
        place: warning.path.as_deref().zip(warning.line),
        ..general(
            &warning.kind.to_string(),
            Level::Warning,
            warning.message.clone(),
        )
    });
    let survivors = examination
        .mutants
        .iter()
        .flat_map(by_line)
        .map(|line| Finding {
            place: Some((line.path, line.line)),
            ..general(
                "mutant-survived",
                Level::Warning,
                format!(
                    "{}:{}: the tests also pass {}",
                    line.path,
                    line.line,
                    line.plain_faults()
                ),
            )
        });
    let mut all: Vec<_> = unproved
        .into_iter()
        .chain(checks)
        .chain(examination.tests.iter().filter_map(of_test))
        .chain(unreached)
        .chain(warnings)
        .chain(survivors)
        .collect();
    all.sort_by_key(|finding| finding.level);
    all
}

/// The place for a finding that has none. A pull request shows only those on its changed lines.
pub fn somewhere(examination: &Findings) -> (&str, usize) {
    let path = examination.first_path.as_deref().unwrap_or(CONFIG_FILE);
    (path, first_changed_line(examination, path))
}

fn first_changed_line(examination: &Findings, path: &str) -> usize {
    let line = examination
        .sources
        .iter()
        .find(|file| file.path == path)
        .and_then(|file| {
            let all = hunks(&file.before, &file.after);
            let hunk = all
                .iter()
                .find(|hunk| !hunk.after.is_empty())
                .or(all.first())?;
            let line = file.after[..hunk.after.start].matches('\n').count() + 1;
            Some(line.min(file.after.lines().count()))
        });
    line.unwrap_or(1).max(1)
}

fn of_test(test: &TestRow) -> Option<Finding<'_>> {
    let (rule, level, what) = match (test.status, test.without_change) {
        (CriterionStatus::Fail, _) => ("test-fails", Level::Error, "fails"),
        (CriterionStatus::Unverified, _) => ("test-has-no-result", Level::Note, "gave no result"),
        (_, Some(WithoutChange::Passes)) => (
            "test-passes-anyway",
            Level::Note,
            "passes without the change too",
        ),
        _ => return None,
    };
    let message = format!("{} {what} ({})", test.title(), test_remark(test));
    Some(Finding {
        rule: rule.into(),
        level,
        message,
        place: Some((&test.path, test.line)),
    })
}
