//! The table of criteria in a pull request.

use super::text::{cell, lines_within};
use crate::judge::{CriterionResult, CriterionStatus};

const HEADER: &str = "| AC | Status | Criterion | Evidence |\n|---|---|---|---|";
/// Bytes of text to a cell, tried in turn until the table fits.
const CELL_LIMITS: [usize; 4] = [1000, 300, 100, 30];

/// About `limit` bytes at most. Cells are shortened before any row is left out, and a FAIL is left out last.
pub fn criteria(criteria: &[CriterionResult], limit: usize) -> String {
    if criteria.is_empty() {
        return "The spec has no acceptance criteria that caf can read.".to_owned();
    }
    let mut rows = Vec::new();
    for cell_limit in CELL_LIMITS {
        rows = criteria.iter().map(|criterion| (criterion.status, row(criterion, cell_limit))).collect();
        if rows.iter().map(|(_, row)| row.len() + 1).sum::<usize>() <= limit {
            return join(rows, limit);
        }
    }
    rows.sort_by_key(|(status, _)| (*status != CriterionStatus::Fail, *status == CriterionStatus::Pass));
    join(rows, limit)
}

fn join(rows: Vec<(CriterionStatus, String)>, limit: usize) -> String {
    format!("{HEADER}\n{}", lines_within(rows.into_iter().map(|(_, row)| row).collect(), limit, "criteria"))
}

fn row(criterion: &CriterionResult, cell_limit: usize) -> String {
    let [id, text, reason] = [&criterion.id, &criterion.text, &criterion.reason].map(|text| cell(text, cell_limit));
    format!("| {id} | {} | {text} | {reason} |", criterion.status)
}
