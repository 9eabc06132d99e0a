//! What the base's version of each edited or deleted test does on the new code, and which warnings that settles.

use std::collections::BTreeSet;

use super::matching::sort;
use super::subjects::Judging;
use crate::judge::audit::{Finding, Weight};
use crate::judge::evidence::{CriterionStatus, OldTest, OnNewCode, TestRow, WithoutChange};
use crate::judge::languages::{Outcome, TestResult};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::redact;
use crate::sys::text::shorten;

const MESSAGE_CHARS: usize = 200;

/// Those that gave a result. The failed ones come first.
pub fn rows(judging: &Judging) -> Vec<OldTest> {
    let mut rows = Vec::new();
    for file in &judging.contents.audit.old_test_files {
        let results = || {
            judging
                .record
                .old_on_new_code
                .iter()
                .flat_map(|run| run.tests())
        };
        let is_unloadable = results().any(|result| {
            result.outcome == Outcome::Unloadable
                && (result.is_in(&file.path) || result.files().next().is_none())
        });
        let tests = file.tests.iter().zip(sort(file, results()).by_test);
        for (test, results) in tests.filter(|(test, _)| test.is_own()) {
            let failure = results
                .iter()
                .find(|result| result.outcome == Outcome::Failed);
            let on_new_code = match failure {
                Some(TestResult {
                    lacks_name: true, ..
                }) => OnNewCode::Errors,
                Some(_) => OnNewCode::Fails,
                None if results
                    .iter()
                    .any(|result| result.outcome == Outcome::Passed) =>
                {
                    OnNewCode::Passes
                }
                None if results.is_empty() && is_unloadable => OnNewCode::Errors,
                None => continue,
            };
            let message = failure.and_then(|result| result.message.as_ref());
            rows.push(OldTest {
                path: file.path.clone(),
                name: redact(&test.name),
                line: test.line,
                on_new_code,
                message: message.map(|text| shorten(&redact(text), MESSAGE_CHARS)),
            });
        }
    }
    rows.sort_by_key(|row| row.on_new_code != OnNewCode::Fails);
    rows
}

/// The audit's warnings, less what the runs have shown to be harmless, and with what only they can show.
pub fn warnings(judging: &Judging, tests: &[TestRow], old_tests: &[OldTest]) -> Vec<Warning> {
    let catches_all = judging
        .record
        .mutants
        .as_ref()
        .is_some_and(|mutants| mutants.all.are_all_caught());
    let is_as_good = |path: &str| {
        let mut old = old_tests.iter().filter(|test| test.path == path).peekable();
        let mut new = tests.iter().filter(|test| test.path == path);
        old.peek().is_some()
            && old.all(|test| test.on_new_code == OnNewCode::Passes)
            && new.all(|test| {
                test.status == CriterionStatus::Pass
                    && !test.asserts_nothing
                    && judging.reach.may_be_by(path, test.name.as_deref())
            })
    };
    let failing_without = tests
        .iter()
        .filter(|test| test.without_change == Some(WithoutChange::Fails));
    let failing_without = BTreeSet::from_iter(failing_without.map(|test| (&test.path, test.line)));
    let is_harmless = |kind,
                       Finding {
                           path, line, weight, ..
                       }: &Finding| match kind {
        WarningKind::AssertsNothing => failing_without.contains(&(path, *line)),
        WarningKind::TestsWeakened => *weight >= Weight::Rewrite && catches_all && is_as_good(path),
        _ => false,
    };
    let mut warnings = judging.contents.audit.warnings_without(&is_harmless);
    let red = old_tests
        .iter()
        .find(|test| test.on_new_code == OnNewCode::Fails);
    if let Some(OldTest {
        path, name, line, ..
    }) = red.filter(|_| judging.contents.first_code_path().is_none())
    {
        let message = format!(
            "A test that was red was edited or deleted, and the code has not changed. {path}:{line}: `{name}`."
        );
        warnings.insert(
            0,
            Warning::new(WarningKind::TestsWeakened, message).at(path, *line),
        );
    }
    warnings
}
