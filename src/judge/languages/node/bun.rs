//! `bun test`. Its JUnit report leaves out a file that does not load, and a package script can start it past caf's shim.
//! So the output is read too.

use std::path::Path;

use super::failure::explained;
use super::project::{Script, framework, package};
use crate::judge::languages::junit;
use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{
    Only, has_option, with_options, without_operands, without_options,
};
use crate::judge::languages::test_file::TestFile;
use crate::judge::languages::test_id::{Outcome, TestResult};
use crate::sys::shell::owned;

const FLAGS: &[&str] = &[
    "--coverage",
    "--bail",
    "--concurrent",
    "--isolate",
    "--todo",
];

pub struct BunTest;

impl Runner for BunTest {
    fn name(&self) -> &'static str {
        "bun test"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        program == "bun" && args.first().is_some_and(|first| first == "test")
    }

    fn habits(&self) -> Habits {
        Habits {
            runs_only_given_files: true,
            ..Habits::default()
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        framework(file).filter(|name| name == self.name())?;
        let dir = package(file);
        let script = Script::calling("bun", file, dir)
            .filter(|script| script.arguments(&[], &[]).starts_with(&["test".into()]));
        Some(
            script.map_or(Invocation::new(owned(&["bun", "test"]), dir), |script| {
                script.invocation(owned(&["bun"]), dir)
            }),
        )
    }

    /// Without `./` a path is only a filter.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let as_path = |file: String| {
            if file.starts_with(['.', '/']) {
                file
            } else {
                format!("./{file}")
            }
        };
        let args = match &Vec::from_iter(only.files().into_iter().map(as_path))[..] {
            [] => args.to_vec(),
            files => [&args[..1], files, &without_operands(&args[1..], FLAGS)].concat(),
        };
        let names = only
            .title_pattern()
            .filter(|_| !has_option(&args, &["-t", "--test-name-pattern"]));
        with_options(
            &args,
            &Vec::from_iter(names.map(|names| format!("--test-name-pattern=(?:{names})$"))),
        )
    }

    fn on_failure(&self, args: &[String], _stops: bool) -> Vec<String> {
        without_options(args, &["--bail"], &[])
    }

    fn reporting(&self, args: &[String], report: &str, _reporters: &Path) -> Option<Vec<String>> {
        let args = without_options(args, &[], &["--reporter", "--reporter-outfile"]);
        Some(with_options(
            &args,
            &["--reporter=junit", &format!("--reporter-outfile={report}")],
        ))
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        let Some(summary) = regex!(
            r"(?m)^ *(\d+) pass\n(?:.*\n){0,3}? *\d+ fail\n(?:.*\n){0,4}?Ran \d+ tests? across"
        )
        .captures(output) else {
            return Reading::Unreported;
        };
        let printed = printed_tests(output);
        let (passed, mut tests): (Vec<_>, Vec<_>) = printed
            .into_iter()
            .partition(|test| !test.outcome.is_failure());
        match report.and_then(junit::results) {
            // It has the tests that a filter leaves out as skipped.
            Some(results) => {
                let others = results
                    .tests
                    .into_iter()
                    .filter(|test| !test.outcome.is_failure() && !test.id.titles.is_empty());
                tests.extend(others.map(with_groups));
                Reading::Counted(tests.into_iter().collect())
            }
            None => {
                let mut totals = Counts::of(Outcome::Passed, summary[1].parse().unwrap_or(0));
                totals.skipped = passed
                    .iter()
                    .filter(|test| test.outcome == Outcome::Skipped)
                    .count();
                let mut reading = Reading::Counted(totals.into()).naming(passed);
                reading
                    .results_mut()
                    .into_iter()
                    .for_each(|results| results.tests.append(&mut tests));
                reading
            }
        }
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        regex!(r"No tests found!|filters did not match any test files|matched 0 tests|0 test files matching").is_match(output)
    }
}

/// Its report has a test's groups from the inside out, and escaped twice.
fn with_groups(mut test: TestResult) -> TestResult {
    let groups = test.id.suite.take().unwrap_or_default();
    let groups = quick_xml::escape::unescape(&groups).unwrap_or_default();
    test.id.titles.splice(
        ..0,
        groups
            .rsplit(" > ")
            .filter(|group| !group.is_empty())
            .map(String::from),
    );
    test
}

/// What a failure says stands before its line. At its end Bun lists the failures once more.
fn printed_tests(output: &str) -> Vec<TestResult> {
    let end = regex!(r"(?m)^\d+ tests? (skipped|todo|failed):$").find(output);
    let mut tests = Vec::new();
    let mut file = None;
    let mut before = String::new();
    for line in output[..end.map_or(output.len(), |end| end.start())].lines() {
        if let Some(heading) = regex!(r"^(?:::group::)?(\S+\.[cm]?[jt]sx?):$").captures(line) {
            file = heading.get(1).map(|path| path.as_str());
        } else if line == "# Unhandled error between tests" {
            tests.push(TestResult::untitled(Outcome::Unloadable).in_file(file));
        } else if let Some(found) =
            regex!(r"^(\((?:pass|fail|skip|todo)\)|[✓✗»✎]) (.*?)(?: \[[\d.]+m?s\])?$")
                .captures(line)
        {
            let outcome = match &found[1] {
                "(pass)" | "✓" => Outcome::Passed,
                "(fail)" | "✗" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            let error = regex!(r"(?m)^(\w*Error|error): [\s\S]*").find(&before);
            let test = TestResult::new(found[2].split(" > "), outcome).in_file(file);
            tests.push(explained(
                test,
                error
                    .map(|error| error.as_str().replace("\n      at ", "\n    at "))
                    .as_deref(),
            ));
            before.clear();
        } else {
            before.extend([line, "\n"]);
        }
    }
    tests
}
