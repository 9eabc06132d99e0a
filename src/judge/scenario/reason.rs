//! Why a test, a check or a proof has no result.

use std::collections::BTreeSet;
use std::fmt;

use crate::judge::languages::Reading;
use crate::sys::sandbox::{Denial, told};

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// It is no proof that caf may or can run. The words say why.
    Refused(String),
    MissingFile(String),
    NoRunner(String),
    /// With how many commands the change's test files would need, and how many caf starts.
    TooManyCalls(usize, usize),
    SetUpFailed,
    NotStarted(String),
    NotInstalled(String),
    RejectedOption(String),
    /// With the runner's exit code.
    FoundNothing(i32),
    NoTestRan {
        skipped: usize,
    },
    Unreported,
    CutShort,
    Replayed,
    NoScript(String),
    /// In the runner's own terms, such as a browser that is not installed.
    Unready(String),
    ChainStopped,
    /// What caf cannot tell of an expectation.
    Unchecked(String),
    Flaky,
    Denied(BTreeSet<Denial>),
    DiskFull,
    SkippedBuild,
    OutOfTime,
    /// It failed, and the budget ended before caf knew whose fault that is.
    Unsettled,
    /// It timed out, and took the base most of that time too.
    TooSlow,
    FailsOnBase,
    StopsOnBothSides,
    Skipped,
    NotReported,
    /// Each of these has the names of the change's own tests.
    OwnTestsLost(String),
    OwnTestsMarked(String),
    OwnTestsSkipped(String),
    OwnTestsLeftOut(String),
    AssertsNothing(String),
    /// There is nothing to compare with. The words say why.
    NoBase(&'static str),
    SetUpFailedOnBase(String),
    TimedOutOnBase,
    FlakyOnBase,
    HoldsTestsAndCode(String),
    /// The run may have used the work tree's code, in this way.
    UsedCheckout(&'static str),
    OnBase(Box<Self>),
}

impl Reason {
    /// Why a command's exit code says nothing of its tests.
    pub fn of(reading: &Reading) -> Option<Self> {
        let counts = reading.counts().unwrap_or_default();
        Some(match reading {
            Reading::NotTests | Reading::NotCounted => return None,
            Reading::Unreported => Self::Unreported,
            Reading::CutShort => Self::CutShort,
            Reading::Replayed => Self::Replayed,
            Reading::Unready(why) => Self::Unready(why.clone()),
            Reading::Idle(why) => Self::NoScript(why.clone()),
            _ if counts.ran() > 0 => return None,
            _ => Self::NoTestRan {
                skipped: counts.skipped,
            },
        })
    }

    pub fn on_base(self) -> Self {
        Self::OnBase(self.into())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(why)
            | Self::NotStarted(why)
            | Self::Unready(why)
            | Self::Unchecked(why) => f.write_str(why),
            Self::NoBase(why) | Self::UsedCheckout(why) => f.write_str(why),
            Self::MissingFile(path) => write!(f, "there is no test file `{path}`"),
            Self::NoRunner(path) => write!(
                f,
                "caf knows no runner for `{path}`; add a rule under `agents.validator.tests`"
            ),
            Self::TooManyCalls(needed, most) => write!(
                f,
                "the changed test files need {needed} commands of their own, and caf starts at most {most}"
            ),
            Self::SetUpFailed => f.write_str("not run, because `install` or `setup` failed"),
            Self::NotInstalled(tool) => write!(f, "`{tool}` is not installed"),
            Self::RejectedOption(option) => write!(
                f,
                "the runner rejects `{option}`; add a rule under `agents.validator.tests`"
            ),
            Self::FoundNothing(code) => {
                write!(f, "no test ran: the runner found none (exit {code})")
            }
            Self::NoTestRan { skipped: 0 } => f.write_str("no test ran"),
            Self::NoTestRan { skipped } => write!(f, "no test ran: {skipped} skipped"),
            Self::Unreported => {
                f.write_str("no test is known to have run: the runner never reported")
            }
            Self::CutShort => {
                f.write_str("the runner was stopped before all its tests had reported")
            }
            Self::Replayed => f.write_str("a cache replayed an earlier result"),
            Self::NoScript(why) => write!(f, "nothing ran: {why}"),
            Self::ChainStopped => f.write_str("the chain stopped before its last command"),
            Self::Flaky => f.write_str("flaky: it failed, then passed on the same code"),
            Self::Denied(denials) => f.write_str(&told(denials).unwrap_or_default()),
            Self::DiskFull => f.write_str(
                "it failed while its disk was nearly full; free some space, or set TMPDIR",
            ),
            Self::OutOfTime => f.write_str("it did not fit the budget"),
            Self::Unsettled => f.write_str("it failed, and the budget ended before caf could repeat it and try the base"),
            Self::TooSlow => f.write_str("it timed out, and takes nearly as long on the base; raise `agents.validator.timeout`"),
            Self::FailsOnBase => f.write_str("it fails on the base too"),
            Self::SkippedBuild => {
                f.write_str("it failed without the build that the project's test script does first")
            }
            Self::StopsOnBothSides => {
                f.write_str("it stops before its tests have run, on the base too")
            }
            Self::Skipped => f.write_str("it was skipped"),
            Self::NotReported => f.write_str("its runner did not report it"),
            Self::OwnTestsLost(names) => write!(f, "tests of the change never reported: {names}"),
            Self::OwnTestsMarked(names) => write!(
                f,
                "the change's own tests are marked to be skipped, and tests were: {names}"
            ),
            Self::OwnTestsSkipped(names) => {
                write!(f, "the change's own tests were skipped: {names}")
            }
            Self::OwnTestsLeftOut(names) => {
                write!(f, "the change's own tests did not run: {names}")
            }
            Self::AssertsNothing(names) => {
                write!(f, "the change's own tests assert nothing: {names}")
            }
            Self::SetUpFailedOnBase(command) => {
                write!(f, "`{command}` of `setup` failed on the base")
            }
            Self::TimedOutOnBase => f.write_str("it timed out on the base"),
            Self::FlakyOnBase => {
                f.write_str("on the base it failed, then did not fail in that way")
            }
            Self::HoldsTestsAndCode(path) => write!(
                f,
                "`{path}` holds both changed tests and code, so its tests cannot run on the old code"
            ),
            Self::OnBase(reason) => write!(f, "on the base, {reason}"),
        }
    }
}
