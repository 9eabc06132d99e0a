//! What happened in one run of a scenario. Pure.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::proof::TestRef;
use super::reason::Reason;
use super::transcript::Transcript;
use crate::judge::languages::starts::Narrowing;
use crate::judge::languages::{
    self, Counts, Outcome, Reading, Results, Selection, TestId, TestResult,
};
use crate::judge::reach::Hits;
use crate::sys::process::Ending;
use crate::sys::sandbox::Denial;

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    /// As a person would type it at the root.
    pub line: String,
    /// Of the last command that was reached.
    pub end: End,
    /// A command failed before the last one.
    pub cut_short: bool,
    /// It is known to start a runner that it did not reach.
    pub missed_a_runner: bool,
    /// How often it started a runner, also one that had nothing to do.
    pub starts: usize,
    pub output: Arc<Transcript>,
    /// Asking for a report changed what was printed.
    pub output_altered: bool,
    /// One for each runner that started, and for each command that started none.
    pub readings: Vec<Reading>,
    /// The tracked files that it changed, which were put back.
    pub changed: Vec<String>,
    /// Of the files that caf was watching, those that it read, if caf could see that.
    pub read: Option<BTreeSet<String>>,
    /// `None` if the code had no probes.
    pub hits: Option<Hits>,
    /// What the sandbox kept from it.
    pub denials: BTreeSet<Denial>,
    pub disk_was_full: bool,
    /// caf started the runner without the build that the project does first.
    pub skipped_build: bool,
    /// It counts as having exited with 0, although it missed a threshold of coverage.
    pub missed_coverage: bool,
    /// One of caf's own, which the runner does not know.
    pub rejected_option: Option<String>,
    pub took: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum End {
    Finished(Ending),
    /// Why the program could not be started.
    NotStarted(String),
}

/// How much of a run is about one test or file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Share {
    /// All of it, as with a command or a `tests` rule.
    Whole,
    /// It was the only one asked for, so how the runner ended counts too.
    Alone,
    /// Only its own results.
    Shared,
}

impl Run {
    pub fn new(line: String, end: End) -> Self {
        Self {
            line,
            end,
            cut_short: false,
            missed_a_runner: false,
            starts: 0,
            output: Arc::default(),
            output_altered: false,
            readings: Vec::new(),
            changed: Vec::new(),
            read: None,
            hits: None,
            denials: BTreeSet::new(),
            disk_was_full: false,
            skipped_build: false,
            missed_coverage: false,
            rejected_option: None,
            took: Duration::ZERO,
        }
    }

    pub fn exit_code(&self) -> Option<i32> {
        if let End::Finished(Ending::Exit(code)) = self.end {
            Some(code)
        } else {
            None
        }
    }

    pub fn exited_zero(&self) -> bool {
        self.exit_code() == Some(0)
    }

    /// An exit code alone does not say so, since a pipe or `|| true` hides it.
    pub fn has_passed(&self) -> bool {
        self.exited_zero() && !self.counts().has_failed()
    }

    pub fn timed_out(&self) -> bool {
        matches!(self.end, End::Finished(Ending::TimedOut(_)))
    }

    /// The tool that a launcher or a script could not find.
    pub fn missing_tool(&self) -> Option<&str> {
        let code = self
            .exit_code()
            .filter(|code| *code != 0 && !self.output.text.is_empty())?;
        languages::missing_tool(code, &self.output.text)
    }

    pub fn results(&self) -> impl Iterator<Item = &Results> {
        self.readings.iter().filter_map(Reading::results)
    }

    pub fn counts(&self) -> Counts {
        self.results().map(Results::counts).sum()
    }

    /// Those of the tests that have no names.
    pub fn unnamed(&self) -> Counts {
        self.results().map(|results| results.unnamed).sum()
    }

    /// Those that were reported by name.
    pub fn tests(&self) -> impl Iterator<Item = &TestResult> {
        self.results().flat_map(|results| &results.tests)
    }

    /// With the files that could not be loaded.
    pub fn failed_tests(&self) -> BTreeSet<&TestId> {
        self.tests()
            .filter(|test| test.outcome.is_failure())
            .map(|test| &test.id)
            .collect()
    }

    /// How often each test failed. Several tests may have one id.
    pub fn failures(&self) -> BTreeMap<&TestId, usize> {
        let mut failures = BTreeMap::new();
        for test in self.tests().filter(|test| test.outcome.is_failure()) {
            *failures.entry(&test.id).or_default() += 1 + test.more_failures;
        }
        failures
    }

    pub fn passed_tests(&self) -> BTreeSet<&TestId> {
        self.tests()
            .filter(|test| test.outcome == Outcome::Passed)
            .map(|test| &test.id)
            .collect()
    }

    /// Whether it starts a runner that caf knows, or is known to.
    pub fn is_of_runner(&self) -> bool {
        self.readings.iter().any(|reading| {
            !matches!(
                reading,
                Reading::NotTests | Reading::NotCounted | Reading::Idle(_)
            )
        })
    }

    /// With the same exit and the same failed tests.
    pub fn ends_like(&self, other: &Self) -> bool {
        self.end == other.end && self.failed_tests() == other.failed_tests()
    }

    /// Whether each test file had a process of its own, so that none could lean on another.
    pub fn isolates_files(&self) -> bool {
        self.results().all(|results| {
            let runner = results
                .start
                .as_ref()
                .and_then(|start| languages::runner_named(&start.runner));
            runner.is_some_and(|runner| runner.habits().isolates_files)
        })
    }

    /// Whether it ran tests, also if they could not be counted.
    pub fn is_of_tests(&self) -> bool {
        self.readings
            .iter()
            .any(|reading| *reading != Reading::NotTests)
    }

    /// Of several runners, one may well have nothing to run.
    pub fn why_tests_say_nothing(&self) -> Option<Reason> {
        let is_idle =
            |reason: &Reason| matches!(reason, Reason::NoTestRan { .. }) && self.counts().ran() > 0;
        self.readings
            .iter()
            .filter_map(Reason::of)
            .find(|reason| !is_idle(reason))
    }

    /// Whether it ended in the way that its tests' results explain, and all of them have their files.
    pub fn is_explained_by_tests(&self) -> bool {
        let is_counted = |reading: &Reading| {
            reading
                .results()
                .is_some_and(|results| results.unnamed == Counts::default())
        };
        self.exit_code()
            .is_some_and(|code| code == 0 || self.counts().has_failed())
            && self.readings.iter().all(is_counted)
            && !self.tests().any(TestResult::is_general_failure)
            && self
                .changed
                .iter()
                .all(|path| crate::sys::tools::is_dependency_file(path))
    }

    pub fn has_tests_of(&self, path: &str) -> bool {
        self.tests().any(|test| test.is_in(path))
    }

    pub fn has_left_out_tests_of(&self, path: &str) -> bool {
        self.results()
            .any(|results| results.left_out.contains(path))
    }

    /// All that the command said, in its output or its reports.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        let of_tests = self.tests().flat_map(|test| {
            test.id
                .titles
                .iter()
                .chain(&test.id.suite)
                .chain(&test.message)
                .chain(test.files())
        });
        of_tests.chain([&self.line, &self.output.text])
    }

    /// The run as far as it is about `test`.
    pub fn part(&self, test: &TestRef, share: Share) -> Self {
        if share == Share::Whole {
            return self.clone();
        }
        let titles = test.titles();
        let is_its = |result: &&TestResult| {
            (result.is_in(&test.path) && result.id.is_named(&titles))
                || (share == Share::Alone && result.is_general_failure())
        };
        let of_reading = |reading: &Reading| match reading {
            Reading::Counted(all) => Some(Reading::Counted(Results {
                tests: all.tests.iter().filter(is_its).cloned().collect(),
                unnamed: if share == Share::Alone {
                    all.unnamed
                } else {
                    Counts::default()
                },
                left_out: BTreeSet::new(),
                start: all.start.clone(),
            })),
            other => (share == Share::Alone).then(|| other.clone()),
        };
        let mut part = Self {
            output: self.output.clone(),
            readings: self.readings.iter().filter_map(of_reading).collect(),
            denials: self.denials.clone(),
            disk_was_full: self.disk_was_full,
            skipped_build: self.skipped_build,
            missed_coverage: self.missed_coverage,
            took: self.took,
            ..Self::new(self.line.clone(), self.end.clone())
        };
        let has_failed = part.counts().has_failed();
        if share == Share::Shared {
            part.end = End::Finished(Ending::Exit(has_failed.into()));
            return part;
        }
        part.changed.clone_from(&self.changed);
        part.rejected_option.clone_from(&self.rejected_option);
        // It was the others that the runner took along.
        if self.exit_code().is_some() && self.counts().has_failed() && !has_failed {
            part.end = End::Finished(Ending::Exit(0));
        }
        part
    }

    /// What cuts its job down to these tests, with all loaded that was. `None` if a runner could not be told of one.
    pub fn narrowed_to_tests(&self, wanted: &BTreeSet<&TestId>) -> Option<Vec<Narrowing>> {
        self.narrowed(
            |result| wanted.contains(&result.id),
            |result, selection| {
                selection.tests.insert(result.id.clone());
            },
        )
    }

    /// The same with the other tests of their files, on which they may lean, as on whatever else is loaded.
    /// `None` if its runners share a folder, since one may then need what another has left there.
    pub fn narrowed_to_files_of(&self, wanted: &BTreeSet<&TestId>) -> Option<Vec<Narrowing>> {
        let folders = BTreeSet::from_iter(
            self.results()
                .flat_map(|results| &results.start)
                .map(|start| &start.dir),
        );
        if folders.len() < self.starts {
            return None;
        }
        let paths = wanted.iter().map(|test| test.file.as_deref());
        let Some(files) = Option::<Vec<_>>::from_iter(paths.map(|path| path.map(TestRef::file)))
        else {
            return self.narrowed_to_tests(wanted);
        };
        let mut only = self.narrowed_to_files(&files)?;
        for Narrowing { selection, .. } in only.iter_mut().filter(|_| !self.isolates_files()) {
            let whole_files = std::mem::take(&mut selection.files).into_iter();
            selection.tests.extend(whole_files.map(|file| TestId {
                file: Some(file),
                ..TestId::default()
            }));
        }
        Some(only)
    }

    /// The same for the whole files of these tests, with no other loaded.
    pub fn narrowed_to_files(&self, tests: &[TestRef]) -> Option<Vec<Narrowing>> {
        let paths = BTreeSet::from_iter(tests.iter().map(|test| &test.path));
        self.narrowed(
            |result| result.files().any(|file| paths.contains(file)),
            |result, selection| {
                selection.files.extend(
                    result
                        .id
                        .file
                        .as_ref()
                        .or(result.files().find(|file| paths.contains(file)))
                        .cloned(),
                );
            },
        )
    }

    fn narrowed(
        &self,
        is_wanted: impl Fn(&TestResult) -> bool,
        add: impl Fn(&TestResult, &mut Selection),
    ) -> Option<Vec<Narrowing>> {
        let mut all = Vec::new();
        for results in self.results() {
            let mut selection = Selection::default();
            for result in results.tests.iter().filter(|result| is_wanted(result)) {
                (!result.is_general_failure()).then(|| add(result, &mut selection))?;
            }
            if selection != Selection::default() {
                all.push(Narrowing {
                    start: Some(results.start.clone()?),
                    selection,
                });
            }
        }
        (!all.is_empty()).then_some(all)
    }
}
