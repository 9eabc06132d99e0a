//! What caf needs to know of a test runner.

use std::path::{Path, PathBuf};

use super::results::{Outcome, Reading, TestResult};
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

    /// Whether the files of one call share a process, so that one may lean on another. The file is then the last
    /// argument of [`Runner::invocation`], and this says whether a test is in it.
    fn tells_files_apart(&self) -> Option<fn(&TestResult, &str) -> bool> {
        None
    }

    /// The folders, in each of its projects, to which it writes JUnit XML unasked.
    fn report_folders(&self) -> &'static [&'static str] {
        &[]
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

    /// Options for the end of [`Runner::invocation`], by which it stops at the first failure.
    fn stopping_early(&self) -> &'static [&'static str] {
        &[]
    }

    /// The same for running no more than it must to run the tests of these names, which are plain words.
    fn selecting(&self, _names: &[String]) -> Vec<String> {
        Vec::new()
    }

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
    /// Variables that the project's own test script sets.
    pub env: Vec<(String, String)>,
    /// For a runner that may run more than it is asked to: the tests that count.
    pub wanted: Option<Wanted>,
}

pub type Wanted = Box<dyn Fn(&TestResult) -> bool>;

impl Invocation {
    pub fn new(argv: Vec<String>, dir: &Path) -> Self {
        Self { argv, dir: dir.into(), search_path: None, listing: None, env: Vec::new(), wanted: None }
    }

    /// Only the tests of `file` count, and of those only the one that it names.
    pub fn counting_only(self, file: &TestFile) -> Self {
        let (path, name) = (file.argument(&self.dir), file.name.map(str::to_owned));
        let is_named = move |test: &TestResult| {
            test.outcome == Outcome::Unloadable
                || test.is_hook()
                || name.as_ref().is_none_or(|name| test.is_within(name))
        };
        let wanted = move |test: &TestResult| test.may_be_in(path.trim_start_matches("./")) && is_named(test);
        Self { wanted: Some(Box::new(wanted)), ..self }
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
    /// The variable in which the runner is told the report's path.
    pub variable: Option<&'static str>,
}

impl Reporting {
    /// Adds `ours` where the options end, unless `args` has an option that starts like one of `clashing`.
    pub fn unless(args: &[String], clashing: &[&str], ours: &[&str]) -> Option<Self> {
        let clashes = args.iter().any(|arg| clashing.iter().any(|prefix| arg.starts_with(prefix)));
        let at = args.iter().position(|arg| arg == "--").unwrap_or(args.len());
        (!clashes).then(|| Self { at, args: crate::sys::shell::owned(ours), alters_output: true, variable: None })
    }
}
