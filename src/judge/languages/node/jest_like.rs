//! vitest and jest, which write the same report.

use std::path::Path;

use crate::judge::languages::results::{Counts, Reading, Results};
use crate::judge::languages::runner::{Habits, Invocation, Runner, Serving};
use crate::judge::languages::selection::{
    Only, has_option, with_options, without_operands, without_options,
};
use crate::judge::languages::test_id::{Outcome, TestResult};
use serde_json::Value;

use super::project::{home, runner_program};
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

/// With these, a script that runs every test would run others, or not end, or rewrite what they expect.
const SCRIPT_FLAGS: &[&str] = &[
    "--watch",
    "--watchAll",
    "--ui",
    "-u",
    "--update",
    "--updateSnapshot",
    "-o",
    "--onlyChanged",
    "--lastCommit",
    "--coverage",
    "--json",
];
const SCRIPT_OPTIONS: &[&str] = &[
    "--changed",
    "--changedSince",
    "--shard",
    "-t",
    "--testNamePattern",
    "--outputFile",
];

const SERVER: Serving = Serving::Script {
    variable: "NODE_OPTIONS",
    option: "--import=",
    file: ("caf-serve.mjs", include_str!("caf-serve.mjs")),
};

pub struct Vitest;

impl Runner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        program == "vitest"
            && !args
                .first()
                .is_some_and(|command| ["bench", "list", "init"].contains(&&**command))
    }

    fn habits(&self) -> Habits {
        Habits {
            isolates_files: true,
            server: Some(SERVER),
            ..Habits::default()
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let (dir, script) = home(
            file,
            self.name(),
            &["vitest.config.", "vitest.workspace.", "vite.config."],
        )?;
        let argv = [
            runner_program(file, dir, self.name()),
            script.arguments(SCRIPT_FLAGS, SCRIPT_OPTIONS),
        ]
        .concat();
        Some(Invocation {
            env: script.variables(),
            ..Invocation::new(argv, dir)
        })
    }

    /// It takes every file whose path contains an operand.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let options = without_operands(
            args,
            &["--run", "--globals", "--coverage", "--passWithNoTests"],
        );
        let options = without_options(&options, &["--coverage"], &["-t", "--testNamePattern"]);
        let names = only
            .title_pattern()
            .map(|pattern| format!("--testNamePattern={pattern}"));
        [
            owned(&["run"]),
            only.fewest_files(),
            Vec::from_iter(names),
            options,
        ]
        .concat()
    }

    fn on_failure(&self, args: &[String], _stops: bool) -> Vec<String> {
        without_options(args, &[], &["--bail"])
    }

    fn reporting(&self, args: &[String], report: &str, _reporters: &Path) -> Option<Vec<String>> {
        let mut ours = owned(&["--reporter=json", &format!("--outputFile.json={report}")]);
        if !has_option(args, &["--reporter"]) {
            ours.insert(0, "--reporter=default".into());
        }
        (!has_option(args, &["--outputFile", "--reporter=json"])).then(|| with_options(args, &ours))
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        read_like_jest(
            output,
            report,
            regex!(r"(?m)^ *Test Files  (.*)\n *Tests  (.*)"),
            "No test files found",
        )
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No test files found, exiting with code 1") || says_file_is_empty(output)
    }
}

pub struct Jest;

impl Runner for Jest {
    fn name(&self) -> &'static str {
        "jest"
    }

    fn habits(&self) -> Habits {
        Habits {
            isolates_files: true,
            runs_only_given_files: true,
            server: Some(SERVER),
            ..Habits::default()
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        const ES_MODULES: &str = "--experimental-vm-modules";
        let (dir, script) = home(file, self.name(), &["jest.config."])?;
        let mut argv = runner_program(file, dir, self.name());
        if argv[0].ends_with(".bin/jest")
            && file.read(dir.join("package.json")).contains(ES_MODULES)
        {
            argv = owned(&[
                "node",
                ES_MODULES,
                &argv[0].replace(".bin/jest", "jest/bin/jest.js"),
            ]);
        }
        argv.push("--ci".into());
        argv.extend(without_options(
            &script.arguments(SCRIPT_FLAGS, SCRIPT_OPTIONS),
            &["--ci"],
            &[],
        ));
        Some(Invocation {
            env: script.variables(),
            ..Invocation::new(argv, dir)
        })
    }

    /// Its other operands are then paths too, and those that are no test's are passed over.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let options = without_options(
            args,
            &["--coverage", "--runTestsByPath"],
            &["-t", "--testNamePattern"],
        );
        let names = only
            .title_pattern()
            .map(|pattern| format!("--testNamePattern={pattern}"));
        [
            owned(&["--runTestsByPath"]),
            only.fewest_files(),
            Vec::from_iter(names),
            options,
        ]
        .concat()
    }

    fn on_failure(&self, args: &[String], _stops: bool) -> Vec<String> {
        without_options(args, &[], &["--bail", "-b"])
    }

    fn reporting(&self, args: &[String], report: &str, _reporters: &Path) -> Option<Vec<String>> {
        let ours = ["--json", &format!("--outputFile={report}")];
        (!has_option(args, &["--json", "--outputFile"])).then(|| with_options(args, &ours))
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        read_like_jest(
            output,
            report,
            regex!(r"(?m)^Test Suites: (.*)\nTests: (.*)"),
            "No tests found",
        )
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No tests found, exiting with code 1") || says_file_is_empty(output)
    }
}

fn says_file_is_empty(text: &str) -> bool {
    text.contains("must contain at least one test") || text.contains("No test suite found in file")
}

/// `summaries` captures a line about files and a line about tests.
fn read_like_jest(
    output: &str,
    report: Option<&str>,
    summaries: &regex::Regex,
    no_files: &str,
) -> Reading {
    if let Some(results) = report.and_then(json_results) {
        return Reading::Counted(results);
    }
    let summary = |found: regex::Captures| {
        let [files, tests] = found.extract().1.map(Counts::from_summary);
        Counts {
            unloadable: if tests.failed == 0 { files.failed } else { 0 },
            ..tests
        }
    };
    summaries
        .captures_iter(output)
        .map(summary)
        .chain(output.contains(no_files).then(Counts::default))
        .collect()
}

/// jest's JSON report, which vitest writes too.
fn json_results(report: &str) -> Option<Results> {
    let report: Value = serde_json::from_str(report).ok()?;
    let of_test = |test: &Value, path: Option<&str>| {
        let outcome = match test["status"].as_str() {
            Some("passed") => Outcome::Passed,
            Some("failed") => Outcome::Failed,
            _ => Outcome::Skipped,
        };
        let titles = test["ancestorTitles"]
            .as_array()
            .into_iter()
            .flatten()
            .chain([&test["title"]]);
        let result = TestResult {
            millis: test["duration"].as_f64().map(|millis| millis as u64),
            ..TestResult::new(titles.filter_map(Value::as_str), outcome)
        };
        super::failure::explained(result.in_file(path), test["failureMessages"][0].as_str())
    };
    let of_file = |file: &Value| {
        let path = file["name"].as_str();
        let mut tests: Vec<_> = file["assertionResults"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|test| of_test(test, path))
            .collect();
        // Before version 1, vitest says that such a file passed.
        let has_failed = file["status"] == "failed"
            || file["message"]
                .as_str()
                .is_some_and(|text| !text.is_empty());
        let is_empty = file["message"].as_str().is_some_and(says_file_is_empty);
        if has_failed && !is_empty && !tests.iter().any(|test| test.outcome == Outcome::Failed) {
            // With tests, it was a hook around them that failed.
            tests.push(TestResult::untitled(if tests.is_empty() {
                Outcome::Unloadable
            } else {
                Outcome::Failed
            }));
        }
        tests
            .into_iter()
            .map(move |test| test.in_file(path))
            .collect::<Vec<_>>()
    };
    Some(
        report["testResults"]
            .as_array()?
            .iter()
            .flat_map(of_file)
            .collect(),
    )
}
