//! What a command has to do with tests, and so how its results are read.

use std::path::PathBuf;

use super::junit;
use super::node::tasks_output;
use super::python::{Django, Unittest};
use super::registry::{LANGUAGES, listed};
use super::results::{Counts, Reading};
use super::runner::Runner;
use crate::sys::process::Ending;

/// As far as can be told before the command runs.
pub enum Tests {
    /// A linter, a build or the like.
    None,
    /// Something that runs tests in a way that caf cannot see, such as `make test`.
    Unknown,
    /// The runner itself, which can be asked for a report.
    Direct(&'static dyn Runner),
    /// A script that starts these runners. It is left as it is, and their output is read.
    Behind(Vec<&'static dyn Runner>),
    /// A script of workspace packages that the package manager picks, so any runner may report.
    Workspace { named_like_tests: bool, optional: bool },
    /// The words that say that the project has no such script.
    MissingScript(String),
    /// It writes JUnit XML to this path from the root, or else to caf's temp file.
    Junit(Option<PathBuf>),
}

impl Tests {
    /// Those that it is known to start.
    pub fn runners(&self) -> &[&'static dyn Runner] {
        match self {
            Self::Direct(runner) => std::slice::from_ref(runner),
            Self::Behind(runners) => runners,
            _ => &[],
        }
    }

    /// The folders in which its runners leave JUnit XML.
    pub fn report_folders(&self) -> Vec<&'static str> {
        self.runners().iter().flat_map(|runner| runner.report_folders()).copied().collect()
    }

    /// `reports` are the texts of the report files that this run wrote.
    pub fn read(&self, ending: Ending, output: &str, reports: &[String]) -> Reading {
        let of_reports = || reports.iter().filter_map(|report| junit::results(report)).collect();
        let is_replayed = || LANGUAGES.iter().any(|language| language.replayed(output));
        match self {
            _ if ending == Ending::Exit(0) && !matches!(self, Self::Direct(_)) && is_replayed() => Reading::Replayed,
            Self::None => Reading::NotTests,
            Self::Unknown => of_unknown_runner(ending, output),
            Self::Junit(_) => of_reports(),
            _ if !reports.is_empty() && !self.report_folders().is_empty() => of_reports(),
            Self::Direct(runner) => of_runners(&[*runner], ending, output, reports.first().map(String::as_str)),
            Self::Behind(runners) => of_runners(runners, ending, output, None),
            Self::MissingScript(why) => Reading::Idle(why.clone()),
            Self::Workspace { optional: true, .. } if output.trim().is_empty() => Reading::Idle(NO_SCRIPT.into()),
            Self::Workspace { named_like_tests: true, .. } => of_any_runner(ending, output),
            Self::Workspace { .. } if tasks_output(output).is_none() => Reading::Idle(NO_SCRIPT.into()),
            Self::Workspace { .. } => Reading::NotTests,
        }
    }
}

const NO_SCRIPT: &str = "no selected package has that script";

fn of_runners(runners: &[&dyn Runner], ending: Ending, output: &str, report: Option<&str>) -> Reading {
    // Django prints what unittest does, and each summary must count once.
    let has_unittest = runners.iter().any(|runner| runner.name() == Unittest.name());
    let distinct = runners.iter().filter(|runner| !(has_unittest && runner.name() == Django.name()));
    let readings: Vec<_> = distinct.map(|runner| runner.read(output, report)).collect();
    let all: Reading = readings.iter().filter_map(Reading::results).cloned().collect();
    let Counts { passed, failed, .. } = all.counts().unwrap_or_default();
    match ending {
        _ if failed == 0 && readings.contains(&Reading::CutShort) => Reading::CutShort,
        _ if passed > 0 || failed > 0 => all,
        _ if let Some(unready) = readings.iter().find(|reading| matches!(reading, Reading::Unready(_))) => {
            unready.clone()
        }
        _ if readings.contains(&Reading::NotCounted) => Reading::NotCounted,
        Ending::Exit(code @ 1..) if runners.iter().any(|runner| runner.found_nothing(code, output)) => {
            Reading::FoundNothing
        }
        _ => all,
    }
}

fn of_any_runner(ending: Ending, output: &str) -> Reading {
    let Some(output) = tasks_output(output) else { return Reading::Idle(NO_SCRIPT.into()) };
    match of_runners(&Vec::from_iter(listed(|facts| facts.runners)), ending, &output, None) {
        Reading::Unreported => Reading::NotCounted,
        reading => reading,
    }
}

/// Its tests may themselves start a runner, so a summary that contradicts the exit code is not believed.
fn of_unknown_runner(ending: Ending, output: &str) -> Reading {
    match of_any_runner(ending, output) {
        Reading::Counted(results) if results.counts().has_failed() == (ending == Ending::Exit(0)) => {
            Reading::NotCounted
        }
        Reading::Counted(results) if results.counts() == Counts::default() => Reading::NotCounted,
        Reading::FoundNothing => Reading::NotCounted,
        reading => reading,
    }
}
