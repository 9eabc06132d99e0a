//! mocha.

use std::ops::Range;

use serde_json::Value;

use super::project::{home, runner_program};
use crate::judge::languages::results::{Counts, Outcome, Reading, TestResult, titles};
use crate::judge::languages::runner::{Invocation, Reporting, Runner};
use crate::judge::languages::test_file::TestFile;

/// The options of the project's script that say how tests are loaded and run.
const WITH_VALUE: &[&str] = &[
    "--require",
    "-r",
    "--config",
    "--ui",
    "-u",
    "--timeout",
    "-t",
    "--file",
    "--import",
    "--loader",
    "--node-option",
    "-n",
];
const FLAGS: &[&str] = &["--exit", "--check-leaks", "--no-config"];

pub struct Mocha;

impl Runner for Mocha {
    fn name(&self) -> &'static str {
        "mocha"
    }

    fn is_called(&self, program: &str, _args: &[String]) -> bool {
        matches!(program, "mocha" | "_mocha" | "ts-mocha")
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let (dir, script) = home(file, self.name(), &[".mocharc."])?;
        let name = file.name.map(|name| titles(name).collect::<Vec<_>>().join(" "));
        let mut argv = [runner_program(file, dir, self.name()), script.options(WITH_VALUE, FLAGS)].concat();
        argv.extend(name.map(|name| format!("--grep=(^| ){}$", regex::escape(&name))));
        argv.push(file.argument(dir));
        // mocha also runs the files that its settings list.
        Some(Invocation { env: script.variables(), ..Invocation::new(argv, dir) }.counting_only(file))
    }

    fn tells_files_apart(&self) -> Option<fn(&TestResult, &str) -> bool> {
        Some(TestResult::may_be_in)
    }

    /// Old versions can only print this report.
    fn reporting(&self, args: &[String], _report: &str) -> Option<Reporting> {
        Reporting::unless(args, &["--reporter", "-R"], &["--reporter=json"])
    }

    fn stopping_early(&self) -> &'static [&'static str] {
        &["--bail"]
    }

    fn selecting(&self, names: &[String]) -> Vec<String> {
        vec![format!("--grep={}", names.join("|"))]
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        if let Some((report, _)) = printed_report(output) {
            let lists = [("passes", Outcome::Passed), ("failures", Outcome::Failed), ("pending", Outcome::Skipped)];
            let of_list = |(list, outcome)| tests(&report, list).map(move |test| result(test, outcome));
            return Reading::Counted(lists.into_iter().flat_map(of_list).collect());
        }
        let summaries = regex!(r"(?m)^  \d+ passing \(.*\)\n(?:  \d+ (?:pending|failing)\n)*").find_iter(output);
        let unloaded = regex!(
            r"(?m)^ *Exception during run:|^ +at .*[/\\]mocha[/\\]lib[/\\](esm-utils|nodejs/esm-utils|mocha)\.js"
        );
        match summaries.map(|summary| Counts::from_summary(summary.as_str())).collect() {
            Reading::Unreported if unloaded.is_match(output) => {
                Reading::Counted(Counts::of(Outcome::Unloadable, 1).into())
            }
            totals => totals,
        }
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("Error: No test files found")
    }

    fn readable(&self, mut output: String) -> String {
        if let Some((report, place)) = printed_report(&output) {
            let failure = |test: &Value| {
                let [title, stack] =
                    [&test["fullTitle"], &test["err"]["stack"]].map(|text| text.as_str().unwrap_or_default());
                format!("FAIL {title}\n{stack}\n\n")
            };
            let [passes, pending, failures] =
                ["passes", "pending", "failures"].map(|list| tests(&report, list).count());
            let failed: String = tests(&report, "failures").map(failure).collect();
            output.replace_range(place, &format!("{failed}{passes} passing, {pending} pending, {failures} failing\n"));
        }
        output
    }
}

/// It follows whatever the tests printed.
fn printed_report(output: &str) -> Option<(Value, Range<usize>)> {
    let start = output.rfind("{\n  \"stats\": {")?;
    let mut values = serde_json::Deserializer::from_str(&output[start..]).into_iter();
    Some((values.next()?.ok()?, start..start + values.byte_offset()))
}

fn tests<'a>(report: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    report[list].as_array().into_iter().flatten()
}

fn result(test: &Value, outcome: Outcome) -> TestResult {
    let [title, whole] = ["title", "fullTitle"].map(|key| test[key].as_str().unwrap_or_default());
    let named = TestResult::new(title, outcome).in_suite(whole.strip_suffix(title).map(str::trim_end));
    // A failed hook spoils the tests of any file.
    TestResult { file: test["file"].as_str().filter(|_| !named.is_hook()).map(Into::into), ..named }
}
