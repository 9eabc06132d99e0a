//! A line for each test that a change adds or edits.

use anstyle::Style;

use super::columns::wrapped;
use super::styles::{GREEN, RED, YELLOW};
use crate::judge::wording::test_rows::{test_label, test_remark};
use crate::judge::{CriterionStatus, TestRow};
use crate::sys::progress::plain;

/// So that the summary fits a screen.
const MOST_LINES: usize = 9;

/// Where there are too many, each kind of result keeps its share.
pub fn lines(tests: &[TestRow]) -> String {
    let kinds: Vec<_> = tests
        .chunk_by(|one, next| test_label(one) == test_label(next))
        .collect();
    let fits = |share: &usize| {
        kinds
            .iter()
            .map(|kind| kind.len().min(*share))
            .sum::<usize>()
            <= MOST_LINES
    };
    let share = (1..=MOST_LINES).rfind(fits).unwrap_or(1);
    let of_kind = |kind: &[TestRow]| {
        let style = match kind[0].status {
            CriterionStatus::Fail => RED,
            _ if kind.iter().any(TestRow::shows_change) => GREEN,
            _ => YELLOW,
        };
        let label = test_label(&kind[0]);
        let shown = kind
            .iter()
            .take(share)
            .map(|test| line(style, label, &test.title(), &test_remark(test)));
        let more = (kind.len() > share).then(|| {
            line(
                style,
                label,
                &format!("and {} more", kind.len() - share),
                "`--json` lists them",
            )
        });
        shown.chain(more).collect::<String>()
    };
    kinds.iter().copied().map(of_kind).collect()
}

pub fn line(style: Style, label: &str, subject: &str, remark: &str) -> String {
    let remark = if remark.is_empty() {
        String::new()
    } else {
        format!("({})", plain(remark))
    };
    wrapped(
        &format!("  {style}{label:15}{style:#}  {}  ", plain(subject)),
        &remark,
        19,
    )
}
