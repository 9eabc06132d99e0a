//! The table of criteria in a pull request.

use crate::judge::{CriterionResult, CriterionStatus};
use crate::sys::markdown::{cell, folded, lines_within};

const HEADER: &str = "| AC | Status | Criterion | Evidence |\n|---|---|---|---|";
const UNFOLDED_ROWS: usize = 8;
const FOLD_BYTES: usize = 300;
/// Bytes of text to a cell, tried in turn until the table fits.
const CELL_LIMITS: [usize; 4] = [1000, 300, 100, 30];

#[derive(Clone)]
pub struct Row<'a> {
    pub result: &'a CriterionResult,
    /// Of its tests.
    pub urls: Vec<String>,
    /// Why the reviewer finds that its test does not assert it.
    pub doubt: Option<&'a str>,
}

impl Row<'_> {
    fn is_settled(&self) -> bool {
        self.result.status == CriterionStatus::Pass && self.doubt.is_none()
    }
}

/// About `limit` bytes at most. Of many rows, those that pass are folded.
/// Cells are shortened before any row is left out, and a FAIL is left out last.
pub fn criteria(criteria: &[Row], limit: usize) -> String {
    if criteria.is_empty() {
        return "The spec has no acceptance criteria that caf can read.".to_owned();
    }
    let (passed, others): (Vec<_>, Vec<_>) = criteria.iter().cloned().partition(Row::is_settled);
    if criteria.len() <= UNFOLDED_ROWS || passed.is_empty() {
        return table(criteria, limit);
    }
    let shown = if others.is_empty() {
        String::new()
    } else {
        table(&others, limit * 3 / 4) + "\n\n"
    };
    let rest = table(&passed, limit.saturating_sub(shown.len() + FOLD_BYTES));
    shown + &folded(&format!("{} criteria that PASS", passed.len()), &rest)
}

fn table(criteria: &[Row], limit: usize) -> String {
    let mut rows = Vec::new();
    for cell_limit in CELL_LIMITS {
        rows = criteria
            .iter()
            .map(|criterion| (criterion, row(criterion, cell_limit)))
            .collect();
        if rows.iter().map(|(_, row)| row.len() + 1).sum::<usize>() <= limit {
            return join(rows, limit);
        }
    }
    rows.sort_by_key(|(row, _)| (row.result.status != CriterionStatus::Fail, row.is_settled()));
    join(rows, limit)
}

fn join(rows: Vec<(&Row, String)>, limit: usize) -> String {
    format!(
        "{HEADER}\n{}",
        lines_within(
            rows.into_iter().map(|(_, row)| row).collect(),
            limit,
            "criteria"
        )
    )
}

fn row(
    Row {
        result,
        urls,
        doubt,
    }: &Row,
    cell_limit: usize,
) -> String {
    let [id, text, mut evidence] =
        [&result.id, &result.text, &result.reason].map(|text| cell(text, cell_limit));
    evidence.extend(urls.iter().map(|url| format!(" ([test]({url}))")));
    if let Some(why) = doubt {
        evidence = format!(
            "⚠️ **The reviewer finds that the test does not assert this.** {} Result: {evidence}",
            cell(why, cell_limit)
        );
    }
    format!("| {id} | {} | {text} | {evidence} |", result.status)
}
