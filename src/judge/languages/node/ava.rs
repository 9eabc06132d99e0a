//! ava. With several files it puts a short form of each one's path before its titles, which caf keeps as their suite.

use std::path::Path;

use super::project::{home, runner_program};
use crate::judge::languages::results::Reading;
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{
    Only, has_option, with_options, without_operands, without_options,
};
use crate::judge::languages::tap;
use crate::judge::languages::test_file::TestFile;
use crate::judge::languages::test_id::{Outcome, TestResult};

const FLAGS: &[&str] = &[
    "--serial",
    "-s",
    "--tap",
    "-t",
    "--verbose",
    "-v",
    "--no-worker-threads",
];

pub struct Ava;

impl Runner for Ava {
    fn name(&self) -> &'static str {
        "ava"
    }

    fn habits(&self) -> Habits {
        Habits {
            isolates_files: true,
            runs_only_given_files: true,
            ..Habits::default()
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        home(file, self.name(), &["ava.config."])
            .map(|(dir, script)| script.invocation(runner_program(file, dir, self.name()), dir))
    }

    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let args = match &only.files()[..] {
            [] => args.to_vec(),
            files => [files, &without_operands(args, FLAGS)].concat(),
        };
        let titles = only
            .titles()
            .filter(|_| !has_option(&args, &["--match", "-m"]));
        let titles = titles.into_iter().flatten().filter_map(<[String]>::last);
        // A `!` at the start would turn the pattern round.
        with_options(
            &args,
            &Vec::from_iter(titles.map(|title| format!("--match=*{title}"))),
        )
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let ours: &[&str] = if stops { &[] } else { &["--no-fail-fast"] };
        with_options(&without_options(args, &["--fail-fast"], &[]), ours)
    }

    fn reporting(&self, args: &[String], _report: &str, _reporters: &Path) -> Option<Vec<String>> {
        Some(with_options(
            &without_options(args, &["--verbose", "-v"], &[]),
            &["--tap"],
        ))
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        if !regex!(r"(?m)^1\.\.\d+\n# tests \d+\n# pass \d+$").is_match(output) {
            return Reading::Unreported;
        }
        let mut tests = Vec::new();
        let mut count = 0;
        for block in regex!(r"(?m)^((?:not )?ok (\d+) .*)((?:\n  .*)*)").captures_iter(output) {
            // Any other such line is one that a test has printed.
            if let Some(point) = tap::point(&block[1]).filter(|_| block[2].parse() == Ok(count + 1))
            {
                count += 1;
                tests.push(result(&point, &block[3]));
            }
        }
        // The error that has ended a file has a point of its own.
        if tests.iter().any(|test| test.outcome == Outcome::Unloadable) {
            tests.retain(|test| !test.is_general_failure());
        }
        Reading::Counted(tests.into_iter().collect())
    }

    fn claim(&self, file: &TestFile, results: &mut [TestResult]) {
        let path = file.path.to_string_lossy();
        let short = regex!(r"(\.(spec|test))?\.\w+$|\btest-|__tests__/").replace_all(&path, "");
        let text = file.source.replace('\\', "");
        // Titles have no prefix when only one file ran, so one that it spells out speaks for those that it computes.
        let mut bare = results.iter().filter(|result| result.id.suite.is_none());
        let ran_alone = bare.any(|result| {
            let mut titles = result.id.titles.iter();
            titles.any(|title| text.contains(&title.replace('\\', "")))
        });
        for result in results.iter_mut().filter(|result| result.id.file.is_none()) {
            let is_its = result.id.suite.as_ref().map_or(ran_alone, |prefix| {
                format!("/{short}").ends_with(&format!("/{}", prefix.replace(" › ", "/")))
            });
            result.sources.extend(is_its.then(|| path.to_string()));
        }
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        regex!(r"Couldn.t find any (files to test|matching tests)").is_match(output)
    }
}

fn result(point: &tap::Point, details: &str) -> TestResult {
    let has_failed = point.outcome == Outcome::Failed;
    if let Some(found) = regex!(r"^(\S+) exited (with a non-zero|due to)")
        .captures(point.title)
        .filter(|_| has_failed)
    {
        return TestResult::untitled(Outcome::Unloadable).in_file(Some(&found[1]));
    }
    if has_failed
        && regex!(r"^(\w*Error\b.*: |No tests found in |Exited because no new results)")
            .is_match(point.title)
    {
        return TestResult::untitled(Outcome::Failed);
    }
    let (prefix, title) = point.title.rsplit_once(" › ").unwrap_or(("", point.title));
    let mut result =
        TestResult::new([title.replace("\\#", "#")], point.outcome).in_suite(Some(prefix));
    result.lacks_name = details.contains("TypeError")
        && regex!(r"is not a (function|constructor)").is_match(details);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_ran_alone_has_the_titles_that_it_computes() {
        let root = tempfile::tempdir().unwrap();
        let sources = |text: &str| {
            std::fs::write(root.path().join("test.js"), text).unwrap();
            let mut results =
                ["fee", "tax of 5"].map(|title| TestResult::new([title], Outcome::Passed));
            Ava.claim(
                &TestFile::open(root.path(), "test.js", &|_| true),
                &mut results,
            );
            results.map(|result| result.sources.len())
        };
        assert_eq!(sources("test('fee'); test(`tax of ${n}`)"), [1, 1]);
        assert_eq!(sources("test('other')"), [0, 0]);
    }
}
