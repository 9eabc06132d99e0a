//! What a command has to do with tests, and so how its results are read.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::junit;
use super::node::tasks_output;
use super::python::{Django, Unittest};
use super::registry::{LANGUAGES, listed};
use super::results::{Counts, Reading};
use super::runner::Runner;
use super::tap;
use crate::sys::process::Ending;

/// As far as can be told before the command runs.
pub enum Tests {
    /// A linter, a build or the like.
    None,
    /// Something that runs tests in a way that caf cannot see, such as `make test`.
    Unknown,
    /// The runner itself.
    Direct(&'static dyn Runner),
    /// A script that starts these runners. A runner that it starts twice is listed twice.
    Behind(Vec<&'static dyn Runner>),
    /// A script of workspace packages that the package manager picks, so any runner may report.
    Workspace {
        named_like_tests: bool,
        optional: bool,
    },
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

    /// Whether a task runner says that it took a result from its cache.
    pub fn is_replayed(&self, output: &str) -> bool {
        !matches!(self, Self::Direct(_))
            && !output.is_empty()
            && LANGUAGES.iter().any(|language| language.replayed(output))
    }

    /// The folders in which its runners leave JUnit XML.
    pub fn report_folders(&self) -> Vec<&'static str> {
        self.runners()
            .iter()
            .flat_map(|runner| runner.habits().report_folders)
            .copied()
            .collect()
    }

    /// For a command of which caf saw no runner start. `reports` are the texts of the report files that this run wrote.
    pub fn read(&self, ending: Ending, output: &str, reports: &[String]) -> Reading {
        let of_reports = || {
            reports
                .iter()
                .filter_map(|report| junit::results(report))
                .collect()
        };
        match self {
            _ if ending == Ending::Exit(0) && self.is_replayed(output) => Reading::Replayed,
            Self::None => Reading::NotTests,
            Self::Unknown => of_unknown_runner(ending, output, of_reports()),
            Self::Junit(_) => of_reports(),
            _ if !reports.is_empty() => of_reports(),
            Self::Direct(runner) => of_runners(&[*runner], ending, output, None),
            Self::Behind(runners) => of_runners(runners, ending, output, None),
            Self::MissingScript(why) => Reading::Idle(why.clone()),
            Self::Workspace { optional: true, .. } if output.trim().is_empty() => {
                Reading::Idle(NO_SCRIPT.into())
            }
            Self::Workspace {
                named_like_tests: true,
                ..
            } => of_any_runner(ending, output),
            Self::Workspace { .. } if tasks_output(output).is_none() => {
                Reading::Idle(NO_SCRIPT.into())
            }
            Self::Workspace { .. } => Reading::NotTests,
        }
    }
}

const NO_SCRIPT: &str = "no selected package has that script";

pub fn of_runners(
    runners: &[&dyn Runner],
    ending: Ending,
    output: &str,
    report: Option<&str>,
) -> Reading {
    // Each reads the whole output, and each summary must count once. Django prints what unittest does.
    let mut seen = BTreeSet::new();
    let distinct = runners
        .iter()
        .filter(|runner| seen.insert(runner.name().replace(Django.name(), Unittest.name())));
    let readings: Vec<_> = distinct.map(|runner| runner.read(output, report)).collect();
    let all: Reading = readings
        .iter()
        .filter_map(Reading::results)
        .cloned()
        .collect();
    let Counts { passed, failed, .. } = all.counts().unwrap_or_default();
    match ending {
        _ if failed == 0 && readings.contains(&Reading::CutShort) => Reading::CutShort,
        _ if passed > 0 || failed > 0 => all,
        _ if let Some(unready) = readings
            .iter()
            .find(|reading| matches!(reading, Reading::Unready(_))) =>
        {
            unready.clone()
        }
        _ if readings.contains(&Reading::NotCounted) => Reading::NotCounted,
        _ if readings
            .iter()
            .all(|reading| *reading == Reading::NothingToTest) =>
        {
            Reading::NothingToTest
        }
        Ending::Exit(code @ 1..)
            if runners
                .iter()
                .any(|runner| runner.found_nothing(code, output)) =>
        {
            Reading::FoundNothing
        }
        _ => all,
    }
}

fn of_any_runner(ending: Ending, output: &str) -> Reading {
    let Some(output) = tasks_output(output) else {
        return Reading::Idle(NO_SCRIPT.into());
    };
    match of_runners(
        &Vec::from_iter(listed(|facts| facts.runners)),
        ending,
        &output,
        None,
    ) {
        Reading::Unreported => Reading::NotCounted,
        reading => reading,
    }
}

/// Its tests may themselves start a runner, so a summary that contradicts the exit code is not believed.
fn of_unknown_runner(ending: Ending, output: &str, of_reports: Reading) -> Reading {
    let reading = match of_any_runner(ending, output) {
        _ if of_reports.results().is_some() => of_reports,
        Reading::NotCounted => tap::results(output).map_or(Reading::NotCounted, Reading::Counted),
        reading => reading,
    };
    match reading {
        Reading::Counted(results)
            if results.counts().has_failed() == (ending == Ending::Exit(0)) =>
        {
            Reading::NotCounted
        }
        Reading::Counted(results) if results.counts() == Counts::default() => Reading::NotCounted,
        Reading::FoundNothing | Reading::NothingToTest => Reading::NotCounted,
        reading => reading,
    }
}

/// Whether a run in which no test failed has failed only for a threshold of coverage, which is for the whole suite.
pub fn misses_only_coverage(output: &str) -> bool {
    let misses_threshold = regex!(
        r"(?mx) ^(FAIL\ Required\ test\ coverage | (ERROR:\ )?Coverage\ failure:\ total\ of)
        | ^(ERROR:\ Coverage\ for|Jest:)\ .*(does\ not\ meet|not\ met) | ^SimpleCov\ failed\ with\ exit\ 2"
    );
    misses_threshold.is_match(output) && !has_error_outside_tests(output)
}

fn has_error_outside_tests(output: &str) -> bool {
    regex!(r"Unhandled (Errors?|Rejection)|(?m)^INTERNALERROR").is_match(output)
}

/// For a run that reported no test: whether it says that a program, a script or a module was not there.
pub fn lacks_something(output: &str) -> bool {
    !output.is_empty() && regex!(r"(?mi)^.*(: (command )?not found$|no module named|ImportError|cannot find (module|package)|can't open|cannot open|no such file or directory|missing script|no rule to make target|no such (sub)?command|could not find `Cargo.toml`).*$"
).is_match(output)
}
