//! What caf and the runners of one command tell each other, through files. `python/caf_report.py` reads these too.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::judge::languages::report_files::read_report;
use crate::judge::languages::results::Start;
use crate::judge::languages::selection::Selection;

pub const INSTRUCTIONS: &str = "instructions.json";
pub const SHIMS: &str = "bin";
pub const REPORTERS: &str = "reporters";
pub const STARTS: &str = "starts";
/// Marks the lines in which a runner mentions the report that caf asked for.
pub const REPORT_NAME: &str = "caf-test-report";
/// Set below a runner, so that what its tests start is not taken for the project's tests.
pub const INSIDE_RUNNER: &str = "CAF_INSIDE_RUNNER";

#[derive(Default, Serialize, Deserialize)]
pub struct Instructions {
    pub root: PathBuf,
    /// An expectation reads the output, so nothing may change that.
    pub verbatim: bool,
    pub most_failures: Option<usize>,
    /// If there are any, a runner that none of them is for does not run.
    pub only: Vec<Narrowing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Narrowing {
    /// `None` for a command of caf's own, whose arguments are narrowed already.
    pub start: Option<Start>,
    pub selection: Selection,
}

/// The files of the start with this number. The first says which [`Start`] it is.
pub struct StartFiles {
    pub start: PathBuf,
    pub report: PathBuf,
    pub output: PathBuf,
    pub exit: PathBuf,
}

impl StartFiles {
    pub fn new(folder: &Path, number: usize) -> Self {
        let named = folder.join(STARTS).join(format!("{REPORT_NAME}-{number}"));
        let [start, report, output, exit] =
            ["start", "json", "output", "exit"].map(|end| named.with_extension(end));
        Self {
            start,
            report,
            output,
            exit,
        }
    }

    pub fn read_start(&self) -> Option<Start> {
        serde_json::from_str(&read_report(&self.start)).ok()
    }
}
