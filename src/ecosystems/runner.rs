//! What caf needs to know of a test runner.

use std::path::{Path, PathBuf};

use super::results::Reading;
use super::test_file::TestFile;

pub trait Runner {
    fn name(&self) -> &'static str;

    /// Whether `program` with `args` starts this runner. Launchers such as `npx` and `python -m` are already gone.
    fn is_called(&self, program: &str, _args: &[String]) -> bool {
        program == self.name()
    }

    /// The command that runs just this file, if its project uses this runner.
    fn invocation(&self, _file: &TestFile) -> Option<Invocation> {
        None
    }

    /// Whether there is any file for which [`Runner::invocation`] has a command.
    fn takes_files(&self) -> bool {
        true
    }

    /// Whether the command `line` runs the tests that source files hold beside their code.
    fn runs_inline_tests(&self, _line: &str) -> bool {
        false
    }

    /// How to get machine-readable results, in the file `report` or in the output.
    fn reporting(&self, _args: &[String], _report: &str) -> Option<Reporting> {
        None
    }

    /// What ran, by the report if there is one, else by the output.
    fn read(&self, output: &str, report: Option<&str>) -> Reading;

    /// Whether it failed only because it found no test.
    fn found_nothing(&self, _code: i32, _output: &str) -> bool {
        false
    }

    /// Turns output that [`Runner::reporting`] made machine-readable back into text.
    fn readable(&self, output: String) -> String {
        output
    }
}

/// A program to start.
pub struct Invocation {
    pub argv: Vec<String>,
    /// From the checkout's root.
    pub dir: PathBuf,
    /// A variable that lists folders, such as `PYTHONPATH`, and that must include `dir`.
    pub search_path: Option<&'static str>,
    pub listing: Option<Box<dyn Listing>>,
}

impl Invocation {
    pub fn new(argv: Vec<String>, dir: &Path) -> Self {
        Self { argv, dir: dir.into(), search_path: None, listing: None }
    }
}

/// For a runner that must be asked for its tests first, so that the wanted ones can be named.
pub trait Listing {
    /// The wanted tests, for a person.
    fn describe(&self) -> String;

    /// `argv`, made to list its tests.
    fn command(&self, argv: &[String]) -> Vec<String>;

    /// `argv` with the tests to run; `None` if there are none.
    fn narrow(&self, argv: &[String], list: &str) -> Option<Vec<String>>;
}

pub struct Reporting {
    /// Where the arguments go among the runner's own.
    pub at: usize,
    pub args: Vec<String>,
    /// Beyond a line that names the report, which is dropped.
    pub alters_output: bool,
}

impl Reporting {
    /// Adds `ours` where the options end, unless `args` has an option that starts like one of `clashing`.
    pub fn unless(args: &[String], clashing: &[&str], ours: &[&str]) -> Option<Self> {
        let clashes = args.iter().any(|arg| clashing.iter().any(|prefix| arg.starts_with(prefix)));
        let at = args.iter().position(|arg| arg == "--").unwrap_or(args.len());
        (!clashes).then(|| Self { at, args: crate::shell::owned(ours), alters_output: true })
    }
}
