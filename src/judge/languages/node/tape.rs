//! tape, which prints each test's title as a comment, and each of its assertions as a point of TAP.

use super::failure::explained;
use super::project::{home, runner_program};
use crate::judge::languages::results::{Reading, Results};
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{Only, without_operands};
use crate::judge::languages::tap;
use crate::judge::languages::test_file::TestFile;
use crate::judge::languages::test_id::{Outcome, TestResult};

const FLAGS: &[&str] = &["--strict", "--no-only"];

pub struct Tape;

impl Runner for Tape {
    fn name(&self) -> &'static str {
        "tape"
    }

    fn habits(&self) -> Habits {
        Habits {
            runs_only_given_files: true,
            needs_streams_in_order: true,
            ..Habits::default()
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let (dir, script) = home(file, self.name(), &[])?;
        Some(script.invocation(runner_program(file, dir, self.name()), dir))
    }

    /// It cannot select a test by its title.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        match &only.files()[..] {
            [] => args.to_vec(),
            files => [&without_operands(args, FLAGS), files].concat(),
        }
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let Some((_, body)) = output.split_once("TAP version 13\n") else {
            let is_from_loading = regex!(r"(?m)^ +at .*/tape/bin/").is_match(output);
            return Reading::from_iter(
                is_from_loading
                    .then(|| Results::from_iter([TestResult::untitled(Outcome::Unloadable)])),
            );
        };
        let mut tests = Vec::new();
        for line in body.lines() {
            if tap::plan(line).is_some() {
                let is_own = regex!(r"(?m)^1\.\.\d+\n# tests \d+\n# pass  \d+$").is_match(body);
                return Reading::from_iter(is_own.then(|| tests.into_iter().collect::<Results>()));
            }
            note(line, &mut tests);
        }
        // An exception ends the whole run, in the test that has started last.
        match tests.pop().filter(|_| body.contains("\nNode.js v")) {
            Some(last) => {
                let thrown = regex!(r"(?m)^\w*Error\b[\s\S]*").find(body);
                let failed = TestResult {
                    outcome: Outcome::Failed,
                    ..last
                };
                tests.push(explained(failed, thrown.map(|found| found.as_str())));
                Reading::Counted(tests.into_iter().collect())
            }
            None => Reading::Unreported,
        }
    }
}

/// A group of tests looks like a test with no assertion, and passes as that does.
fn note(line: &str, tests: &mut Vec<TestResult>) {
    if let Some(title) = line.strip_prefix("# SKIP ") {
        tests.push(TestResult::new([title], Outcome::Skipped));
    } else if let Some(title) = line.strip_prefix("# ") {
        tests.push(TestResult::new([title], Outcome::Passed));
    } else if let Some((point, test)) = tap::point(line).zip(tests.last_mut()) {
        test.outcome = test.outcome.max(point.outcome);
    }
}
