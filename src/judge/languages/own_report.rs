//! The report that caf's own reporters write: a line of JSON for each event, so that it survives a kill.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::results::{Reading, Results};
use super::test_id::{Outcome, TestResult};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Result(TestResult),
    LeftOut(String),
    /// With whether every test had its turn.
    Ended(bool),
}

/// A test may have several results, as for its set-up and its subtests. The gravest counts.
pub fn read(report: &str) -> Reading {
    let mut results = Results::default();
    let mut places = BTreeMap::new();
    let mut is_complete = None;
    for event in report
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
    {
        match event {
            Event::Result(result) => {
                let place = *places
                    .entry(result.id.clone())
                    .or_insert(results.tests.len());
                match results.tests.get_mut(place) {
                    Some(earlier) if earlier.outcome.min(result.outcome) == Outcome::Failed => {
                        earlier.more_failures += 1
                    }
                    Some(earlier) => earlier.outcome = earlier.outcome.max(result.outcome),
                    None => results.tests.push(result),
                }
            }
            Event::LeftOut(file) => _ = results.left_out.insert(file),
            Event::Ended(has_finished) => is_complete = Some(has_finished),
        }
    }
    match is_complete {
        None if results.tests.is_empty() => Reading::Unreported,
        _ => Reading::Counted(results).unless_cut_short(is_complete != Some(true)),
    }
}
