//! A proof does not pass on the strength of old tests while the change's own were skipped.

use super::run::Run;
use crate::judge::audit::{ListedTest, TestsOfFile};
use crate::judge::languages::{Counts, Outcome, Reading, TestResult, of_file};
use crate::sys::files::paths::file_name;
use crate::sys::text::list;

/// Why `run` says nothing of the tests that the change adds or edits. `file` is the one that the proof names whole.
pub fn not_run(files: &[TestsOfFile], run: &Run, file: Option<&str>) -> Option<String> {
    // A script may run the tests of any file.
    let file = file.filter(|file| of_file(file).is_some());
    let files = files.iter().filter(|one| file.is_none_or(|file| file == one.path));
    let own = files.flat_map(|one| one.tests.iter().filter(|test| test.is_own()).map(|test| (&*one.path, test)));
    let (paths, own): (Vec<_>, Vec<_>) = own.unzip();
    let all: Vec<_> = run.readings.iter().filter_map(Reading::results).collect();
    let results: Vec<_> = run.tests().collect();
    let outcomes = |test: &ListedTest, path| -> Vec<_> {
        let is_near = |result: &&TestResult| is_near(result, path);
        let named: Vec<_> = results.iter().copied().filter(|result| result.title() == test.name).collect();
        let any_is_near = named.iter().any(is_near);
        let is_elsewhere = |result: &&TestResult| (any_is_near || result.file.is_some()) && !is_near(result);
        named.into_iter().filter(|result| !is_elsewhere(result)).map(|result| result.outcome).collect()
    };
    let outcomes: Vec<_> = own.iter().zip(&paths).map(|(test, path)| (test, outcomes(test, path))).collect();
    let names =
        |tests: Vec<&ListedTest>| list(&tests.iter().map(|test| format!("`{}`", test.name)).collect::<Vec<_>>());
    let has_unnamed = |count: fn(&Counts) -> usize| all.iter().any(|results| count(&results.unnamed) > 0);
    let lost = outcomes.iter().filter(|(test, found)| test.always_reports && found.is_empty()).map(|(test, _)| **test);
    let lost: Vec<_> = lost
        .filter(|_| file.is_some() && !results.is_empty() && !has_unnamed(|counts| counts.passed + counts.skipped))
        .collect();
    if !lost.is_empty() {
        return Some(format!("tests of the change never reported: {}", names(lost)));
    }
    if own.is_empty() || outcomes.iter().any(|(_, found)| found.contains(&Outcome::Passed)) {
        return None;
    }
    let skipped: Vec<_> = outcomes.iter().filter(|(_, found)| !found.is_empty()).map(|(test, _)| **test).collect();
    // A test that is named at run time may be among those that passed.
    let may_be = |result: &TestResult, path| {
        result.outcome == Outcome::Passed
            && (is_near(result, path) || result.file.as_ref().or(result.suite.as_ref()).is_none())
    };
    let may_have_passed = outcomes.iter().zip(&paths).any(|((test, found), path)| {
        found.is_empty() && !test.is_reported_by_name && results.iter().any(|result| may_be(result, path))
    });
    if has_unnamed(|counts| counts.skipped) && own.iter().all(|test| test.may_be_skipped) {
        Some(format!("the change's own tests are marked to be skipped, and tests were: {}", names(own)))
    } else if may_have_passed || has_unnamed(|counts| counts.passed) || results.is_empty() {
        None
    } else if !skipped.is_empty() {
        Some(format!("the change's own tests were skipped: {}", names(skipped)))
    } else {
        file.map(|_| format!("the change's own tests did not run: {}", names(own)))
    }
}

/// Whether the result's file, class or module is named like the test's file.
pub fn is_near(result: &TestResult, path: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    result.file.iter().chain(&result.suite).any(|place| place.contains(stem))
}
