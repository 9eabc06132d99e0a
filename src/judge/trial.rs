//! What came of a proof that ran: with the change, and without it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::evidence::WithoutChange;
use super::proof::{Expectation, Runnable};
use super::run::Run;
use super::verdict::Verdict;
use crate::judge::languages::{Outcome, TestId, TestResult};
use crate::sys::sandbox::Denial;

/// A value, or the words that say why there is none.
pub type OrWhyNot<T> = Result<T, String>;

/// A proof's run with the change.
pub struct Trial {
    pub runnable: Runnable,
    pub expect: Expectation,
    pub verbatim: bool,
    /// What the sandbox kept from it, if it failed.
    pub denials: BTreeSet<Denial>,
    pub took: Duration,
    pub verdict: Verdict,
    pub reported: Vec<Reported>,
}

impl Trial {
    /// Takes the failures that `applies` to off the change.
    pub fn excuse(&mut self, why: &str, applies: impl Fn(&TestId) -> bool) {
        let failed = self.reported.iter_mut().filter(|test| test.has_failed() && applies(&test.result.id()));
        failed.for_each(|test| test.excuse = Some(why.to_owned()));
        if !self.reported.iter().any(Reported::has_failed) {
            self.verdict = Verdict::unverified(format!("{why} ({})", self.verdict.reason));
        }
    }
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
    pub excuse: Option<String>,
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
            excuse: is_flaky(test).then(|| "it failed, then passed on the same code".into()),
            result: test.clone(),
        };
        run.tests().map(reported).collect()
    }

    pub fn has_failed(&self) -> bool {
        self.result.outcome == Outcome::Failed && self.excuse.is_none()
    }
}
