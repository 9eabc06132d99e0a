//! Holds a run against what is expected of it. This is the only place where a PASS is made. Pure.

use std::fmt;

use super::describe::changed_files;
use super::expect::{self, Finding};
use super::proof::Expectation;
use super::reason::Reason;
use super::run::{End, Run};
use crate::judge::evidence::CriterionStatus;
use crate::judge::languages::{Counts, Reading};
use crate::sys::process::Ending;

/// The texts say what was seen.
#[derive(Clone, Debug, PartialEq)]
pub enum ProofResult {
    Pass(Passed),
    Fail(String),
    None(Reason, Option<String>),
}

/// Only a finished process gives one.
#[derive(Clone, Debug, PartialEq)]
pub struct Passed(String);

impl From<Reason> for ProofResult {
    fn from(reason: Reason) -> Self {
        Self::None(reason, None)
    }
}

impl fmt::Display for ProofResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pass(Passed(seen)) | Self::Fail(seen) => f.write_str(seen),
            Self::None(reason, Some(seen)) => write!(f, "{reason} ({seen})"),
            Self::None(reason, None) => reason.fmt(f),
        }
    }
}

impl ProofResult {
    pub fn status(&self) -> CriterionStatus {
        match self {
            Self::Pass(_) => CriterionStatus::Pass,
            Self::Fail(_) => CriterionStatus::Fail,
            Self::None(..) => CriterionStatus::Unverified,
        }
    }

    pub fn passed(&self) -> bool {
        matches!(self, Self::Pass(_))
    }

    pub fn failed(&self) -> bool {
        matches!(self, Self::Fail(_))
    }

    /// The same run, which counts for nothing after all.
    pub fn void(&self, reason: Reason) -> Self {
        Self::None(reason, Some(self.to_string()))
    }

    pub fn of_writes(paths: &[String]) -> Self {
        Self::Fail(changed_files(paths))
    }

    pub fn of(run: &Run, expect: &Expectation) -> Self {
        match &run.end {
            End::NotStarted(why) => Reason::NotStarted(why.clone()).into(),
            End::Finished(Ending::Exit(code)) => never_tried(run, *code)
                .map_or_else(|| Self::of_exit(*code, run, expect), Self::from),
            End::Finished(ending) => Self::Fail(ending.to_string()),
        }
    }

    fn of_exit(code: i32, run: &Run, expect: &Expectation) -> Self {
        let wanted = expect.exit.unwrap_or(0);
        let counts = run.counts();
        if code != wanted {
            let expected = if wanted == 0 {
                String::new()
            } else {
                format!(", expected exit {wanted}")
            };
            return Self::Fail(match trouble(counts) {
                Some(trouble) => format!("{trouble} (exit {code}{expected})"),
                None => format!("exit {code}{expected}"),
            });
        }
        if let Some(trouble) = trouble(counts).filter(|_| code == 0) {
            return Self::Fail(format!("{trouble}, although it ended with exit 0"));
        }
        let mut seen = vec![summary(code, counts)];
        let mut doubt = run.why_tests_say_nothing();
        for check in &expect.output {
            match expect::check(check, &run.output) {
                Finding::Met(phrase) => seen.push(phrase),
                Finding::Unknown(phrase) => doubt = doubt.or(Some(Reason::Unchecked(phrase))),
                Finding::Contradicted(phrase) => {
                    return Self::Fail(format!("exit {code}, but {phrase}"));
                }
            }
        }
        let prose = expect
            .prose
            .as_ref()
            .map(|prose| Reason::Unchecked(format!("caf cannot check \"{prose}\"")));
        if run.readings.contains(&Reading::NotCounted) {
            seen.push("tests were not counted".into());
        }
        if run.missed_coverage {
            seen.push(
                "the coverage threshold, which is for the whole suite, was not applied".into(),
            );
        }
        match doubt
            .or(run.cut_short.then_some(Reason::ChainStopped))
            .or(prose)
        {
            None => Self::Pass(Passed(seen.join(", "))),
            Some(reason) => Self::None(reason, Some(seen.join(", "))),
        }
    }
}

fn never_tried(run: &Run, code: i32) -> Option<Reason> {
    match run.readings.last() {
        Some(Reading::Unready(why)) => Some(Reason::Unready(why.clone())),
        _ if code == 0 || run.counts().failed > 0 => None,
        _ if let Some(tool) = run.missing_tool() => Some(Reason::NotInstalled(tool.into())),
        _ if let Some(option) = &run.rejected_option => {
            Some(Reason::RejectedOption(option.clone()))
        }
        Some(Reading::FoundNothing) => Some(Reason::FoundNothing(code)),
        _ => None,
    }
}

fn trouble(counts: Counts) -> Option<String> {
    match counts {
        Counts {
            failed: 0,
            unloadable: 0,
            ..
        } => None,
        Counts { failed: 0, .. } => Some("the tests could not be built or imported".into()),
        Counts {
            failed, passed: 0, ..
        } => Some(format!("{} failed", tests(failed))),
        Counts { failed, passed, .. } => Some(format!("{} failed, {passed} passed", tests(failed))),
    }
}

fn summary(code: i32, counts: Counts) -> String {
    match counts {
        _ if code != 0 || counts.passed == 0 => format!("exit {code}"),
        Counts {
            passed, skipped: 0, ..
        } => format!("{} passed", tests(passed)),
        Counts {
            passed, skipped, ..
        } => format!("{} passed, {skipped} skipped", tests(passed)),
    }
}

fn tests(count: usize) -> String {
    if count == 1 {
        "1 test".into()
    } else {
        format!("{count} tests")
    }
}
