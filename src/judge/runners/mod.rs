//! The test runners that caf knows. To add one, implement [`Runner`] and list it in [`RUNNERS`].

mod cargo;
mod go;
mod javascript;
mod junit;
mod python;
mod recognise;
mod tally;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use self::cargo::Listing;
pub use self::junit::ReportFiles;
pub use self::recognise::{behind_line, missing_tool, recognise};
pub use self::tally::{Counts, Tally, Tests};
use super::plan::Link;
use super::test_file::TestFile;

/// Of those that share an extension, the first that takes a file runs it.
const RUNNERS: &[&dyn Runner] = &[
    &python::Unittest,
    &python::Pytest,
    &cargo::CargoTest,
    &cargo::Nextest,
    &go::GoTest,
    &javascript::Vitest,
    &javascript::Jest,
    &javascript::NodeTest,
];

pub trait Runner {
    fn name(&self) -> &'static str;

    /// Whether `program` with `args` starts this runner. Launchers such as `npx` and `python -m` are already gone.
    fn is_called(&self, program: &str, args: &[String]) -> bool;

    /// The extensions of the test files that it may take.
    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    /// The command that runs just this file, if its project uses this runner.
    fn link_for(&self, _file: &TestFile) -> Option<Link> {
        None
    }

    /// How to get machine-readable results, in the file `report` or in the output.
    fn reporting(&self, _args: &[String], _report: &str) -> Option<Reporting> {
        None
    }

    /// What ran, by the report if there is one, else by the output.
    fn tally(&self, output: &str, report: Option<&str>) -> Tally;

    /// Whether it failed only because it found no test.
    fn found_nothing(&self, _code: i32, _output: &str) -> bool {
        false
    }

    /// Turns output that [`Runner::reporting`] made machine-readable back into text.
    fn readable(&self, output: String) -> String {
        output
    }
}

pub struct Reporting {
    /// Where the arguments go among the runner's own.
    at: usize,
    args: Vec<String>,
    /// Beyond a line that names the report, which is dropped.
    alters_output: bool,
}

fn candidates(path: &Path) -> impl Iterator<Item = &'static dyn Runner> {
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    RUNNERS.iter().copied().filter(move |runner| runner.extensions().contains(&extension))
}

pub fn knows(path: &Path) -> bool {
    candidates(path).next().is_some()
}

pub fn names_for(path: &Path) -> Vec<&'static str> {
    candidates(path).map(Runner::name).collect()
}

pub fn link_for(file: &TestFile) -> Option<Link> {
    candidates(file.path).find_map(|runner| runner.link_for(file))
}

/// Adds the arguments that ask for a report, and says whether they alter the output. With `verbatim` they never do.
pub fn ask_for_report(runner: &dyn Runner, argv: &mut Vec<String>, report: &str, verbatim: bool) -> bool {
    let start = argv.len() - recognise::call(argv).1.len();
    let reporting = runner.reporting(&argv[start..], report).filter(|reporting| !(verbatim && reporting.alters_output));
    let Some(Reporting { at, args, alters_output }) = reporting else { return false };
    argv.splice(start + at..start + at, args);
    alters_output
}

fn has_option(args: &[String], prefixes: &[&str]) -> bool {
    args.iter().any(|arg| prefixes.iter().any(|prefix| arg.starts_with(prefix)))
}

/// Where options end.
fn before_separator(args: &[String]) -> usize {
    args.iter().position(|arg| arg == "--").unwrap_or(args.len())
}
