//! What a command has to do with tests, and so how its results are read.

use std::path::PathBuf;

use super::ecosystem::OwnOutput;
use super::junit;
use super::registry::listed;
use super::results::{Counts, Reading};
use super::runner::Runner;
use crate::process::Ending;

/// As far as can be told before the command runs.
pub enum Tests {
    /// A linter, a build or the like.
    None,
    /// A runner that caf cannot count.
    Unknown,
    /// The runner itself, which can be asked for a report.
    Direct(&'static dyn Runner),
    /// A script that starts these runners. It is left as it is, and their output is read.
    Behind(Vec<&'static dyn Runner>),
    /// A script of workspace packages that the package manager picks, so any runner may report.
    Workspace { named_like_tests: bool, optional: bool, own_output: OwnOutput },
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

    /// `reports` are the texts of the report files that this run wrote.
    pub fn read(&self, ending: Ending, output: &str, reports: &[String]) -> Reading {
        match self {
            Self::None => Reading::NotTests,
            Self::Unknown => Reading::NotCounted,
            Self::Direct(runner) => of_runners(&[*runner], ending, output, reports.first().map(String::as_str)),
            Self::Behind(runners) => of_runners(runners, ending, output, None),
            Self::MissingScript(why) => Reading::Idle(why.clone()),
            Self::Junit(_) => reports.iter().filter_map(|report| junit::results(report)).collect(),
            Self::Workspace { named_like_tests, optional, own_output } => {
                match own_output(output).filter(|_| !(*optional && output.trim().is_empty())) {
                    None => Reading::Idle("no selected package has that script".into()),
                    Some(_) if !named_like_tests => Reading::NotTests,
                    Some(output) => of_any_runner(ending, &output),
                }
            }
        }
    }
}

fn of_runners(runners: &[&dyn Runner], ending: Ending, output: &str, report: Option<&str>) -> Reading {
    let readings: Vec<_> = runners.iter().map(|runner| runner.read(output, report)).collect();
    let all: Reading = readings.iter().filter_map(Reading::results).cloned().collect();
    let Counts { passed, failed, .. } = all.counts().unwrap_or_default();
    match ending {
        _ if passed > 0 || failed > 0 => all,
        _ if readings.contains(&Reading::NotCounted) => Reading::NotCounted,
        Ending::Exit(code @ 1..) if runners.iter().any(|runner| runner.found_nothing(code, output)) => {
            Reading::FoundNothing
        }
        _ => all,
    }
}

fn of_any_runner(ending: Ending, output: &str) -> Reading {
    match of_runners(&Vec::from_iter(listed(|facts| facts.runners)), ending, output, None) {
        Reading::Unreported => Reading::NotCounted,
        reading => reading,
    }
}
