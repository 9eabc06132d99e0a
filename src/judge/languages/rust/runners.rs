//! `cargo test` and nextest. Neither has machine-readable results on stable Rust without configuration.

use std::collections::BTreeSet;
use std::path::Path;

use super::targets::{self, Place};
use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{Only, with_options, without_options};
use crate::judge::languages::test_file::TestFile;
use crate::judge::languages::test_id::{Outcome, TestResult};

const TARGET_FLAGS: &[&str] = &[
    "--lib",
    "--bins",
    "--tests",
    "--examples",
    "--benches",
    "--all-targets",
    "--doc",
];
const TARGET_OPTIONS: &[&str] = &["--test", "--bin", "--example", "--bench"];

pub struct CargoTest;

impl Runner for CargoTest {
    fn name(&self) -> &'static str {
        "cargo test"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        matches!(subcommand(program, args)[..], ["test" | "t", ..])
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        targets::invocation(file)
    }

    fn habits(&self) -> Habits {
        Habits {
            runs_inline_tests: true,
            needs_streams_in_order: true,
            ..Habits::default()
        }
    }

    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        narrowed(args, only)
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let ours: &[&str] = if stops { &[] } else { &["--no-fail-fast"] };
        with_options(&without_options(args, &["--no-fail-fast"], &[]), ours)
    }

    /// In its quiet mode it names no test.
    fn reporting(&self, args: &[String], _report: &str, _reporters: &Path) -> Option<Vec<String>> {
        Some(without_options(args, &["-q", "--quiet"], &[]))
    }

    fn claim(&self, file: &TestFile, results: &mut [TestResult]) {
        claim(file, results, |place| &place.as_cargo_says);
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let results = regex!(r"(?m)^test result: \w+\. (.*)").captures_iter(output);
        let results: Vec<_> = results
            .map(|result| Counts::from_summary(&result[1]))
            .collect();
        // A test that calls `exit(0)` ends its program, and cargo goes on to the next.
        let started = regex!(r"(?m)^running \d+ tests?$")
            .find_iter(output)
            .count();
        if started > results.len() && results.iter().all(|counts| counts.failed == 0) {
            return Reading::Unreported;
        }
        let is_all = || !regex!(r"(?m)^test result: .* [1-9]\d* filtered out").is_match(output);
        if started > 0 && results.iter().all(|counts| *counts == Counts::default()) && is_all() {
            return Reading::NothingToTest;
        }
        Reading::from_iter(results.into_iter().chain(build_failure(output)))
            .naming(named_tests(output))
    }
}

pub struct Nextest;

impl Runner for Nextest {
    fn name(&self) -> &'static str {
        "nextest"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        matches!(subcommand(program, args)[..], ["nextest", "run" | "r", ..])
    }

    fn habits(&self) -> Habits {
        Habits {
            runs_inline_tests: true,
            takes_no_files: true,
            isolates_files: true,
            ..Habits::default()
        }
    }

    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        narrowed(args, only)
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let ours: &[&str] = if stops {
            &["--fail-fast"]
        } else {
            &["--no-fail-fast"]
        };
        with_options(
            &without_options(args, &["--no-fail-fast", "--fail-fast"], &["--max-fail"]),
            ours,
        )
    }

    fn claim(&self, file: &TestFile, results: &mut [TestResult]) {
        claim(file, results, |place| &place.as_nextest_says);
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let summaries =
            regex!(r"(?m)^\s*Summary \[.*\] [\d/]+ tests? run: (.*)").captures_iter(output);
        let totals = summaries
            .map(|summary| Counts::from_summary(&summary[1]))
            .chain(build_failure(output));
        // The failures are listed once more after the summary.
        let progress = output.split(" Summary [").next().unwrap_or(output);
        let lines = regex!(r"(?m)^ *(PASS|FAIL|SKIP) \[.*?\] (?:\(.*?\) )?(\S+) (\S+)$")
            .captures_iter(progress);
        let tests = lines.map(|line| {
            TestResult::new(line[3].split("::"), outcome(&line[1])).in_suite(Some(&line[2]))
        });
        Reading::from_iter(totals).naming(tests)
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("error: no tests to run")
    }
}

fn subcommand<'a>(program: &str, args: &'a [String]) -> Vec<&'a str> {
    args.iter()
        .map(String::as_str)
        .filter(|arg| program == "cargo" && !arg.starts_with(['+', '-']))
        .collect()
}

/// A filter matches any part of a test's name.
fn narrowed(args: &[String], only: &Only) -> Vec<String> {
    let files = only
        .selection
        .files
        .iter()
        .map(|path| Place::of(&TestFile::open(only.root, path, &|_| true)));
    let Some(places) = files.collect::<Option<Vec<_>>>() else {
        return args.to_vec();
    };
    let mut args = args.to_vec();
    if !places.is_empty() {
        let targets = BTreeSet::from_iter(places.iter().map(|place| place.option.clone()));
        args = with_options(
            &without_options(&args, TARGET_FLAGS, TARGET_OPTIONS),
            &Vec::from_iter(targets).concat(),
        );
    }
    let filters: BTreeSet<_> = match only.titles() {
        Some(titles) => titles.iter().map(|titles| titles.join("::")).collect(),
        None => places
            .iter()
            .map(|place| {
                place
                    .module
                    .iter()
                    .map(|name| format!("{name}::"))
                    .collect()
            })
            .collect(),
    };
    // An example in the documentation has a name that no filter can hold.
    if filters
        .iter()
        .all(|filter| !filter.is_empty() && !filter.contains(' '))
        && !filters.is_empty()
    {
        // It spares the build of the examples in the documentation.
        if without_options(&args, TARGET_FLAGS, TARGET_OPTIONS) == args {
            args = with_options(&args, &["--tests"]);
        }
        args.extend(
            (!args.contains(&"--".into()))
                .then(|| "--".to_owned())
                .into_iter()
                .chain(filters),
        );
    }
    args
}

fn claim(file: &TestFile, results: &mut [TestResult], suite: fn(&Place) -> &String) {
    let Some(place) = Place::of(file) else { return };
    for result in results {
        if result
            .id
            .suite
            .as_ref()
            .is_none_or(|own| own == suite(&place))
            && place.holds(&result.id.titles)
        {
            result.sources.push(file.path.display().to_string());
        }
    }
}

/// Each is in the suite of the test program that cargo has announced last.
fn named_tests(output: &str) -> Vec<TestResult> {
    let lines = regex!(
        r"(?mx) ^\ +Running\ (?:unittests\ )?(.+)\ \(.*/(\w+)-[0-9a-f]+\)$ | ^\ +(Doc-tests)\ (\w+)$
        | ^test\ (.+?)(?:\ \(line\ \d+\))?(?:\ -\ (?:should\ panic|compile(?:\ fail)?))?\ \.\.\.\ (ok|FAILED|ignored)\b"
    );
    let mut suite = None;
    let mut tests = Vec::new();
    for found in lines.captures_iter(output) {
        let (line, [first, second]) = found.extract();
        if line.starts_with("test ") {
            tests.push(
                TestResult::new(first.split("::"), outcome(second)).in_suite(suite.as_deref()),
            );
        } else {
            suite = Some(format!("{first} ({second})"));
        }
    }
    tests
}

fn outcome(word: &str) -> Outcome {
    match word {
        "ok" | "PASS" => Outcome::Passed,
        "FAILED" | "FAIL" => Outcome::Failed,
        _ => Outcome::Skipped,
    }
}

/// A test that itself runs cargo may print the same words, but not before any test has started.
fn build_failure(output: &str) -> Option<Counts> {
    let first = regex!(r"(?m)^(error: could not compile |running \d+ test|\s*Starting \d+ test)")
        .find(output)?;
    first
        .as_str()
        .starts_with("error")
        .then(|| Counts::of(Outcome::Unloadable, 1))
}
