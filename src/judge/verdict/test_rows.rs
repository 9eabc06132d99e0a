//! A row for each test that the change adds, edits or breaks.

use std::collections::{BTreeMap, BTreeSet};

use super::checks::own_failures;
use super::matching::sort;
use super::record::Without;
use super::subjects::{Judging, Tried};
use crate::judge::audit::{Edit, ListedTest, TestsOfFile};
use crate::judge::evidence::{CriterionStatus, TestRow, WithoutChange};
use crate::judge::languages::{Outcome, TestId, TestResult};
use crate::judge::scenario::{Expectation, ProofResult, Reason, Runs};
use crate::sys::process::redact;
use crate::sys::text::shorten;

const NOTE_CHARS: usize = 300;

/// A row, with the reason for its note.
pub struct Row {
    pub row: TestRow,
    pub reason: Option<Reason>,
}

/// What a reader needs most comes first.
pub fn rows(judging: &Judging) -> Vec<Row> {
    let mut rows = Vec::new();
    for subject in judging.record.answers.keys() {
        let Some(test) = subject.test() else { continue };
        let Some((file, tried)) = judging
            .contents
            .tests_of(&test.path)
            .zip(judging.tried(subject))
        else {
            continue;
        };
        let file = File::new(file);
        match tried {
            Ok(tried) => rows.extend(file.rows(judging, &tried, test.name.is_none())),
            Err(reason) if test.name.is_none() => rows.extend(file.all_alike(&reason.into())),
            Err(_) => {}
        }
    }
    let listed = BTreeSet::from_iter(rows.iter().map(|Row { row, .. }| row.path.clone()));
    let mended = judging
        .record
        .mended
        .iter()
        .filter(|test| !test.lacks_name && !test.files().any(|file| listed.contains(file)));
    rows.extend(mended.map(of_mended));
    for Row { row, .. } in &mut rows {
        doubt_errors(judging, row);
    }
    // Of two rows for one test, the more telling one stays.
    rows.sort_by_cached_key(|Row { row, .. }| (rank(row), row.change, row.path.clone(), row.line));
    let mut seen = BTreeSet::new();
    rows.retain(|Row { row, .. }| seen.insert((row.title(), row.line)));
    rows
}

pub fn test_rows(judging: &Judging) -> Vec<TestRow> {
    rows(judging).into_iter().map(|row| row.row).collect()
}

fn of_mended(test: &TestResult) -> Row {
    let row = TestRow {
        path: test
            .files()
            .next()
            .or(test.id.suite.as_ref())
            .cloned()
            .unwrap_or_default(),
        name: Some(note(&test.id.name())),
        line: 1,
        status: CriterionStatus::Pass,
        without_change: Some(WithoutChange::Fails),
        change: Edit::Unchanged,
        asserts_nothing: false,
        misses_change: false,
        note: None,
    };
    Row { row, reason: None }
}

/// To lack a new name is little, so such a test must get to the new code too.
fn doubt_errors(judging: &Judging, row: &mut TestRow) {
    let mutants = judging.record.mutants.as_ref();
    let why = match () {
        () if row.without_change != Some(WithoutChange::Errors) => return,
        () if !judging.reach.may_be_by(&row.path, row.name.as_deref()) => "it runs no changed code",
        () if mutants
            .is_some_and(|mutants| mutants.all.are_all_missed() || mutants.only_others_catch) =>
        {
            "it catches no fault in the changed code"
        }
        () => return,
    };
    row.misses_change = true;
    row.note = Some(why.into());
}

fn rank(row: &TestRow) -> u8 {
    match (row.status, row.without_change) {
        (CriterionStatus::Fail, _) => 0,
        (CriterionStatus::Pass, Some(WithoutChange::Fails)) => 1,
        (CriterionStatus::Pass, Some(WithoutChange::Errors)) => 2,
        (CriterionStatus::Pass, Some(WithoutChange::Passes)) => 3,
        (CriterionStatus::Pass, None) => 4,
        (CriterionStatus::Unverified, _) => 5,
    }
}

struct File<'a> {
    listed: &'a TestsOfFile,
    /// The names that several of its tests have.
    repeated: BTreeSet<&'a str>,
}

/// The failures of a file's tests on one side, sorted by what they mean.
struct Failures<'a> {
    /// They did not pass when run again.
    steady: BTreeSet<&'a TestId>,
    /// Of those, the ones that count.
    counted: BTreeSet<&'a TestId>,
    /// Why the other steady ones do not.
    otherwise: Reason,
}

impl Failures<'_> {
    /// Whether the test passes, or why that is not known.
    fn passes(&self, results: &[&TestResult]) -> Result<bool, Reason> {
        let has = |outcome| results.iter().any(|result| result.outcome == outcome);
        let is_among =
            |ids: &BTreeSet<&TestId>| results.iter().any(|result| ids.contains(&result.id));
        match () {
            () if is_among(&self.counted) => Ok(false),
            () if is_among(&self.steady) => Err(self.otherwise.clone()),
            () if has(Outcome::Failed) => Err(Reason::Flaky),
            () if has(Outcome::Passed) => Ok(true),
            () if has(Outcome::Skipped) => Err(Reason::Skipped),
            () => Err(Reason::NotReported),
        }
    }
}

impl<'a> File<'a> {
    fn new(listed: &'a TestsOfFile) -> Self {
        let mut seen = BTreeSet::new();
        let repeated = listed
            .tests
            .iter()
            .map(|test| test.name.as_str())
            .filter(|name| !seen.insert(*name))
            .collect();
        Self { listed, repeated }
    }

    fn changed(&self) -> impl Iterator<Item = &'a ListedTest> {
        self.listed
            .tests
            .iter()
            .filter(|test| test.edit != Edit::Unchanged)
    }

    /// For a file whose tests gave no results of their own.
    fn all_alike(&self, result: &ProofResult) -> Vec<Row> {
        let rows = Vec::from_iter(self.changed().map(|test| self.whole(Some(test), result)));
        if rows.is_empty() {
            vec![self.whole(None, result)]
        } else {
            rows
        }
    }

    fn rows(&self, judging: &Judging, tried: &Tried, is_whole: bool) -> Vec<Row> {
        let result = judging.own_file(tried);
        let without = judging.without_change(tried.answer, &Expectation::default());
        let here = sort(self.listed, tried.runs.first.tests());
        if here.others.is_empty() && here.by_test.iter().all(Vec::is_empty) {
            return match is_whole {
                true if result.passed() => vec![self.whole(None, &result).compared(without)],
                true => self.all_alike(&result),
                false => Vec::new(),
            };
        }
        let old_runs = if let Some(Without::Ran { runs, .. }) = &tried.answer.without {
            Some(&**runs)
        } else {
            None
        };
        let there = sort(
            self.listed,
            old_runs.iter().flat_map(|runs| runs.first.tests()),
        );
        let failures = failures(judging, tried, &result);
        let steady = old_runs.map(Runs::failed_tests).unwrap_or_default();
        let old_failures = Failures {
            counted: steady.clone(),
            steady,
            otherwise: Reason::FlakyOnBase,
        };
        let judged = |test, here: &[&TestResult], there: &[&TestResult]| {
            let finding = without
                .clone()
                .map(|whole| without_change(whole?, old_failures.passes(there), there));
            self.row(test, failures.passes(here)).compared(finding)
        };
        let mut rows = Vec::new();
        for (test, (here, there)) in self
            .listed
            .tests
            .iter()
            .zip(here.by_test.iter().zip(&there.by_test))
        {
            if !here.is_empty() || (is_whole && test.edit != Edit::Unchanged) {
                rows.push(judged(Some(test), here, there));
            }
        }
        let old_others =
            BTreeMap::from_iter(there.others.iter().map(|result| (&result.id, *result)));
        for result in here.others {
            let mut other = judged(
                None,
                &[result],
                old_others.get(&result.id).copied().as_slice(),
            );
            other.row.name = Some(shorten(&redact(&result.id.name()), NOTE_CHARS));
            other.row.line = 1;
            other.row.asserts_nothing = false;
            let is_new = self.listed.is_new && self.listed.tests.is_empty();
            other.row.change = if is_new { Edit::New } else { Edit::Unchanged };
            rows.push(other);
        }
        let has_failed_row = rows
            .iter()
            .any(|Row { row, .. }| row.status == CriterionStatus::Fail);
        rows.retain(|Row { row, .. }| {
            row.change != Edit::Unchanged
                || row.status == CriterionStatus::Fail
                || row.without_change == Some(WithoutChange::Fails)
        });
        if is_whole
            && ((result.failed() && !has_failed_row)
                || (rows.is_empty() && self.listed.may_have_more))
        {
            rows.push(self.whole(None, &result).compared(without));
        }
        rows
    }

    fn whole(&self, test: Option<&ListedTest>, result: &ProofResult) -> Row {
        let mut whole = self.row(
            test,
            if let ProofResult::None(reason, _) = result {
                Err(reason.clone())
            } else {
                Ok(result.passed())
            },
        );
        whole.row.note = Some(note(result));
        whole
    }

    fn row(&self, test: Option<&ListedTest>, passes: Result<bool, Reason>) -> Row {
        let first = test.or_else(|| self.changed().next());
        let row = TestRow {
            path: self.listed.path.clone(),
            name: test.map(|test| redact(&self.name(test))),
            line: first.map_or(1, |test| test.line),
            status: match passes {
                Ok(true) => CriterionStatus::Pass,
                Ok(false) => CriterionStatus::Fail,
                Err(_) => CriterionStatus::Unverified,
            },
            without_change: None,
            change: first.map_or(
                if self.listed.is_new {
                    Edit::New
                } else {
                    Edit::Edited
                },
                |test| test.edit,
            ),
            asserts_nothing: match test {
                Some(test) => test.asserts_nothing,
                None => first.is_some() && self.changed().all(|test| test.asserts_nothing),
            },
            misses_change: false,
            note: passes.as_ref().err().map(note),
        };
        Row {
            row,
            reason: passes.err(),
        }
    }

    fn name(&self, test: &ListedTest) -> String {
        let groups = test
            .groups
            .iter()
            .filter(|_| self.repeated.contains(test.name.as_str()));
        Vec::from_iter(groups.chain([&test.name]).map(String::as_str)).join(" > ")
    }
}

/// `result` is that of the whole file.
fn failures<'r>(judging: &Judging, tried: &'r Tried, result: &ProofResult) -> Failures<'r> {
    let steady = tried.runs.failed_tests();
    match result {
        ProofResult::None(reason, _) => Failures {
            steady,
            counted: BTreeSet::new(),
            otherwise: reason.clone(),
        },
        _ => {
            let counted = own_failures(judging.contents, &tried.runs, tried.on_base.as_ref());
            Failures {
                steady,
                counted,
                otherwise: Reason::FailsOnBase,
            }
        }
    }
}

/// For one test, given what became of its whole file on the old code.
fn without_change(
    whole: WithoutChange,
    passes: Result<bool, Reason>,
    results: &[&TestResult],
) -> Result<WithoutChange, Reason> {
    let mut failures = results
        .iter()
        .filter(|result| result.outcome == Outcome::Failed);
    match passes {
        Ok(true) => Ok(WithoutChange::Passes),
        Ok(false) if failures.all(|result| result.lacks_name) => Ok(WithoutChange::Errors),
        Ok(false) => Ok(WithoutChange::Fails),
        Err(Reason::NotReported) if whole == WithoutChange::Errors => Ok(WithoutChange::Errors),
        Err(reason) => Err(reason.on_base()),
    }
}

fn note(about: &impl ToString) -> String {
    shorten(&redact(&about.to_string()), NOTE_CHARS)
}

impl Row {
    fn compared(mut self, finding: Option<Result<WithoutChange, Reason>>) -> Self {
        match finding.filter(|_| self.row.status == CriterionStatus::Pass) {
            Some(Ok(found)) => self.row.without_change = Some(found),
            Some(Err(reason)) => {
                self.row.note = Some(note(&reason));
                self.reason = Some(reason);
            }
            None => {}
        }
        self
    }
}
