//! What the tests made of the deliberate faults, for a terminal.

use crate::judge::Mutants;
use crate::judge::wording::mutants::{plain_lines, sentence};
use crate::sys::progress::harmless;

const MOST_LINES: usize = 8;

/// Empty if none ran.
pub fn lines(mutants: Option<&Mutants>, before: Option<&Mutants>) -> String {
    let Some(mutants) = mutants else {
        return String::new();
    };
    let missed = plain_lines(mutants);
    let lead = if missed.is_empty() {
        ""
    } else {
        " They missed:"
    };
    let shown: String = missed
        .iter()
        .take(MOST_LINES)
        .map(|line| format!("  {}\n", harmless(line)))
        .collect();
    let more = (missed.len() > MOST_LINES).then(|| {
        format!(
            "  and {} more lines (`--json` lists them)\n",
            missed.len() - MOST_LINES
        )
    });
    format!(
        "{}{lead}\n{shown}{}",
        harmless(&sentence(mutants, before)),
        more.unwrap_or_default()
    )
}
