//! How many tests a command ran.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{RUNNERS, Runner, junit};
use crate::process::Ending;

/// What a command has to do with tests, as far as can be told before it runs.
pub enum Tests {
    /// A linter, a build or the like.
    None,
    /// A runner that caf cannot count.
    Unknown,
    /// The runner itself, which can be asked for a report.
    Direct(&'static dyn Runner),
    /// A script that starts these runners. It is left as it is, and their summaries are read.
    Behind(Vec<&'static dyn Runner>),
    /// A script of workspace packages that the package manager picks, so any runner may report.
    Workspace { named_like_tests: bool, optional: bool },
    /// A script that `package.json` does not have.
    MissingScript(String),
    /// It writes JUnit XML to this path from the root, or else to caf's temp file.
    Junit(Option<PathBuf>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tally {
    NotTests,
    NotCounted,
    Counted(Counts),
    /// The runner failed for want of tests.
    FoundNothing,
    /// The runner ended without saying what ran.
    Unreported,
    /// No script was started, for this reason.
    Idle(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: usize,
    /// Tests that ran and failed.
    pub failed: usize,
    /// Also those that are expected to fail.
    pub skipped: usize,
    /// Files or packages that could not be built or imported.
    pub unloadable: usize,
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

impl Counts {
    pub const NONE: Self = Self { passed: 0, failed: 0, skipped: 0, unloadable: 0 };
    pub const PASSED: Self = Self { passed: 1, ..Self::NONE };
    pub const FAILED: Self = Self { failed: 1, ..Self::NONE };
    pub const SKIPPED: Self = Self { skipped: 1, ..Self::NONE };
    pub const UNLOADABLE: Self = Self { unloadable: 1, ..Self::NONE };

    /// Reads a summary such as `1 failed, 2 passed, 3 skipped`.
    pub fn from_summary(summary: &str) -> Self {
        let part = |found: regex::Captures| {
            let count = found[1].parse().unwrap_or(0);
            match &found[2] {
                "passed" => Self { passed: count, ..Self::NONE },
                "failed" | "timed out" => Self { failed: count, ..Self::NONE },
                "error" => Self { unloadable: count, ..Self::NONE },
                _ => Self { skipped: count, ..Self::NONE },
            }
        };
        regex!(r"(\d+) (passed|failed|timed out|error|skipped|ignored|todo|xfailed)")
            .captures_iter(summary)
            .map(part)
            .sum()
    }
}

impl FromIterator<Counts> for Tally {
    /// The sum of a runner's summaries; with none, it never reported.
    fn from_iter<I: IntoIterator<Item = Counts>>(summaries: I) -> Self {
        let mut summaries = summaries.into_iter().peekable();
        if summaries.peek().is_some() { Self::Counted(summaries.sum()) } else { Self::Unreported }
    }
}

impl Tally {
    pub fn counts(&self) -> Option<Counts> {
        match self {
            Self::Counted(counts) => Some(*counts),
            _ => None,
        }
    }

    /// Why the command's exit code is no evidence.
    pub fn proves_nothing(&self) -> Option<String> {
        match self {
            Self::Counted(Counts { passed: 0, failed: 0, skipped: 0, .. }) | Self::FoundNothing => {
                Some("no test ran".into())
            }
            Self::Counted(Counts { passed: 0, failed: 0, skipped, .. }) => {
                Some(format!("no test ran: {skipped} skipped"))
            }
            Self::Unreported => Some("no test is known to have run: the runner never reported".into()),
            Self::Idle(why) => Some(format!("nothing ran: {why}")),
            Self::NotTests | Self::NotCounted | Self::Counted(_) => None,
        }
    }
}

impl Tests {
    pub fn are_rust(&self) -> bool {
        let is_rust = |runner: &&dyn Runner| matches!(runner.name(), "cargo test" | "nextest");
        match self {
            Self::Direct(runner) => is_rust(runner),
            Self::Behind(runners) => runners.iter().any(is_rust),
            _ => false,
        }
    }

    /// `reports` are the texts of the report files that this run wrote.
    pub fn tally(&self, ending: Ending, output: &str, reports: &[String]) -> Tally {
        match self {
            Self::None => Tally::NotTests,
            Self::Unknown => Tally::NotCounted,
            Self::Direct(runner) => of_runners(&[*runner], ending, output, reports.first().map(String::as_str)),
            Self::Behind(runners) => of_runners(runners, ending, output, None),
            Self::Workspace { named_like_tests, optional } => {
                of_workspace(*named_like_tests, *optional, ending, output)
            }
            Self::MissingScript(name) => Tally::Idle(format!("package.json has no script `{name}`")),
            Self::Junit(_) => reports.iter().filter_map(|report| junit::counts(report)).collect(),
        }
    }
}

fn of_runners(runners: &[&dyn Runner], ending: Ending, output: &str, report: Option<&str>) -> Tally {
    let tallies: Vec<_> = runners.iter().map(|runner| runner.tally(output, report)).collect();
    let sum: Tally = tallies.iter().filter_map(Tally::counts).collect();
    let Counts { passed, failed, .. } = sum.counts().unwrap_or_default();
    match ending {
        _ if passed > 0 || failed > 0 => sum,
        _ if tallies.contains(&Tally::NotCounted) => Tally::NotCounted,
        Ending::Exit(code @ 1..) if runners.iter().any(|runner| runner.found_nothing(code, output)) => {
            Tally::FoundNothing
        }
        _ => sum,
    }
}

fn of_workspace(named_like_tests: bool, optional: bool, ending: Ending, output: &str) -> Tally {
    let no_match = regex!(r"(?m)^(No projects matched the filters|None of the (selected )?packages has a)");
    if no_match.is_match(output) || (optional && output.trim().is_empty()) {
        return Tally::Idle("no selected package has that script".into());
    }
    if !named_like_tests {
        return Tally::NotTests;
    }
    // pnpm starts each line with the package and the script.
    let output = regex!(r"(?m)^\S+ \S*test\S*: ").replace_all(output, "");
    match of_runners(RUNNERS, ending, &output, None) {
        Tally::Unreported => Tally::NotCounted,
        tally => tally,
    }
}
