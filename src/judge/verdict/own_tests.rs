//! A proof does not pass on the strength of old tests while the change's own were skipped, or assert nothing.

use super::matching::sort;
use super::record::Subject;
use crate::judge::audit::{ListedTest, TestsOfFile};
use crate::judge::contents::Contents;
use crate::judge::languages::{Outcome, TestResult, of_file};
use crate::judge::scenario::{Reason, Run};
use crate::sys::text::list;

/// A test that the change adds or edits, with its results in one run.
type Own<'a> = (&'a ListedTest, Vec<&'a TestResult>);

/// Why `run`, which has passed, says nothing of the tests that the change adds or edits.
pub fn doubt(contents: &Contents, subject: &Subject, run: &Run) -> Option<Reason> {
    // A script may run the tests of any file.
    let named = subject.test().filter(|test| of_file(&test.path).is_some());
    let files: Vec<&TestsOfFile> = match named {
        Some(test) => Vec::from_iter(contents.tests_of(&test.path)),
        None => contents.audit.test_files.iter().collect(),
    };
    let mut own = Vec::new();
    let mut has_other_pass = run.unnamed().passed > 0
        || run
            .tests()
            .any(|test| is_pass(test) && test.files().next().is_none());
    for file in files.into_iter().filter(|file| !file.tests.is_empty()) {
        let sorted = sort(file, run.tests());
        // A test that is named at run time may be among these.
        has_other_pass |= sorted.others.iter().any(|test| is_pass(test));
        own.extend(
            file.tests
                .iter()
                .zip(sorted.by_test)
                .filter(|(test, _)| test.is_own()),
        );
    }
    let passed = Vec::from_iter(
        own.iter()
            .filter(|(_, results)| results.iter().any(|test| is_pass(test))),
    );
    // A command may be there to show that the old tests still pass.
    let is_all = || {
        passed
            .iter()
            .map(|(_, results)| results.len())
            .sum::<usize>()
            >= run.counts().passed
    };
    if !passed.is_empty()
        && passed.iter().all(|(test, _)| test.asserts_nothing)
        && (subject.test().is_some() || is_all())
    {
        return Some(Reason::AssertsNothing(names(passed)));
    }
    if subject.test().is_some_and(|test| test.name.is_some()) {
        return None;
    }
    let has_names = run.tests().next().is_some();
    let lost = own
        .iter()
        .filter(|(test, results)| test.always_reports && results.is_empty());
    let lost = Vec::from_iter(
        lost.filter(|_| named.is_some() && has_names && run.unnamed() == Default::default()),
    );
    let skipped = Vec::from_iter(own.iter().filter(|(_, results)| !results.is_empty()));
    if !lost.is_empty() {
        Some(Reason::OwnTestsLost(names(lost)))
    } else if own.is_empty() || !passed.is_empty() {
        None
    } else if run.unnamed().skipped > 0 && own.iter().all(|(test, _)| test.may_be_skipped) {
        Some(Reason::OwnTestsMarked(names(own.iter().collect())))
    } else if has_other_pass || !has_names {
        None
    } else if !skipped.is_empty() {
        Some(Reason::OwnTestsSkipped(names(skipped)))
    } else {
        named.map(|_| Reason::OwnTestsLeftOut(names(own.iter().collect())))
    }
}

fn is_pass(test: &TestResult) -> bool {
    test.outcome == Outcome::Passed
}

fn names(tests: Vec<&Own>) -> String {
    list(&Vec::from_iter(
        tests.iter().map(|(test, _)| format!("`{}`", test.name)),
    ))
}
