//! vitest and jest, which write the same report.

use serde_json::Value;

use super::project::{home, runner_program};
use crate::judge::languages::results::{Counts, Outcome, Reading, Results, TestResult, titles};
use crate::judge::languages::runner::{Invocation, Reporting, Runner};
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

pub struct Vitest;

impl Runner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        const WITH_VALUE: &[&str] = &["--config", "-c", "--root", "-r", "--environment", "--mode", "--pool"];
        let (dir, script) = home(file, self.name(), &["vitest.config.", "vitest.workspace.", "vite.config."])?;
        let (path, options) = (file.argument(dir), script.options(WITH_VALUE, &["--globals", "--dom"]));
        let argv = [runner_program(file, dir, self.name()), owned(&["run", &path]), options, name_option(file)];
        // vitest takes every file whose path contains the argument.
        Some(Invocation { env: script.variables(), ..Invocation::new(argv.concat(), dir) }.counting_only(file))
    }

    fn reporting(&self, args: &[String], report: &str) -> Option<Reporting> {
        let ours = ["--reporter=default", "--reporter=json", &format!("--outputFile.json={report}")];
        Reporting::unless(args, &["--reporter", "--outputFile"], &ours)
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        read_like_jest(output, report, regex!(r"(?m)^ *Test Files  (.*)\n *Tests  (.*)"), "No test files found")
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No test files found, exiting with code 1") || output.contains("No test suite found in file")
    }
}

pub struct Jest;

impl Runner for Jest {
    fn name(&self) -> &'static str {
        "jest"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        let is_jest = |script: &String| script.ends_with("/jest.js") || script.ends_with(".bin/jest");
        program == "jest" || (program == "node" && args.iter().any(is_jest))
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        const ES_MODULES: &str = "--experimental-vm-modules";
        const WITH_VALUE: &[&str] = &["--config", "-c", "--rootDir", "--env", "--testEnvironment", "--testTimeout"];
        let (dir, script) = home(file, self.name(), &["jest.config."])?;
        let mut argv = runner_program(file, dir, self.name());
        if argv[0].ends_with(".bin/jest") && file.read(dir.join("package.json")).contains(ES_MODULES) {
            argv = owned(&["node", ES_MODULES, &argv[0].replace(".bin/jest", "jest/bin/jest.js")]);
        }
        argv.extend(owned(&["--ci", "--runTestsByPath", &file.argument(dir)]));
        argv.extend(script.options(WITH_VALUE, &["--forceExit", "--no-coverage"]).into_iter().chain(name_option(file)));
        Some(Invocation { env: script.variables(), ..Invocation::new(argv, dir) }.counting_only(file))
    }

    fn reporting(&self, args: &[String], report: &str) -> Option<Reporting> {
        Reporting::unless(args, &["--json", "--outputFile"], &["--json", &format!("--outputFile={report}")])
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        read_like_jest(output, report, regex!(r"(?m)^Test Suites: (.*)\nTests: (.*)"), "No tests found")
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No tests found, exiting with code 1") || output.contains("must contain at least one test")
    }
}

fn name_option(file: &TestFile) -> Vec<String> {
    let whole = file.name.map(|name| titles(name).map(regex::escape).collect::<Vec<_>>().join("( | > )"));
    whole.map(|whole| format!("--testNamePattern=(^| ){whole}$")).into_iter().collect()
}

/// `summaries` captures a line about files and a line about tests.
fn read_like_jest(output: &str, report: Option<&str>, summaries: &regex::Regex, no_files: &str) -> Reading {
    if let Some(results) = report.and_then(json_results) {
        return Reading::Counted(results);
    }
    let summary = |found: regex::Captures| {
        let [files, tests] = found.extract().1.map(Counts::from_summary);
        Counts { unloadable: if tests.failed == 0 { files.failed } else { 0 }, ..tests }
    };
    summaries.captures_iter(output).map(summary).chain(output.contains(no_files).then(Counts::default)).collect()
}

/// jest's JSON report, which vitest writes too.
fn json_results(report: &str) -> Option<Results> {
    let report: Value = serde_json::from_str(report).ok()?;
    let of_test = |test: &Value| {
        let outcome = match test["status"].as_str() {
            Some("passed") => Outcome::Passed,
            Some("failed") => Outcome::Failed,
            _ => Outcome::Skipped,
        };
        let titles = test["ancestorTitles"].as_array().into_iter().flatten().chain([&test["title"]]);
        TestResult::new(&titles.filter_map(Value::as_str).collect::<Vec<_>>().join(" > "), outcome)
    };
    let of_file = |file: &Value| {
        let path = file["name"].as_str().map(String::from);
        let mut tests: Vec<_> = file["assertionResults"].as_array().into_iter().flatten().map(of_test).collect();
        // Before version 1, vitest says that such a file passed.
        let has_failed = file["status"] == "failed" || file["message"].as_str().is_some_and(|text| !text.is_empty());
        if tests.is_empty() && has_failed {
            tests.push(TestResult::new(path.as_deref().unwrap_or_default(), Outcome::Unloadable));
        }
        tests.into_iter().map(move |test| TestResult { file: path.clone(), ..test })
    };
    Some(report["testResults"].as_array()?.iter().flat_map(of_file).collect())
}
