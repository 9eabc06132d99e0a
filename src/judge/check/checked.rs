//! A change that `caf check` has judged.

use crate::judge::{CommandRun, Explanation, Findings};

pub struct Checked {
    pub examination: Findings,
    /// The merge base.
    pub base: String,
    /// `None` for the work tree.
    pub head: Option<String>,
    /// What to put in `caf.yaml`.
    pub advice: Option<String>,
    /// The file with all output, if anything ran.
    pub log: Option<String>,
}

impl Checked {
    pub fn headline(&self) -> String {
        format!(
            "{}: {}",
            self.examination.conclusion, self.examination.reason
        )
    }
}

spelled!(CheckStatus { Pass = "PASS", Fail = "FAIL", FailsOnBase = "FAILS_ON_BASE", NoResult = "NO_RESULT" });

pub fn check_status(run: &CommandRun) -> CheckStatus {
    match run.explanation {
        _ if run.no_result.is_some() => CheckStatus::NoResult,
        Some(Explanation::FailsOnBase) => CheckStatus::FailsOnBase,
        Some(Explanation::Denied) => CheckStatus::NoResult,
        _ if run.failed => CheckStatus::Fail,
        _ => CheckStatus::Pass,
    }
}
