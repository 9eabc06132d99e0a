//! What keeps caf from a result, which is for the configuration to mend and not for the change.

use super::test_rows::Row;
use crate::judge::evidence::{CommandRun, CriterionStatus, Explanation};
use crate::judge::scenario::Reason;
use crate::sys::sandbox::told;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Sandbox,
    /// A command of `install` or `setup`, or a service, fails.
    SetUp,
    /// The project lacks something that `install` or `setup` should give it.
    Install,
    /// caf does not know how to run a test file.
    Runner,
    /// A check runs no test.
    Check,
    Budget,
    /// The reason says all.
    Other,
}

/// A changed test or a command that has failed for want of something that is not the change's to give.
pub fn hindered(commands: &[CommandRun], rows: &[Row]) -> Option<(String, Obstacle)> {
    let mut reasons = rows.iter().filter_map(|row| row.reason.as_ref());
    if let Some(reason) = reasons.find(|reason| {
        matches!(
            reason,
            Reason::Denied(_) | Reason::DiskFull | Reason::SkippedBuild | Reason::TooManyCalls(..)
        )
    }) {
        let obstacle = obstacle_of(reason);
        return Some((format!("a changed test gave no result: {reason}"), obstacle));
    }
    let run = commands
        .iter()
        .find(|run| run.explanation == Some(Explanation::Denied))?;
    let why = run.no_result.clone().or_else(|| told(&run.denials))?;
    Some((
        format!("`{}` gave no result: {why}", run.command),
        if run.denied_by_sandbox {
            Obstacle::Sandbox
        } else {
            Obstacle::Other
        },
    ))
}

/// Why a changed test could not be run.
pub fn of_unrun_test(rows: &[Row]) -> Option<Obstacle> {
    let unverified = rows
        .iter()
        .filter(|row| row.row.status == CriterionStatus::Unverified);
    let mut reasons = unverified
        .filter_map(|row| row.reason.as_ref())
        .filter(|reason| **reason != Reason::FailsOnBase);
    reasons.find_map(obstacle_for_tests)
}

/// `None` where it is the change's doing that a test has no result, as when it skips one.
pub fn obstacle_for_tests(reason: &Reason) -> Option<Obstacle> {
    let is_the_changes = matches!(
        reason,
        Reason::Skipped | Reason::NotReported | Reason::Flaky | Reason::NoTestRan { skipped: 1.. }
    );
    (!is_the_changes).then(|| obstacle_of(reason))
}

pub fn obstacle_of(reason: &Reason) -> Obstacle {
    match reason {
        Reason::OnBase(reason) => obstacle_of(reason),
        Reason::Denied(_) => Obstacle::Sandbox,
        Reason::OutOfTime | Reason::Unsettled => Obstacle::Budget,
        Reason::NotStarted(_) | Reason::NotInstalled(_) | Reason::Unready(_) => Obstacle::Install,
        Reason::SetUpFailed | Reason::SetUpFailedOnBase(_) => Obstacle::SetUp,
        Reason::StopsOnBothSides | Reason::FailsOnBase | Reason::Unreported => Obstacle::Install,
        Reason::SkippedBuild => Obstacle::Check,
        Reason::NoRunner(_) | Reason::RejectedOption(_) => Obstacle::Runner,
        Reason::FoundNothing(_) | Reason::NoTestRan { .. } => Obstacle::Runner,
        _ => Obstacle::Other,
    }
}
