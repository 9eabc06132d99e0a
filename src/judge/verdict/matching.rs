//! Which test of a file's text each of its results belongs to. This is the only place where the two meet.

use std::collections::HashMap;

use crate::judge::audit::{ListedTest, TestsOfFile};
use crate::judge::languages::{Outcome, TestResult, dialect, function_name};

/// For each test of a file, its results: several if it has cases or subtests.
pub struct Sorted<'r> {
    pub by_test: Vec<Vec<&'r TestResult>>,
    /// Those of tests that caf cannot find in the text.
    pub others: Vec<&'r TestResult>,
}

pub fn sort<'r>(file: &TestsOfFile, results: impl Iterator<Item = &'r TestResult>) -> Sorted<'r> {
    let index = Index::of(file);
    let mut sorted = Sorted {
        by_test: vec![Vec::new(); file.tests.len()],
        others: Vec::new(),
    };
    for result in
        results.filter(|result| result.is_in(&file.path) && result.outcome != Outcome::Unloadable)
    {
        let places = index.places_of(result);
        sorted
            .others
            .extend((places.is_empty() && !result.id.titles.is_empty()).then_some(result));
        places
            .into_iter()
            .for_each(|at| sorted.by_test[at].push(result));
    }
    sorted
}

struct Index<'f> {
    tests: &'f [ListedTest],
    by_name: HashMap<&'f str, Vec<usize>>,
    /// By the name and the innermost group, since many classes may have a test of one name.
    by_group: HashMap<(&'f str, &'f str), Vec<usize>>,
    with_pattern: Vec<usize>,
    tests_are_functions: bool,
}

impl<'f> Index<'f> {
    fn of(TestsOfFile { path, tests, .. }: &'f TestsOfFile) -> Self {
        let tests_are_functions = dialect(path).tests_are_functions;
        let mut index = Self {
            tests,
            by_name: HashMap::new(),
            by_group: HashMap::new(),
            with_pattern: Vec::new(),
            tests_are_functions,
        };
        for (at, test) in tests.iter().enumerate() {
            index.by_name.entry(test.name.trim()).or_default().push(at);
            if let Some(group) = test.groups.last() {
                index
                    .by_group
                    .entry((group, test.name.trim()))
                    .or_default()
                    .push(at);
            }
            index
                .with_pattern
                .extend(test.title_pattern.as_ref().map(|_| at));
        }
        index
    }

    fn named(&self, group: Option<&String>, title: &str) -> Vec<usize> {
        // Rails makes a method of `test "adds a fee"`.
        let spaced = title
            .strip_prefix("test_")
            .unwrap_or(title)
            .replace('_', " ");
        let names = [title.trim(), function_name(title), &spaced];
        let in_group = group.and_then(|group| {
            names
                .iter()
                .find_map(|name| self.by_group.get(&(group.as_str(), *name)))
        });
        in_group
            .or_else(|| names.iter().find_map(|name| self.by_name.get(*name)))
            .cloned()
            .unwrap_or_default()
    }

    fn places_of(&self, result: &TestResult) -> Vec<usize> {
        let Some((title, groups)) = result.id.titles.split_last() else {
            return Vec::new();
        };
        let mut own = self.named(groups.last(), title);
        if own.is_empty() {
            let fits = |at: &usize| {
                self.tests[*at]
                    .title_pattern
                    .as_ref()
                    .is_some_and(|pattern| pattern.is_match(title))
            };
            own.extend(self.with_pattern.iter().copied().filter(fits));
        }
        if own.len() > 1 {
            let place = format!(
                "{} {}",
                result.id.suite.as_deref().unwrap_or_default(),
                groups.join(" ")
            );
            let best = own.iter().map(|at| fit(&self.tests[*at], &place)).max();
            own.retain(|at| Some(fit(&self.tests[*at], &place)) == best);
        }
        // A subtest's result is its parent's too, also if it is a method of a suite. And a case of rstest lies in a module that has the test's name.
        let is_parent = |group: &&String| {
            own.is_empty()
                || (self.tests_are_functions && groups.len() == 1)
                || own.iter().any(|at| self.tests[*at].groups.contains(group))
        };
        let parents = Vec::from_iter(
            groups
                .iter()
                .filter(is_parent)
                .flat_map(|group| self.named(None, group)),
        );
        own.extend(parents);
        own.sort_unstable();
        own.dedup();
        own
    }
}

/// How well the groups around a test agree with a result's place, and then how much of its title is spelled out.
fn fit(test: &ListedTest, place: &str) -> (isize, usize) {
    let spelled = test
        .groups
        .iter()
        .filter(|group| !group.contains(['$', '%', '#', '+']));
    let agreement = spelled
        .map(|group| {
            if crate::sys::text::has_words(place, group) {
                1
            } else {
                -100
            }
        })
        .sum();
    (
        agreement,
        test.title_pattern.as_ref().map_or(usize::MAX, |pattern| {
            pattern.as_str().replace(".*", "").len()
        }),
    )
}
