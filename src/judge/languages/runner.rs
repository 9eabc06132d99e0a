//! What caf needs to know of a test runner. Where a method has `args`, they are those after the runner's program.

use std::path::{Path, PathBuf};

use super::results::Reading;
use super::selection::Only;
use super::test_file::TestFile;
use super::test_id::TestResult;

pub trait Runner: Sync {
    fn name(&self) -> &'static str;

    /// Whether `program` with `args` starts this runner. Launchers such as `npx` and `python -m` are already gone.
    fn is_called(&self, program: &str, _args: &[String]) -> bool {
        program == self.name()
    }

    fn habits(&self) -> Habits {
        Habits::default()
    }

    /// How the file's project starts this runner, if it uses it. That is for a file that no check runs.
    fn invocation(&self, _file: &TestFile) -> Option<Invocation> {
        None
    }

    /// `args`, made to run little more than `only`.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String>;

    /// `args`, made to stop at the first failure, or else to go on after it.
    fn on_failure(&self, args: &[String], _stops: bool) -> Vec<String> {
        args.to_vec()
    }

    /// `args`, made to give a result for each test: in the file `report`, or in the output.
    /// `reporters` is the folder that has [`Habits::reporters`].
    fn reporting(&self, _args: &[String], _report: &str, _reporters: &Path) -> Option<Vec<String>> {
        None
    }

    /// What ran, by the report if there is one, else by the output.
    fn read(&self, output: &str, report: Option<&str>) -> Reading;

    /// Adds `file` to the sources of those `results` that are its tests, although the runner does not say so.
    fn claim(&self, _file: &TestFile, _results: &mut [TestResult]) {}

    /// Whether it failed only because it found no test.
    fn found_nothing(&self, _code: i32, _output: &str) -> bool {
        false
    }

    /// Turns output that [`Runner::reporting`] made machine-readable back into text.
    fn readable(&self, output: String) -> String {
        output
    }
}

#[derive(Default)]
pub struct Habits {
    /// Each test file gets a process of its own, so that none can lean on what another loads.
    pub isolates_files: bool,
    /// Given one file, it runs no test of another.
    pub runs_only_given_files: bool,
    /// A reporter of caf's inside it selects the tests and reports them, so its arguments stay as they are.
    pub has_reporter_inside: bool,
    /// Its results are read from both of its streams, whose order matters.
    pub needs_streams_in_order: bool,
    /// It runs the tests that source files hold beside their code.
    pub runs_inline_tests: bool,
    /// caf has no [`Runner::invocation`] for it.
    pub takes_no_files: bool,
    /// The folders, in each of its projects, to which it writes JUnit XML unasked.
    pub report_folders: &'static [&'static str],
    /// The variable in which it is told the report's path.
    pub report_variable: Option<&'static str>,
    /// The files that it needs to report, each as its name and text.
    pub reporters: &'static [(&'static str, &'static str)],
    /// It can stay loaded, and run tests on request.
    pub server: Option<Serving>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Serving {
    /// Its reporter forks once the tests are collected, so code that has run by then cannot be changed.
    Fork,
    /// A script takes its place, and has the project's modules loaded anew for each request.
    Script {
        /// It gets `option`, with the path of the file.
        variable: &'static str,
        option: &'static str,
        /// Its name and text.
        file: (&'static str, &'static str),
    },
}

/// A program to start.
#[derive(Clone, Default, PartialEq)]
pub struct Invocation {
    pub argv: Vec<String>,
    /// From the checkout's root.
    pub dir: PathBuf,
    /// A variable that lists folders, such as `PYTHONPATH`, and that must include `dir`.
    pub search_path: Option<&'static str>,
    /// Variables that the project's own test script sets.
    pub env: Vec<(String, String)>,
}

impl Invocation {
    pub fn new(argv: Vec<String>, dir: &Path) -> Self {
        Self {
            argv,
            dir: dir.into(),
            ..Self::default()
        }
    }
}
