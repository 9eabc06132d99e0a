//! The words for a test that a change adds or edits.

use crate::judge::audit::Edit;
use crate::judge::{CriterionStatus, TestRow, WithoutChange};
use crate::sys::markdown::{cell, code_cell, lines_within};

const CELL_BYTES: usize = 300;

pub fn test_label(test: &TestRow) -> &'static str {
    match (test.status, test.without_change) {
        (CriterionStatus::Fail, _) => "FAILS",
        (CriterionStatus::Unverified, _) => "no result",
        (_, Some(WithoutChange::Fails)) => "fails without",
        (_, Some(WithoutChange::Errors)) => "errors without",
        (_, Some(WithoutChange::Passes)) => "passes anyway",
        (_, None) => "passes",
    }
}

/// What the change did to it, and whatever else a reader should know.
pub fn test_remark(test: &TestRow) -> String {
    let change = match test.change {
        Edit::New => "new",
        Edit::Edited => "edited",
        Edit::Fixture => "its fixture is edited",
        Edit::Unchanged => "not edited",
    };
    let parts = [
        Some(change),
        test.asserts_nothing.then_some("asserts nothing"),
        test.note.as_deref(),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

/// About `limit` bytes at most. Empty if there are none.
pub fn table(tests: &[TestRow], limit: usize) -> String {
    let row = |test: &TestRow| {
        let (title, remark) = (
            code_cell(&test.title(), CELL_BYTES),
            cell(&test_remark(test), CELL_BYTES),
        );
        format!(
            "| {} | {title} | {} | {remark} |",
            test_label(test),
            test.line
        )
    };
    let rows = lines_within(tests.iter().map(row).collect(), limit, "tests");
    if tests.is_empty() {
        rows
    } else {
        format!("| Result | Test | Line | |\n|---|---|---|---|\n{rows}")
    }
}
