//! A row for each test that the change adds, edits or breaks, from the proofs that ran it.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::{CriterionStatus, TestRow, WithoutChange};
use super::proof::{Runnable, TestRef};
use super::test_names::{may_be_of, sort};
use super::trial::{OnBase, OrWhyNot, Reported, Trial};
use super::verdict::Verdict;
use crate::judge::audit::{Edit, ListedTest, TestsOfFile};
use crate::judge::languages::Outcome;
use crate::sys::process::redact;
use crate::sys::text::shorten;

const NOTE_CHARS: usize = 300;

/// The first of `trials` each have their run in `on_base`. What a reader needs most comes first.
pub fn rows(files: &[TestsOfFile], trials: &[&Trial], on_base: &[OnBase]) -> Vec<TestRow> {
    let mut rows = Vec::new();
    for (at, trial) in trials.iter().enumerate() {
        let named = trial.runnable.test_file();
        let files = files.iter().filter(|file| named.as_ref().is_none_or(|named| *named == file.path));
        rows.extend(files.flat_map(|file| of_file(file, trial, on_base.get(at))));
    }
    in_order(rows)
}

/// Of two rows for one test, the more telling one stays.
pub fn in_order(mut rows: Vec<TestRow>) -> Vec<TestRow> {
    let rank = |row: &TestRow| match (row.status, row.without_change) {
        (CriterionStatus::Fail, _) => 0,
        (CriterionStatus::Pass, Some(WithoutChange::Fails)) => 1,
        (CriterionStatus::Pass, Some(WithoutChange::Errors)) => 2,
        (CriterionStatus::Pass, Some(WithoutChange::Passes)) => 3,
        (CriterionStatus::Pass, None) => 4,
        (CriterionStatus::Unverified, _) => 5,
    };
    rows.sort_by_cached_key(|row| (rank(row), row.change, row.path.clone(), row.line));
    let mut seen = BTreeSet::new();
    rows.retain(|row| seen.insert((row.title(), row.line)));
    rows
}

/// For a file whose tests gave no results of their own.
pub fn all_alike(file: &TestsOfFile, verdict: &Verdict) -> Vec<TestRow> {
    let rows = changed(file).map(|test| row(file, Some(test), verdict.status(), Some(&verdict.reason)));
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() { vec![row(file, None, verdict.status(), Some(&verdict.reason))] } else { rows }
}

fn changed(file: &TestsOfFile) -> impl Iterator<Item = &ListedTest> {
    file.tests.iter().filter(|test| test.edit != Edit::Unchanged)
}

fn of_file(file: &TestsOfFile, trial: &Trial, on_base: Option<&OnBase>) -> Vec<TestRow> {
    let is_whole = matches!(trial.runnable, Runnable::Test(TestRef { name: None, .. }) | Runnable::Among(..));
    let is_its = |one: &&Reported| trial.runnable.test_file().is_some() || may_be_of(&one.result, &file.path);
    let here = sort(file, trial.reported.iter().filter(is_its));
    let there = sort(file, on_base.iter().flat_map(|base| &base.reported).filter(is_its));
    let whole = || {
        compared(
            row(file, None, trial.verdict.status(), Some(&trial.verdict.reason)),
            on_base.map(|base| base.whole.clone()),
        )
    };
    if here.others.is_empty() && here.by_test.iter().all(Vec::is_empty) {
        return match is_whole {
            true if trial.verdict.passed() => vec![whole()],
            true => all_alike(file, &trial.verdict),
            false => Vec::new(),
        };
    }
    let judged = |test, here: &[&Reported], there: &[&Reported]| {
        let (status, note) = status(here);
        compared(row(file, test, status, note), on_base.map(|base| without_change(base, there)))
    };
    let tests = file.tests.iter().zip(here.by_test.iter().zip(&there.by_test));
    let tests = tests.filter(|(test, (here, _))| !here.is_empty() || (is_whole && test.edit != Edit::Unchanged));
    let mut rows: Vec<_> = tests.map(|(test, (here, there))| judged(Some(test), here, there)).collect();
    let mut others = BTreeMap::<_, [Vec<_>; 2]>::new();
    for (side, all) in [&here.others, &there.others].into_iter().enumerate().filter(|_| is_whole) {
        all.iter().for_each(|one| others.entry(one.result.id()).or_default()[side].push(*one));
    }
    for ((_, name), [here, there]) in others.into_iter().filter(|(_, [here, _])| !here.is_empty()) {
        let name = Some(shorten(&redact(&name), NOTE_CHARS));
        rows.push(TestRow {
            name,
            line: 1,
            change: Edit::Unchanged,
            asserts_nothing: false,
            ..judged(None, &here, &there)
        });
    }
    rows.retain(|row| {
        row.change != Edit::Unchanged
            || row.status == CriterionStatus::Fail
            || row.without_change == Some(WithoutChange::Fails)
    });
    let has_unexplained_failure = trial.verdict.status() == CriterionStatus::Fail
        && !trial.reported.iter().any(|one| one.result.outcome == Outcome::Failed);
    if is_whole && (has_unexplained_failure || rows.is_empty()) {
        rows.push(whole());
    }
    rows
}

fn status<'r>(results: &[&'r Reported]) -> (CriterionStatus, Option<&'r str>) {
    let any = |outcome| results.iter().any(|one| one.result.outcome == outcome);
    match results.iter().find_map(|one| one.excuse.as_deref()) {
        _ if results.iter().any(|one| one.has_failed()) => (CriterionStatus::Fail, None),
        Some(excuse) => (CriterionStatus::Unverified, Some(excuse)),
        None if any(Outcome::Passed) => (CriterionStatus::Pass, None),
        None if any(Outcome::Skipped) => (CriterionStatus::Unverified, Some("it was skipped")),
        None => (CriterionStatus::Unverified, Some("its runner did not report it")),
    }
}

fn without_change(base: &OnBase, results: &[&Reported]) -> OrWhyNot<WithoutChange> {
    match (base.whole.clone()?, status(results)) {
        (_, (CriterionStatus::Fail, _)) => Ok(WithoutChange::Fails),
        (_, (CriterionStatus::Pass, _)) => Ok(WithoutChange::Passes),
        (WithoutChange::Errors, _) if results.is_empty() => Ok(WithoutChange::Errors),
        (_, (_, why)) => Err(format!("on the base, {}", why.unwrap_or_default())),
    }
}

fn compared(row: TestRow, finding: Option<OrWhyNot<WithoutChange>>) -> TestRow {
    match finding.filter(|_| row.status == CriterionStatus::Pass) {
        Some(Ok(found)) => TestRow { without_change: Some(found), ..row },
        Some(Err(why)) => TestRow { note: Some(shorten(&redact(&why), NOTE_CHARS)), ..row },
        None => row,
    }
}

fn row(file: &TestsOfFile, test: Option<&ListedTest>, status: CriterionStatus, note: Option<&str>) -> TestRow {
    let name = |test: &ListedTest| match file.tests.iter().filter(|other| other.name == test.name).count() {
        1 => test.name.clone(),
        _ => [&test.groups[..], std::slice::from_ref(&test.name)].concat().join(" > "),
    };
    let first = test.or_else(|| changed(file).next());
    TestRow {
        path: file.path.clone(),
        name: test.map(|test| redact(&name(test))),
        line: first.map_or(1, |test| test.line),
        status,
        without_change: None,
        change: first.map_or(if file.is_new { Edit::New } else { Edit::Edited }, |test| test.edit),
        asserts_nothing: test.map_or_else(
            || first.is_some() && changed(file).all(|test| test.asserts_nothing),
            |test| test.asserts_nothing,
        ),
        note: note.map(|note| shorten(&redact(note), NOTE_CHARS)),
    }
}
