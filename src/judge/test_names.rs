//! Which test of a file each of a runner's results belongs to.

use std::collections::HashMap;

use super::own_tests::is_near;
use super::trial::Reported;
use crate::judge::audit::{ListedTest, TestsOfFile};
use crate::judge::languages::{Outcome, TestResult};

/// For each test of a file, its results: several if it has cases or subtests.
pub struct Sorted<'r> {
    pub by_test: Vec<Vec<&'r Reported>>,
    /// Those of tests that caf cannot find in the text.
    pub others: Vec<&'r Reported>,
}

pub fn sort<'r>(file: &TestsOfFile, reported: impl Iterator<Item = &'r Reported>) -> Sorted<'r> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    file.tests.iter().enumerate().for_each(|(at, test)| by_name.entry(test.name.trim()).or_default().push(at));
    let patterns: Vec<_> =
        file.tests.iter().enumerate().filter_map(|(at, test)| Some((at, test.title_pattern.as_ref()?))).collect();
    let mut sorted = Sorted { by_test: vec![Vec::new(); file.tests.len()], others: Vec::new() };
    for one @ Reported { result, .. } in reported.filter(|one| one.result.outcome != Outcome::Unloadable) {
        let named = |name: &str| by_name.get(name.trim()).cloned().unwrap_or_default();
        // A title may hold the sign that parts it from its groups.
        let mut endings = std::iter::successors(Some(&*result.name), |name| Some(name.split_once(" > ")?.1));
        let mut own = endings
            .find_map(|title| Some(named(title)).filter(|found| !found.is_empty()))
            .unwrap_or_else(|| named(result.title()));
        let title = result.name.rsplit(" > ").next().unwrap_or_default();
        let fitting = patterns.iter().filter(|(_, pattern)| pattern.is_match(title)).map(|(at, _)| *at);
        if own.is_empty() {
            own.extend(fitting);
        }
        let place = format!("{} {}", result.suite.as_deref().unwrap_or_default(), result.name);
        let fit = |at: &usize| fit(&file.tests[*at], &place);
        let best = own.iter().map(fit).max();
        own.retain(|at| Some(fit(at)) == best);
        // A subtest's result is its parent's too, and a case of rstest lies in a module that has the test's name.
        let is_parent = |name: &&str| {
            own.is_empty() || own.iter().any(|at| file.tests[*at].groups.iter().any(|group| group == name))
        };
        let parents: Vec<_> = regex!(" > |::").split(&result.name).filter(is_parent).flat_map(named).collect();
        own.extend(
            parents.into_iter().filter(|at| sorted.by_test[*at].last().is_none_or(|last| !std::ptr::eq(*last, one))),
        );
        own.dedup();
        sorted.others.extend(own.is_empty().then_some(one));
        own.into_iter().for_each(|at| sorted.by_test[at].push(one));
    }
    sorted
}

/// How well the groups around a test agree with a result's place, and then how much of its title is spelled out.
fn fit(test: &ListedTest, place: &str) -> (isize, usize) {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_named = |group: &String| {
        place
            .match_indices(group.as_str())
            .any(|(at, _)| !place[..at].ends_with(is_word) && !place[at + group.len()..].starts_with(is_word))
    };
    let is_spelled = |group: &&String| !regex!(r"[$%#+]").is_match(group);
    let agreement = test.groups.iter().filter(is_spelled).map(|group| if is_named(group) { 1 } else { -100 }).sum();
    (agreement, test.title_pattern.as_ref().map_or(usize::MAX, |pattern| pattern.as_str().replace(".*", "").len()))
}

/// For a command that runs the tests of many files.
pub fn may_be_of(result: &TestResult, path: &str) -> bool {
    match (&result.file, &result.suite) {
        (Some(file), _) => path.ends_with(file.trim_start_matches("./")) || file.ends_with(path),
        // go names the package, and nextest the crate.
        (None, Some(suite)) if path.ends_with(".go") => {
            path.rsplit('/').nth(1).is_none_or(|folder| suite.rsplit('/').next() == Some(folder))
        }
        (None, Some(_)) => path.ends_with(".rs") || is_near(result, path),
        (None, None) => true,
    }
}
