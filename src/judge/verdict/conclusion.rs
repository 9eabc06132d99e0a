//! The one word for a change, and the sentence that goes with it.

use super::checks::CheckResult;
use super::subjects::Judging;
use super::test_rows::Row;
use crate::judge::audit::Edit;
use crate::judge::evidence::{
    CommandRun, CriterionStatus, Explanation, Purpose, TestRow, WithoutChange,
};
use crate::judge::languages::TestId;
use crate::judge::scenario::Reason;
use crate::sys::config::BaselineMode;
use crate::sys::process::redact;
use crate::sys::sandbox::told;
use crate::sys::text::{list, shorten};

const NAMES_CHARS: usize = 160;

spelled!(Conclusion { Fail = "FAIL", NoCodeChange = "NO_CODE_CHANGE", Proved = "PROVED", Unproved = "UNPROVED" });

/// What keeps caf from a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Sandbox,
    /// The project lacks something that `install` or `setup` should give it.
    Install,
    /// caf does not know how to run a test file.
    Runner,
    /// A check runs no test.
    Check,
    /// The reason says all.
    Other,
}

pub fn conclude(
    judging: &Judging,
    commands: &[CommandRun],
    rows: &[Row],
) -> (Conclusion, String, Option<Obstacle>) {
    let tests = Vec::from_iter(rows.iter().map(|row| &row.row));
    let failed = commands
        .iter()
        .filter(|run| run.failed && run.purpose != Purpose::Proof);
    let own = Vec::from_iter(failed.clone().filter(|run| run.is_own_failure()));
    let of_base = Vec::from_iter(failed.filter(|run| {
        run.explanation == Some(Explanation::FailsOnBase) && run.no_result.is_none()
    }));
    let failures = Vec::from_iter(
        failed_tests(&tests)
            .into_iter()
            .chain(failed_commands(&own)),
    );
    let hindered = hindered(commands, rows);
    let open = commands
        .iter()
        .find_map(|run| Some((run, run.no_result.as_ref()?)));
    let no_checks = if judging.record.has_checks {
        ""
    } else {
        "; with no `checks`, no other test ran"
    };
    let is_shown = tests.iter().any(|test| test.shows_change());

    let (conclusion, mut reason, mut obstacle) = if !failures.is_empty() {
        let named = if failed_tests(&tests).is_some() {
            String::new()
        } else {
            broken_tests(judging)
        };
        (Conclusion::Fail, failures.join(", and ") + &named, None)
    } else if let Some((reason, obstacle)) = &hindered {
        (Conclusion::Unproved, reason.clone(), Some(*obstacle))
    } else if judging.contents.first_code_path().is_none() {
        let paths = shorten(
            &list(&Vec::from_iter(
                judging.contents.files.iter().map(|file| &file.path),
            )),
            NAMES_CHARS,
        );
        let reason = format!(
            "only tests, docs, comments or the settings of tools differ ({paths}){no_checks}"
        );
        (Conclusion::NoCodeChange, reason, None)
    } else if of_base.iter().any(|run| run.purpose == Purpose::Setup) {
        (
            Conclusion::Unproved,
            "caf could not set the project up, so no test ran".into(),
            Some(Obstacle::Install),
        )
    } else if is_shown {
        let conclusion = if open.is_some() {
            Conclusion::Unproved
        } else {
            Conclusion::Proved
        };
        (conclusion, proved(&tests) + no_checks, None)
    } else {
        let (reason, obstacle) = unproved(judging, rows);
        (
            Conclusion::Unproved,
            reason + if obstacle.is_some() { "" } else { no_checks },
            obstacle,
        )
    };

    if let Some((run, why)) = open.filter(|_| hindered.is_none()) {
        let link = if is_shown && conclusion == Conclusion::Unproved {
            ", but"
        } else {
            ";"
        };
        reason += &format!("{link} `{}` gave no result: {why}", run.command);
        // It would hide a change's missing test from the stop hook.
        if is_shown || obstacle.is_some() {
            obstacle = Some(if run.failed {
                Obstacle::Install
            } else {
                Obstacle::Check
            });
        }
    }
    reason.extend(failed_commands(&of_base).map(|failed| format!("; {failed} on the base too")));
    let mut on_both = commands
        .iter()
        .filter(|run| run.explanation == Some(Explanation::FailsOnBase) && hindered.is_none());
    if let Some(why) = on_both.find_map(|run| told(&run.denials)) {
        reason += &format!(" ({why})");
        obstacle = Some(Obstacle::Sandbox)
            .filter(|_| obstacle.is_some() || conclusion != Conclusion::Unproved);
    }
    (conclusion, reason, obstacle)
}

/// A changed test or a command that has failed for want of something that is not the change's to give.
fn hindered(commands: &[CommandRun], rows: &[Row]) -> Option<(String, Obstacle)> {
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

fn broken_tests(judging: &Judging) -> String {
    let broken = judging.checks.iter().flat_map(|(_, check)| {
        if let CheckResult::Fails(tests) = check {
            &tests[..]
        } else {
            &[]
        }
    });
    let names = Vec::from_iter(broken.map(TestId::name).filter(|name| !name.is_empty()));
    if names.is_empty() {
        String::new()
    } else {
        format!(": {}", shorten(&redact(&list(&names)), NAMES_CHARS))
    }
}

fn fail(count: usize) -> &'static str {
    if count == 1 { "fails" } else { "fail" }
}

/// `2 of 3 changed tests`. A test that the change has only affected is among them.
fn share(count: usize, tests: &[&TestRow]) -> String {
    let kind = if tests.iter().all(|test| test.name.is_none()) {
        "test file"
    } else {
        "test"
    };
    let how = if tests.iter().any(|test| test.change == Edit::Unchanged) {
        "changed or affected"
    } else {
        "changed"
    };
    format!(
        "{count} of {} {how} {kind}{}",
        tests.len(),
        if tests.len() == 1 { "" } else { "s" }
    )
}

fn failed_commands(failed: &[&CommandRun]) -> Option<String> {
    let named: Vec<_> = failed
        .iter()
        .map(|run| format!("`{}`", run.command))
        .collect();
    (!named.is_empty()).then(|| format!("{} {}", list(&named), fail(named.len())))
}

fn failed_tests(tests: &[&TestRow]) -> Option<String> {
    let failed = tests
        .iter()
        .filter(|test| test.status == CriterionStatus::Fail)
        .count();
    (failed > 0).then(|| format!("{} {}", share(failed, tests), fail(failed)))
}

fn proved(tests: &[&TestRow]) -> String {
    let count = |found| {
        tests
            .iter()
            .filter(|test| test.shows_change() && test.without_change == Some(found))
            .count()
    };
    let said = match (count(WithoutChange::Fails), count(WithoutChange::Errors)) {
        (0, errors) => format!(
            "{} cannot be built or loaded without this change",
            share(errors, tests)
        ),
        (fails, 0) => format!(
            "{} {} without this change",
            share(fails, tests),
            fail(fails)
        ),
        (fails, errors) => {
            format!(
                "{} {} without this change, and {errors} cannot be loaded",
                share(fails, tests),
                fail(fails)
            )
        }
    };
    match tests
        .iter()
        .filter(|test| test.status == CriterionStatus::Unverified)
        .count()
    {
        0 => said,
        open => format!("{said}; {open} gave no result"),
    }
}

fn unproved(judging: &Judging, rows: &[Row]) -> (String, Option<Obstacle>) {
    let tests = Vec::from_iter(rows.iter().map(|row| &row.row));
    let passing = tests
        .iter()
        .filter(|test| test.without_change == Some(WithoutChange::Passes))
        .count();
    let is_hollow = |test: &&TestRow| {
        test.asserts_nothing
            && test
                .without_change
                .is_some_and(|found| found != WithoutChange::Passes)
    };
    let open = rows.iter().find(|row| row.row.without_change.is_none());
    match open {
        _ if tests.is_empty() => ("the code changed, and no test did".into(), None),
        _ if tests.iter().any(is_hollow) => (
            "the only tests that do not pass without this change assert nothing".into(),
            None,
        ),
        Some(Row { row, reason }) if passing == 0 && row.status == CriterionStatus::Pass => {
            let is_off = judging.record.baseline == BaselineMode::Off;
            let why = if is_off {
                "`baseline` is `off`"
            } else {
                row.note.as_deref().unwrap_or_default()
            };
            let obstacle = reason.as_ref().map_or(Obstacle::Other, obstacle_of);
            (
                format!("caf could not run the changed tests without this change: {why}"),
                Some(obstacle),
            )
        }
        Some(Row { row, reason }) if passing == 0 => {
            let why = row.note.as_deref().unwrap_or_default();
            // Skipping a test, or writing a flaky one, is the change's doing.
            let is_the_changes = matches!(
                reason,
                Some(
                    Reason::Skipped
                        | Reason::NotReported
                        | Reason::Flaky
                        | Reason::NoTestRan { skipped: 1.. }
                )
            );
            let obstacle = reason.as_ref().filter(|_| !is_the_changes).map(obstacle_of);
            (format!("no changed test gave a result: {why}"), obstacle)
        }
        _ => {
            let rest = open
                .map(|_| format!("; {} gave no result", tests.len() - passing))
                .unwrap_or_default();
            let verb = if passing == 1 { "passes" } else { "pass" };
            (
                format!(
                    "{} {verb} without this change too{rest}",
                    share(passing, &tests)
                ),
                None,
            )
        }
    }
}

fn obstacle_of(reason: &Reason) -> Obstacle {
    match reason {
        Reason::OnBase(reason) => obstacle_of(reason),
        Reason::Denied(_) => Obstacle::Sandbox,
        Reason::NotStarted(_) | Reason::NotInstalled(_) | Reason::Unready(_) => Obstacle::Install,
        Reason::SetUpFailed
        | Reason::SetUpFailedOnBase(_)
        | Reason::StopsOnBothSides
        | Reason::FailsOnBase => Obstacle::Install,
        Reason::SkippedBuild => Obstacle::Check,
        Reason::NoRunner(_) | Reason::RejectedOption(_) | Reason::Unreported => Obstacle::Runner,
        Reason::FoundNothing(_) | Reason::NoTestRan { .. } => Obstacle::Runner,
        _ => Obstacle::Other,
    }
}
