//! What became of each test that a command ran.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::test_id::{Outcome, TestResult};
use crate::sys::files::paths::normalised;

/// One start of a runner within a command. The same command has the same starts each time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Start {
    pub runner: String,
    /// From the repository's root.
    pub dir: String,
    /// How often the same runner has started there before.
    pub earlier: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub tests: Vec<TestResult>,
    /// Further tests, of which the runner gave only totals, as it does in a quiet mode.
    pub unnamed: Counts,
    /// The files of which the runner left tests out, as it was told to.
    pub left_out: BTreeSet<String>,
    /// `None` if they were only read from the output of something that caf did not see start.
    pub start: Option<Start>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub unloadable: usize,
}

/// What could be read about a finished command's tests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    NotTests,
    NotCounted,
    Counted(Results),
    /// The runner says that the project has no test at all.
    NothingToTest,
    /// The runner failed for want of tests.
    FoundNothing,
    /// The runner ended without saying what ran.
    Unreported,
    /// No script was started, for this reason.
    Idle(String),
    /// The runner was stopped before every test that it had found had run.
    CutShort,
    /// A task runner printed an earlier run's result.
    Replayed,
    /// The runner could not try the tests, for this reason, which is no fault of the change.
    Unready(String),
}

impl Results {
    pub fn counts(&self) -> Counts {
        self.tests
            .iter()
            .map(|test| Counts::of(test.outcome, 1))
            .chain([self.unnamed])
            .sum()
    }
}

impl FromIterator<TestResult> for Results {
    fn from_iter<I: IntoIterator<Item = TestResult>>(tests: I) -> Self {
        Self {
            tests: tests.into_iter().collect(),
            ..Self::default()
        }
    }
}

impl From<Counts> for Results {
    fn from(unnamed: Counts) -> Self {
        Self {
            unnamed,
            ..Self::default()
        }
    }
}

impl Counts {
    pub fn of(outcome: Outcome, count: usize) -> Self {
        let mut counts = Self::default();
        *counts.with(outcome) = count;
        counts
    }

    /// Those that passed or failed.
    pub fn ran(self) -> usize {
        self.passed.saturating_add(self.failed)
    }

    pub fn has_failed(self) -> bool {
        self.failed > 0 || self.unloadable > 0
    }

    /// Reads a summary such as `1 failed, 2 passed, 3 skipped`.
    pub fn from_summary(summary: &str) -> Self {
        let part = |found: regex::Captures| {
            let outcome = match &found[2] {
                "passed" | "passing" | "flaky" => Outcome::Passed,
                "failed" | "failing" | "timed out" => Outcome::Failed,
                "error" => Outcome::Unloadable,
                _ => Outcome::Skipped,
            };
            Self::of(outcome, found[1].parse().unwrap_or(0))
        };
        let parts = regex!(
            r"(\d+) (pass(?:ed|ing)|flaky|fail(?:ed|ing)|timed out|error|skipped|pending|ignored|todo|xfailed)"
        );
        parts.captures_iter(summary).map(part).sum()
    }

    fn with(&mut self, outcome: Outcome) -> &mut usize {
        match outcome {
            Outcome::Passed => &mut self.passed,
            Outcome::Failed => &mut self.failed,
            Outcome::Skipped => &mut self.skipped,
            Outcome::Unloadable => &mut self.unloadable,
        }
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self {
            passed: sum.passed.saturating_add(next.passed),
            failed: sum.failed.saturating_add(next.failed),
            skipped: sum.skipped.saturating_add(next.skipped),
            unloadable: sum.unloadable.saturating_add(next.unloadable),
        })
    }
}

impl<T: Into<Results>> FromIterator<T> for Reading {
    /// All of a runner's reports or summaries; with none, it never reported.
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        let joined = parts
            .into_iter()
            .map(Into::into)
            .reduce(|mut all: Results, next| {
                all.tests.extend(next.tests);
                all.left_out.extend(next.left_out);
                Results {
                    unnamed: [all.unnamed, next.unnamed].into_iter().sum(),
                    ..all
                }
            });
        joined.map_or(Self::Unreported, Self::Counted)
    }
}

impl Reading {
    pub fn results(&self) -> Option<&Results> {
        if let Self::Counted(results) = self {
            Some(results)
        } else {
            None
        }
    }

    pub fn results_mut(&mut self) -> Option<&mut Results> {
        if let Self::Counted(results) = self {
            Some(results)
        } else {
            None
        }
    }

    pub fn counts(&self) -> Option<Counts> {
        self.results().map(Results::counts)
    }

    /// For a run that ended before its tests did. A failure stands all the same.
    pub fn unless_cut_short(self, is_cut_short: bool) -> Self {
        let has_failed = self.counts().is_some_and(|counts| counts.has_failed());
        if is_cut_short && !has_failed {
            Self::CutShort
        } else {
            self
        }
    }

    /// Makes the tests' files count from `root`. The runner started in `dir` under it.
    pub fn count_from(&mut self, root: &Path, dir: &Path) {
        let Self::Counted(results) = self else { return };
        for file in results
            .tests
            .iter_mut()
            .filter_map(|test| test.id.file.as_mut())
        {
            let whole = normalised(&root.join(dir).join(&file));
            *file = whole
                .strip_prefix(root)
                .unwrap_or(&whole)
                .display()
                .to_string();
        }
    }

    /// Puts names from lines of output to the totals. A test can print such lines too, so where there are more of
    /// them than the totals allow, none is believed.
    pub fn naming(mut self, tests: impl IntoIterator<Item = TestResult>) -> Self {
        if let Self::Counted(results) = &mut self {
            let mut named = Results::from_iter(tests);
            let mut counts = named.counts();
            named
                .tests
                .retain(|test| counts.with(test.outcome) <= results.unnamed.with(test.outcome));
            named
                .tests
                .iter()
                .for_each(|test| *results.unnamed.with(test.outcome) -= 1);
            results.tests.extend(named.tests);
        }
        self
    }
}
