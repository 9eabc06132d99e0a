//! Judges a run. This is the only place where a PASS is made, and it takes a finished process.

use super::evidence::CriterionStatus;
use super::expect::{self, Finding};
use super::plan::Unplanned;
use super::proof::Expectation;
use super::run::{End, Run};
use crate::judge::languages::{Counts, Reading, missing_tool};
use crate::sys::process::{Ending, Finished};
use crate::sys::text::list;

#[derive(Clone)]
pub struct Verdict {
    status: CriterionStatus,
    pub reason: String,
}

impl Verdict {
    pub fn fail(reason: impl Into<String>) -> Self {
        Self { status: CriterionStatus::Fail, reason: reason.into() }
    }

    pub fn unverified(reason: impl Into<String>) -> Self {
        Self { status: CriterionStatus::Unverified, reason: reason.into() }
    }

    /// Only the spec can demand that a file exists.
    pub fn unplanned(why: Unplanned, named_by_spec: bool) -> Self {
        match why {
            Unplanned::Missing(path) if named_by_spec => Self::fail(format!("the test file `{path}` does not exist")),
            Unplanned::Missing(path) => Self::unverified(format!("there is no test file `{path}`")),
            Unplanned::Refused(reason) => Self::unverified(reason),
        }
    }

    pub fn status(&self) -> CriterionStatus {
        self.status
    }

    pub fn passed(&self) -> bool {
        self.status == CriterionStatus::Pass
    }

    pub fn of(run: &Run, expect: &Expectation) -> Self {
        if !run.changed.is_empty() {
            return Self::fail(changed_files(&run.changed));
        }
        match &run.end {
            End::NotStarted(why) => Self::unverified(why),
            End::Finished(finished) => Self::of_finished(finished, run, expect),
        }
    }

    fn of_finished(finished: &Finished, run: &Run, expect: &Expectation) -> Self {
        let Ending::Exit(code) = finished.ending else { return Self::fail(finished.ending.to_string()) };
        if let Some(Reading::Unready(why)) = run.readings.last() {
            return Self::unverified(why);
        }
        let (wanted, counts) = (expect.exit.unwrap_or(0), run.counts());
        if code != 0 && counts.failed == 0 {
            if let Some(tool) = missing_tool(code, &run.output.text) {
                return Self::unverified(format!("`{tool}` is not installed"));
            }
            if let Some(Reading::FoundNothing) = run.readings.last() {
                return Self::unverified(format!("no test ran: the runner found none (exit {code})"));
            }
        }
        if code != wanted {
            let expected = if wanted == 0 { String::new() } else { format!(", expected exit {wanted}") };
            return Self::fail(match trouble(counts) {
                Some(trouble) => format!("{trouble} (exit {code}{expected})"),
                None => format!("exit {code}{expected}"),
            });
        }
        if let Some(trouble) = trouble(counts).filter(|_| code == 0) {
            return Self::fail(format!("{trouble}, although it ended with exit 0"));
        }

        let mut seen = vec![summary(code, counts)];
        let mut doubts: Vec<_> = run.readings.iter().filter_map(Reading::proves_nothing).take(1).collect();
        for check in &expect.output {
            match expect::check(check, &run.output) {
                Finding::Met(phrase) => seen.push(phrase),
                Finding::Unknown(phrase) => doubts.push(phrase),
                Finding::Contradicted(phrase) => return Self::fail(format!("exit {code}, but {phrase}")),
            }
        }
        if run.cut_short {
            doubts.push("the chain stopped before its last command".into());
        }
        doubts.extend(expect.prose.iter().map(|prose| format!("caf cannot check \"{prose}\"")));
        if run.readings.contains(&Reading::NotCounted) {
            seen.push("tests were not counted".into());
        }
        seen.extend(run.excuse.clone());
        let seen = seen.join(", ");
        if doubts.is_empty() {
            Self { status: CriterionStatus::Pass, reason: seen }
        } else {
            Self::unverified(format!("{} ({seen})", doubts.join(", and ")))
        }
    }
}

pub fn changed_files(paths: &[String]) -> String {
    format!("changed tracked files, which caf put back: {}", list(paths))
}

fn trouble(counts: Counts) -> Option<String> {
    match counts {
        Counts { failed: 0, unloadable: 0, .. } => None,
        Counts { failed: 0, .. } => Some("the tests could not be built or imported".into()),
        Counts { failed, passed: 0, .. } => Some(format!("{} failed", tests(failed))),
        Counts { failed, passed, .. } => Some(format!("{} failed, {passed} passed", tests(failed))),
    }
}

fn summary(code: i32, counts: Counts) -> String {
    match counts {
        Counts { passed: 0, .. } => format!("exit {code}"),
        _ if code != 0 => format!("exit {code}"),
        Counts { passed, skipped: 0, .. } => format!("{} passed", tests(passed)),
        Counts { passed, skipped, .. } => format!("{} passed, {skipped} skipped", tests(passed)),
    }
}

fn tests(count: usize) -> String {
    if count == 1 { "1 test".into() } else { format!("{count} tests") }
}
