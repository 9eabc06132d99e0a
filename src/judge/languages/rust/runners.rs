//! `cargo test` and nextest. Neither has machine-readable results on stable Rust without configuration.

use super::targets;
use crate::judge::languages::results::{Counts, Outcome, Reading, TestResult};
use crate::judge::languages::runner::{Invocation, Runner};
use crate::judge::languages::test_file::TestFile;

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

    fn runs_inline_tests(&self, line: &str) -> bool {
        tests_the_sources(line)
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let results = regex!(r"(?m)^test result: \w+\. (.*)").captures_iter(output);
        let results: Vec<_> = results.map(|result| Counts::from_summary(&result[1])).collect();
        // A test that calls `exit(0)` ends its program, and cargo goes on to the next.
        let started = regex!(r"(?m)^running \d+ tests?$").find_iter(output).count();
        if started > results.len() && results.iter().all(|counts| counts.failed == 0) {
            return Reading::Unreported;
        }
        let lines = regex!(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b").captures_iter(output);
        let tests = lines.map(|line| TestResult::new(&line[1], outcome(&line[2])));
        Reading::from_iter(results.into_iter().chain(build_failure(output))).naming(tests)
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

    fn takes_files(&self) -> bool {
        false
    }

    fn runs_inline_tests(&self, line: &str) -> bool {
        tests_the_sources(line)
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let summaries = regex!(r"(?m)^\s*Summary \[.*\] [\d/]+ tests? run: (.*)").captures_iter(output);
        let totals = summaries.map(|summary| Counts::from_summary(&summary[1])).chain(build_failure(output));
        // The failures are listed once more after the summary.
        let progress = output.split(" Summary [").next().unwrap_or(output);
        let lines = regex!(r"(?m)^ *(PASS|FAIL|SKIP) \[.*?\] (?:\(.*?\) )?(\S+) (\S+)$").captures_iter(progress);
        let tests = lines.map(|line| TestResult::new(&line[3], outcome(&line[1])).in_suite(Some(&line[2])));
        Reading::from_iter(totals).naming(tests)
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("error: no tests to run")
    }
}

fn subcommand<'a>(program: &str, args: &'a [String]) -> Vec<&'a str> {
    args.iter().map(String::as_str).filter(|arg| program == "cargo" && !arg.starts_with(['+', '-'])).collect()
}

/// With `--test`, only a program of `tests/` runs.
fn tests_the_sources(line: &str) -> bool {
    !line.contains(" --test ")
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
    let first = regex!(r"(?m)^(error: could not compile |running \d+ test|\s*Starting \d+ test)").find(output)?;
    first.as_str().starts_with("error").then(|| Counts::of(Outcome::Unloadable, 1))
}
