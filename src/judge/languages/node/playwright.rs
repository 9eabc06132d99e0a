//! Playwright's test runner.

use std::path::Path;

use crate::judge::languages::results::{Counts, Reading, Results};
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{
    Only, escaped, with_options, without_operands, without_options,
};
use crate::judge::languages::test_id::{Outcome, TestResult};
use serde_json::Value;

use super::project::{home, runner_program};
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
        let arguments = script.arguments(
            &["--ui", "--headed", "-u", "--update-snapshots"],
            &["--grep", "-g", "--shard"],
        );
        let argv = [
            runner_program(file, dir, self.name()),
            owned(&["test"]),
            without_operands(&arguments, &[]),
        ]
        .concat();
        Some(Invocation {
            env: script.variables(),
            ..Invocation::new(argv, dir)
        })
    }

    fn habits(&self) -> Habits {
        Habits {
            isolates_files: true,
            report_variable: Some("PLAYWRIGHT_JSON_OUTPUT_NAME"),
            ..Habits::default()
        }
    }

    /// Files and titles are both patterns, which match any part.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let files = only.fewest_files().into_iter();
        let files = files.map(|file| {
            format!(
                "/{}$",
                escaped(file.trim_start_matches("./").trim_start_matches('/'))
            )
        });
        let names = only
            .title_pattern()
            .map(|pattern| format!("--grep={pattern}"));
        [
            owned(&["test"]),
            files.collect(),
            without_operands(args, &[]),
            Vec::from_iter(names),
        ]
        .concat()
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let ours: &[&str] = if stops { &["-x"] } else { &[] };
        with_options(&without_options(args, &["-x"], &["--max-failures"]), ours)
    }

    fn reporting(&self, args: &[String], _report: &str, _reporters: &Path) -> Option<Vec<String>> {
        Some(with_options(
            &without_options(args, &[], &["--reporter"]),
            &["--reporter=list,json"],
        ))
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        if output.contains("browserType.launch: Executable doesn't exist") {
            return Reading::Unready(
                "Playwright's browser is not installed; add `npx playwright install` to `install`"
                    .into(),
            );
        }
        let totals = regex!(r"(?m)^  \d+ (passed \(.*\)|failed|skipped|flaky)$").find_iter(output);
        let totals = totals
            .take_while(|_| regex!(r"(?m)^Running \d+ tests? using \d+ worker").is_match(output));
        let printed = || {
            totals
                .map(|line| Counts::from_summary(line.as_str()))
                .collect()
        };
        report
            .and_then(of_report)
            .map_or_else(printed, Reading::Counted)
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        regex!(r"\A\s*Error: No tests found").is_match(output)
    }
}

fn of_report(report: &str) -> Option<Results> {
    let report: Value = serde_json::from_str(report).ok()?;
    let (root, mut tests) = (report["config"]["rootDir"].as_str()?, Vec::new());
    // The outermost suites are the files.
    let mut pending: Vec<_> = list(&report["suites"])
        .map(|file| (file, &file["file"], Vec::new()))
        .collect();
    while let Some((suite, file, around)) = pending.pop() {
        let within = |inner: &Value| {
            [
                &around[..],
                &[inner["title"].as_str().unwrap_or_default().to_owned()],
            ]
            .concat()
        };
        pending.extend(list(&suite["suites"]).map(|inner| (inner, file, within(inner))));
        for (spec, test) in list(&suite["specs"])
            .flat_map(|spec| list(&spec["tests"]).map(move |test| (spec, test)))
        {
            let outcome = match (test["status"].as_str(), test["expectedStatus"].as_str()) {
                (Some("unexpected"), _) => Outcome::Failed,
                (Some("expected" | "flaky"), Some("passed")) => Outcome::Passed,
                _ => Outcome::Skipped,
            };
            let file = file.as_str().map(|file| format!("{root}/{file}"));
            tests.push(TestResult::new(within(spec), outcome).in_file(file.as_deref()));
        }
    }
    let errors = list(&report["errors"]).filter_map(|error| error["message"].as_str());
    let errors = errors.filter(|message| !message.contains("No tests found"));
    Some(
        tests
            .into_iter()
            .chain(errors.map(|_| TestResult::untitled(Outcome::Unloadable)))
            .collect(),
    )
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
