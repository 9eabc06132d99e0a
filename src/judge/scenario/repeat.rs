//! The one rule for repeating a scenario that failed. Pure.
//!
//! The tests that failed run again. If one passes then, it is either flaky or fails only among the others, so the
//! whole job runs again to tell which. Where a runner cannot be told of single tests, that is the only repeat.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::outcome::ProofResult;
use super::proof::{Expectation, TestRef};
use super::run::{Run, Share};
use crate::judge::languages::starts::Narrowing;
use crate::judge::languages::{Outcome, Reading, TestId};
use crate::sys::sandbox::Denial;

#[derive(Clone, Serialize, Deserialize)]
pub struct Runs {
    pub first: Run,
    pub failed_again: Option<Run>,
    pub whole_again: Option<Run>,
    /// The budget ended before it was known whether a failure holds, or whose it is.
    pub is_unsettled: bool,
}

#[derive(Debug, PartialEq)]
pub enum Repeat {
    Failed(Vec<Narrowing>),
    Whole,
}

impl From<Run> for Runs {
    fn from(first: Run) -> Self {
        Self {
            first,
            failed_again: None,
            whole_again: None,
            is_unsettled: false,
        }
    }
}

impl Runs {
    /// For a scenario whose first run has failed.
    pub fn next(&self) -> Option<Repeat> {
        // A second timeout is too dear.
        if self.first.timed_out() || self.whole_again.is_some() {
            return None;
        }
        let failed = self.first.failed_tests();
        if let Some(again) = &self.failed_again {
            return (!recovered(&failed, again).is_empty()).then_some(Repeat::Whole);
        }
        let only = self
            .first
            .narrowed_to_tests(&failed)
            .filter(|_| !self.first.unnamed().has_failed());
        Some(only.map_or(Repeat::Whole, Repeat::Failed))
    }

    pub fn all(&self) -> impl Iterator<Item = &Run> {
        [&self.first]
            .into_iter()
            .chain(&self.failed_again)
            .chain(&self.whole_again)
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Run> {
        [&mut self.first]
            .into_iter()
            .chain(&mut self.failed_again)
            .chain(&mut self.whole_again)
    }

    pub fn part(&self, test: &TestRef, share: Share) -> Self {
        Self {
            first: self.first.part(test, share),
            failed_again: self.failed_again.as_ref().map(|run| run.part(test, share)),
            whole_again: self.whole_again.as_ref().map(|run| run.part(test, share)),
            is_unsettled: self.is_unsettled,
        }
    }

    /// The tests whose failure stands.
    pub fn failed_tests(&self) -> BTreeSet<&TestId> {
        let failed = self.first.failed_tests();
        &failed
            - &self
                .whole_again
                .as_ref()
                .map(|again| recovered(&failed, again))
                .unwrap_or_default()
    }

    /// Whether a failure of the first run did not hold.
    pub fn passed_again(&self, expect: &Expectation) -> bool {
        let Some(again) = &self.whole_again else {
            return false;
        };
        // Other tests may have failed by chance the second time.
        let all_recovered = !self.first.failed_tests().is_empty() && self.failed_tests().is_empty();
        let is_of_tests = *expect == Expectation::default() && !self.first.unnamed().has_failed();
        ProofResult::of(again, expect).passed() || (is_of_tests && all_recovered)
    }

    /// Alone, a test may lack a name that another file gives when it is loaded, as it is in the repeat.
    /// Corrects the first run, and says whether there was anything to correct.
    pub fn forgive_names_found_again(&mut self) -> bool {
        let again = self.failed_again.iter().flat_map(Run::tests);
        let had_names = again.filter(|test| test.outcome == Outcome::Failed && !test.lacks_name);
        let had_names = BTreeSet::from_iter(had_names.map(|test| &test.id));
        let mut has_corrected = false;
        let readings = self.first.readings.iter_mut();
        for results in readings.filter_map(Reading::results_mut) {
            for test in &mut results.tests {
                if test.lacks_name && had_names.contains(&test.id) {
                    test.lacks_name = false;
                    has_corrected = true;
                }
            }
        }
        has_corrected
    }

    /// What selects the files of the failed tests, if they have failed without the others too.
    pub fn failing_alone(&self) -> Option<Vec<Narrowing>> {
        let failed = self.failed_tests();
        let again = self.failed_again.as_ref()?.failed_tests();
        failed
            .is_subset(&again)
            .then(|| self.first.narrowed_to_files_of(&failed))?
    }

    /// Whether the failure kept a script from a later runner. A repeat of the failed tests goes on after them.
    pub fn missed_a_runner(&self) -> bool {
        self.first.missed_a_runner
            || self
                .failed_again
                .as_ref()
                .is_some_and(|again| again.starts > self.first.starts)
    }

    /// What the sandbox kept from the tests that failed, as near as that is known.
    pub fn denials(&self) -> BTreeSet<Denial> {
        match &self.failed_again {
            Some(again) if self.whole_again.is_none() && again.counts().has_failed() => {
                again.denials.clone()
            }
            _ => self.all().flat_map(|run| run.denials.clone()).collect(),
        }
    }

    pub fn disk_was_full(&self) -> bool {
        self.all().all(|run| run.disk_was_full)
    }
}

/// Those of the `failed` tests that have passed in the run `again`.
fn recovered<'t>(failed: &BTreeSet<&'t TestId>, again: &Run) -> BTreeSet<&'t TestId> {
    let passed = again.passed_tests();
    let still = again.failed_tests();
    let has_recovered =
        |test: &&TestId| !still.contains(test) && (passed.contains(test) || is_loaded(test, again));
    failed.iter().copied().filter(has_recovered).collect()
}

/// Whether `file`, which once failed as a whole, has given results.
fn is_loaded(file: &TestId, again: &Run) -> bool {
    file.titles.is_empty()
        && again.tests().any(|result| {
            !result.id.titles.is_empty()
                && result.id.file == file.file
                && result.id.suite == file.suite
        })
}

#[cfg(test)]
mod tests {
    use super::super::sample::run;
    use super::*;

    fn runs(first: &str, failed_again: &str, whole_again: &str) -> Runs {
        let again = |words: &str| (!words.is_empty()).then(|| run(words));
        Runs {
            first: run(first),
            failed_again: again(failed_again),
            whole_again: again(whole_again),
            is_unsettled: false,
        }
    }

    #[test]
    fn only_the_failed_tests_run_again_unless_one_of_them_passes_then() {
        for (first, failed_again, whole_again, expected) in [
            ("1 +a -b -c", "", "", "b c"),
            ("1 +a -b", "1 -b", "", "nothing"),
            ("1 +a -b -c", "1 +b -c", "", "all"),
            ("1 +a -b", "0 +b", "1 +a -b", "nothing"),
            ("1 -a -b", "", "", "a b"),
            ("1 lint", "", "", "all"),
            ("1 +a", "", "", "all"),
            ("timeout +a -b", "", "", "nothing"),
        ] {
            let next = match runs(first, failed_again, whole_again).next() {
                None => "nothing".into(),
                Some(Repeat::Whole) => "all".into(),
                Some(Repeat::Failed(only)) => {
                    Vec::from_iter(only[0].selection.tests.iter().map(TestId::name)).join(" ")
                }
            };
            assert_eq!(next, expected, "{first} | {failed_again} | {whole_again}");
        }
    }

    #[test]
    fn a_failure_stands_unless_the_test_passes_among_the_others() {
        for (first, failed_again, whole_again, standing, is_flaky) in [
            ("1 +a -b", "1 -b", "", "b", false),
            ("1 +a -b", "0 +b", "1 +a -b", "b", false),
            ("1 +a -b", "0 +b", "0 +a +b", "", true),
            ("1 +a -b", "0 +b", "1 -a +b", "", true),
            ("1 +a -b -c", "1 +b -c", "1 +a +b -c", "c", false),
            ("1 +a -b", "0 +b", "1 +a unreported", "b", false),
            ("1 lint", "", "0 lint", "", true),
        ] {
            let runs = runs(first, failed_again, whole_again);
            let names = Vec::from_iter(runs.failed_tests().into_iter().map(TestId::name)).join(" ");
            let found = (names.as_str(), runs.passed_again(&Expectation::default()));
            assert_eq!(
                found,
                (standing, is_flaky),
                "{first} | {failed_again} | {whole_again}"
            );
        }
    }
}
