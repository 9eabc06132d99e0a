//! Playwright's test runner.

use serde_json::Value;

use super::project::{home, runner_program};
use crate::judge::languages::results::{Counts, Outcome, Reading, Results, TestResult, titles};
use crate::judge::languages::runner::{Invocation, Reporting, Runner};
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

pub struct Playwright;

impl Runner for Playwright {
    fn name(&self) -> &'static str {
        "playwright"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        program == "playwright" && args.first().is_some_and(|command| command == "test")
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let (dir, script) = home(file, self.name(), &["playwright.config."])?;
        // Both are patterns, and match any part of a test's path or whole title.
        let path = format!("/{}$", regex::escape(file.argument(dir).trim_start_matches("./")));
        let mut argv = [runner_program(file, dir, self.name()), owned(&["test", &path])].concat();
        argv.extend(script.options(&["--config", "-c", "--project"], &[]));
        argv.extend(file.name.and_then(|name| titles(name).last()).map(|own| format!("--grep={}", regex::escape(own))));
        Some(Invocation { env: script.variables(), ..Invocation::new(argv, dir) }.counting_only(file))
    }

    fn reporting(&self, args: &[String], _report: &str) -> Option<Reporting> {
        let reporting = Reporting::unless(args, &["--reporter"], &["--reporter=list,json"])?;
        Some(Reporting { variable: Some("PLAYWRIGHT_JSON_OUTPUT_NAME"), ..reporting })
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        if output.contains("browserType.launch: Executable doesn't exist") {
            return Reading::Unready(
                "Playwright's browser is not installed; add `npx playwright install` to `install`".into(),
            );
        }
        let totals = regex!(r"(?m)^  \d+ (passed \(.*\)|failed|skipped|flaky)$").find_iter(output);
        let totals = totals.take_while(|_| regex!(r"(?m)^Running \d+ tests? using \d+ worker").is_match(output));
        let printed = || totals.map(|line| Counts::from_summary(line.as_str())).collect();
        report.and_then(of_report).map_or_else(printed, Reading::Counted)
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        regex!(r"\A\s*Error: No tests found").is_match(output)
    }
}

fn of_report(report: &str) -> Option<Results> {
    let report: Value = serde_json::from_str(report).ok()?;
    let (root, mut tests) = (report["config"]["rootDir"].as_str()?, Vec::new());
    // The outermost suites are the files.
    let mut pending: Vec<_> = list(&report["suites"]).map(|file| (file, &file["file"], String::new())).collect();
    while let Some((suite, file, around)) = pending.pop() {
        let within = |inner: &Value| format!("{around}{}", inner["title"].as_str().unwrap_or_default());
        pending.extend(list(&suite["suites"]).map(|inner| (inner, file, within(inner) + " > ")));
        for (spec, test) in list(&suite["specs"]).flat_map(|spec| list(&spec["tests"]).map(move |test| (spec, test))) {
            let outcome = match (test["status"].as_str(), test["expectedStatus"].as_str()) {
                (Some("unexpected"), _) => Outcome::Failed,
                (Some("expected" | "flaky"), Some("passed")) => Outcome::Passed,
                _ => Outcome::Skipped,
            };
            let file = file.as_str().map(|file| format!("{root}/{file}"));
            tests.push(TestResult { file, ..TestResult::new(&within(spec), outcome) });
        }
    }
    let errors = list(&report["errors"]).filter_map(|error| error["message"].as_str());
    let errors = errors.filter(|message| !message.contains("No tests found"));
    Some(tests.into_iter().chain(errors.map(|_| TestResult::new("", Outcome::Unloadable))).collect())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
