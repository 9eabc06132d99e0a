//! The parts of a verdict's reason.

use super::files::FileFinding;
use super::obstacle::{Obstacle, obstacle_for_tests, obstacle_of};
use super::subjects::Judging;
use super::test_rows::Row;
use crate::judge::audit::Edit;
use crate::judge::contents::Contents;
use crate::judge::evidence::{
    CommandRun, CriterionStatus, FileEvidence, Mutants, TestRow, WithoutChange,
};
use crate::judge::languages::TestId;
use crate::sys::config::BaselineMode;
use crate::sys::process::redact;
use crate::sys::text::{list, shorten};

const NAMES_CHARS: usize = 160;

pub fn no_code(contents: &Contents) -> String {
    let paths = Vec::from_iter(contents.files.iter().map(|file| &file.path));
    format!(
        "only tests, docs, comments, layout or the settings of tools differ ({})",
        shorten(&list(&paths), NAMES_CHARS)
    )
}

pub fn covered(mutants: &Mutants) -> String {
    let faults = match mutants.caught {
        1 => "the one deliberate fault".into(),
        caught => format!("all {caught} deliberate faults"),
    };
    format!("no test shows this change, but the tests run it and catch {faults} in it")
}

/// For a verdict that is good in spite of them.
pub fn never_run(files: &[FileFinding]) -> Option<String> {
    let stretches = files.iter().flat_map(|file| &file.row.never_run);
    match stretches.map(|[first, last]| last - first + 1).sum() {
        0 => None,
        1 => Some("; 1 changed line is never run".into()),
        lines => Some(format!("; {lines} changed lines are never run")),
    }
}

pub fn missed(
    Mutants {
        caught, survived, ..
    }: &Mutants,
) -> Option<String> {
    (*survived > 0).then(|| {
        format!(
            "the tests miss {survived} of {} deliberate faults",
            survived + caught
        )
    })
}

pub fn changed_behaviour(old_tests: usize) -> Option<String> {
    let tests = if old_tests == 1 { "test" } else { "tests" };
    (old_tests > 0).then(|| {
        format!(
            "{old_tests} old {tests} {} on the new code",
            fail(old_tests)
        )
    })
}

pub fn unreached(files: &[FileFinding]) -> Option<String> {
    let open = Vec::from_iter(files.iter().filter(|file| file.is_open));
    let all = files
        .iter()
        .filter(|file| file.row.evidence.is_some())
        .count();
    Some(match open[..] {
        [] => return None,
        [file] if let [name] = &file.unrun_functions[..] => {
            format!("no test runs `{name}` in {}", file.row.path)
        }
        [file] if file.row.evidence == Some(FileEvidence::None) => {
            format!("no test reaches {}", file.row.path)
        }
        _ if open
            .iter()
            .all(|file| file.row.evidence == Some(FileEvidence::None)) =>
        {
            format!("no test reaches {} of its {all} files", open.len())
        }
        _ => format!(
            "no test reaches some or all of {} of its {all} files",
            open.len()
        ),
    })
}

pub fn named<'t>(tests: impl Iterator<Item = &'t TestId>) -> String {
    let names = Vec::from_iter(tests.map(|test| redact(&test.name())));
    if names.is_empty() {
        String::new()
    } else {
        format!(": {}", shorten(&list(&names), NAMES_CHARS))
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

pub fn failed_commands(failed: &[&CommandRun]) -> Option<String> {
    let named: Vec<_> = failed
        .iter()
        .map(|run| format!("`{}`", run.command))
        .collect();
    (!named.is_empty()).then(|| format!("{} {}", list(&named), fail(named.len())))
}

pub fn failed_tests(tests: &[&TestRow]) -> Option<String> {
    let failed = tests
        .iter()
        .filter(|test| test.status == CriterionStatus::Fail)
        .count();
    (failed > 0).then(|| format!("{} {}", share(failed, tests), fail(failed)))
}

pub fn proved(tests: &[&TestRow]) -> String {
    let count = |found| {
        tests
            .iter()
            .filter(|test| test.shows_change() && test.without_change == Some(found))
            .count()
    };
    let said = match (count(WithoutChange::Fails), count(WithoutChange::Errors)) {
        (0, errors) => format!("{} cannot run without this change", share(errors, tests)),
        (fails, 0) => format!(
            "{} {} without this change",
            share(fails, tests),
            fail(fails)
        ),
        (fails, errors) => {
            format!(
                "{} {} without this change, and {errors} cannot run",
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

pub fn unproved(judging: &Judging, rows: &[Row]) -> (String, Option<Obstacle>) {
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
        _ if tests.is_empty() && judging.contents.changes_only_dependencies() => {
            ("only dependencies changed".into(), None)
        }
        _ if tests.is_empty() && !judging.contents.audit.old_test_files.is_empty() => {
            ("the code changed, and tests were only removed".into(), None)
        }
        _ if tests.is_empty() => ("the code changed, and no test did".into(), None),
        _ if let Some(test) = tests
            .iter()
            .find(|test| test.misses_change && !test.asserts_nothing) =>
        {
            let why = test.note.as_deref().unwrap_or_default();
            (
                format!(
                    "{} only lacks a name without this change, and {why}",
                    test.title()
                ),
                None,
            )
        }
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
            let obstacle = reason.as_ref().and_then(obstacle_for_tests);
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
