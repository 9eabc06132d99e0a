//! A change that `caf check` has judged.

use crate::judge::wording::next_step::next_step;
use crate::judge::{CommandRun, Conclusion, Explanation, Findings};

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
    /// `None` for a clean verdict.
    pub fn next_step(&self) -> Option<String> {
        let findings = &self.examination;
        match (next_step(findings), self.advice.clone()) {
            (next, _) if findings.conclusion == Conclusion::Fail => next,
            // The tests have run, so what they lack comes first.
            (Some(next), Some(advice))
                if findings.obstacle.is_none() && !findings.tests.is_empty() =>
            {
                Some(format!("{next}. {advice}"))
            }
            (next, advice) => advice.or(next),
        }
    }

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
