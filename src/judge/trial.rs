//! What came of a proof that ran: with the change, and without it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::evidence::WithoutChange;
use super::proof::{Expectation, Runnable};
use super::run::Run;
use super::verdict::Verdict;
use crate::ecosystems::{Outcome, TestResult};

/// A value, or the words that say why there is none.
pub type OrWhyNot<T> = Result<T, String>;

/// A proof's run with the change.
pub struct Trial {
    pub runnable: Runnable,
    pub expect: Expectation,
    pub verbatim: bool,
    /// It passed only with files that the checkout alone has.
    pub needs_local_files: bool,
    /// It failed, and complained of a path that the sandbox keeps from it.
    pub is_denied: bool,
    pub took: Duration,
    pub verdict: Verdict,
    pub reported: Vec<Reported>,
}

/// The same proof's run on the base's code.
pub struct OnBase {
    pub whole: OrWhyNot<WithoutChange>,
    pub reported: Vec<Reported>,
}

impl OnBase {
    pub fn unknown(why: String) -> Self {
        Self { whole: Err(why), reported: Vec::new() }
    }
}

#[derive(Clone)]
pub struct Reported {
    pub result: TestResult,
    /// Why its failure is not held against the code.
    pub excuse: Option<&'static str>,
}

impl Reported {
    /// The tests of `run`. `again` is the run that followed a failure.
    pub fn all(run: &Run, again: Option<&Run>) -> Vec<Self> {
        let passed = again.iter().flat_map(|again| again.tests()).filter(|test| test.outcome == Outcome::Passed);
        let passed: BTreeSet<_> = passed.map(TestResult::id).collect();
        let failed_again = again.map(Run::failed_tests).unwrap_or_default();
        let is_flaky = |test: &TestResult| {
            test.outcome == Outcome::Failed && passed.contains(&test.id()) && !failed_again.contains(&test.id())
        };
        let reported = |test: &TestResult| Self {
            excuse: is_flaky(test).then_some("it failed, then passed on the same code"),
            result: test.clone(),
        };
        run.tests().map(reported).collect()
    }

    pub fn has_failed(&self) -> bool {
        self.result.outcome == Outcome::Failed && self.excuse.is_none()
    }
}
