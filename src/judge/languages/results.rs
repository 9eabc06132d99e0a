//! What became of each test that a command ran.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    Failed,
    /// Also a test that is expected to fail.
    Skipped,
    /// A file or package that could not be built or imported.
    Unloadable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub name: String,
    /// The class, package or test program that it is in.
    pub suite: Option<String>,
    /// As the runner writes it.
    pub file: Option<String>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub tests: Vec<TestResult>,
    /// Further tests, of which the runner gave only totals, as it does in a quiet mode.
    pub unnamed: Counts,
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

/// A test's suite and name, which are the same in every run.
pub type TestId = (Option<String>, String);

impl TestResult {
    pub fn id(&self) -> TestId {
        (self.suite.clone(), self.name.clone())
    }

    pub fn new(name: &str, outcome: Outcome) -> Self {
        Self { name: name.into(), suite: None, file: None, outcome }
    }

    /// Its own title, without those of the groups around it and without the arguments of one case.
    pub fn title(&self) -> &str {
        let title = self.name.rsplit(" > ").next().unwrap_or(&self.name);
        let function = regex!(r"^(?:\w+::)*(\w+)(?s:[\[(/].*)?$").captures(title).and_then(|found| found.get(1));
        function.map_or(title, |function| function.as_str())
    }

    /// Whether it is the test, or in the group, that a spec names as `suite > title`, `suite::title` or `suite title`.
    pub fn is_within(&self, name: &str) -> bool {
        let wanted: Vec<_> = titles(name).collect();
        let (spaced, own) = (wanted.join(" "), self.name.rsplit(" > ").next().unwrap_or_default());
        let whole = format!(" {} {}", self.suite.as_deref().unwrap_or_default(), self.name.replace(" > ", " "));
        format!(" > {} > ", self.name).contains(&format!(" > {} > ", wanted.join(" > ")))
            || (spaced.len() >= own.len() && whole.ends_with(&format!(" {spaced}")))
            || self.name == name
    }

    /// mocha reports a failed `before` or `after` as a test.
    pub fn is_hook(&self) -> bool {
        regex!(r#"^"(before|after) (all|each)" hook"#).is_match(&self.name)
    }

    /// `path` is from the folder in which the runner was started. A test of no known file may be in any.
    pub fn may_be_in(&self, path: &str) -> bool {
        self.file.as_ref().is_none_or(|file| file.trim_start_matches("./") == path)
    }

    pub fn in_suite(self, suite: Option<&str>) -> Self {
        Self { suite: suite.filter(|suite| !suite.is_empty()).map(Into::into), ..self }
    }
}

/// The parts of `suite > test` or `suite::test`.
pub fn titles(name: &str) -> impl Iterator<Item = &str> {
    regex!(r" [>›] |::").split(name)
}

impl Results {
    pub fn counts(&self) -> Counts {
        self.tests.iter().map(|test| Counts::of(test.outcome, 1)).chain([self.unnamed]).sum()
    }
}

impl FromIterator<TestResult> for Results {
    fn from_iter<I: IntoIterator<Item = TestResult>>(tests: I) -> Self {
        Self { tests: tests.into_iter().collect(), unnamed: Counts::default() }
    }
}

impl From<Counts> for Results {
    fn from(unnamed: Counts) -> Self {
        Self { tests: Vec::new(), unnamed }
    }
}

impl Counts {
    pub fn of(outcome: Outcome, count: usize) -> Self {
        let mut counts = Self::default();
        *counts.with(outcome) = count;
        counts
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
        let parts =
            regex!(r"(\d+) (pass(?:ed|ing)|flaky|fail(?:ed|ing)|timed out|error|skipped|pending|ignored|todo|xfailed)");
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
        let joined = parts.into_iter().map(Into::into).reduce(|mut all: Results, next| {
            all.tests.extend(next.tests);
            Results { unnamed: [all.unnamed, next.unnamed].into_iter().sum(), ..all }
        });
        joined.map_or(Self::Unreported, Self::Counted)
    }
}

impl Reading {
    pub fn results(&self) -> Option<&Results> {
        if let Self::Counted(results) = self { Some(results) } else { None }
    }

    pub fn counts(&self) -> Option<Counts> {
        self.results().map(Results::counts)
    }

    /// For a run that ended before its tests did. A failure stands all the same.
    pub fn unless_cut_short(self, is_cut_short: bool) -> Self {
        let has_failed = self.counts().is_some_and(|counts| counts.has_failed());
        if is_cut_short && !has_failed { Self::CutShort } else { self }
    }

    /// Makes the tests' files count from `dir`.
    pub fn counting_from(mut self, dir: &Path) -> Self {
        if let Self::Counted(results) = &mut self {
            for file in results.tests.iter_mut().filter_map(|test| test.file.as_mut()) {
                *file = Path::new(file).strip_prefix(dir).map_or(file.clone(), |inner| inner.display().to_string());
            }
        }
        self
    }

    /// Puts names from lines of output to the totals. A test can print such lines too, so where there are more of
    /// them than the totals allow, none is believed.
    pub fn naming(mut self, tests: impl IntoIterator<Item = TestResult>) -> Self {
        if let Self::Counted(results) = &mut self {
            let mut named = Results::from_iter(tests);
            let mut counts = named.counts();
            named.tests.retain(|test| counts.with(test.outcome) <= results.unnamed.with(test.outcome));
            named.tests.iter().for_each(|test| *results.unnamed.with(test.outcome) -= 1);
            results.tests.extend(named.tests);
        }
        self
    }

    /// Why the command's exit code is no evidence.
    pub fn proves_nothing(&self) -> Option<String> {
        match (self, self.counts().unwrap_or_default()) {
            (Self::NotTests | Self::NotCounted, _) => None,
            (Self::Unreported, _) => Some("no test is known to have run: the runner never reported".into()),
            (Self::CutShort, _) => Some("the runner was stopped before all its tests had reported".into()),
            (Self::Replayed, _) => Some("a cache replayed an earlier result".into()),
            (Self::Unready(why), _) => Some(why.clone()),
            (Self::Idle(why), _) => Some(format!("nothing ran: {why}")),
            (_, Counts { passed: 0, failed: 0, skipped: 0, .. }) => Some("no test ran".into()),
            (_, Counts { passed: 0, failed: 0, skipped, .. }) => Some(format!("no test ran: {skipped} skipped")),
            _ => None,
        }
    }
}
