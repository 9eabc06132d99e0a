//! mocha.

use std::path::Path;

use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Invocation, Runner};
use crate::judge::languages::selection::{
    Only, has_option, with_options, without_operands, without_options,
};
use crate::judge::languages::test_id::{Outcome, TestResult};
use std::ops::Range;

use serde_json::Value;

use super::project::{home, runner_program};
use crate::judge::languages::test_file::TestFile;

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
        let arguments = script.arguments(
            &["--watch", "-w", "--invert"],
            &["--grep", "-g", "--fgrep", "-f"],
        );
        let argv = [runner_program(file, dir, self.name()), arguments].concat();
        Some(Invocation {
            env: script.variables(),
            ..Invocation::new(argv, dir)
        })
    }

    /// It also runs the files that its settings list.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let mut args = args.to_vec();
        if let files @ [_, ..] = &only.files()[..] {
            args = [
                files,
                &without_operands(&args, &["--recursive", "--exit", "--check-leaks", "--bail"]),
            ]
            .concat();
        }
        let names = only
            .title_pattern()
            .filter(|_| !has_option(&args, &["--grep", "-g", "--fgrep", "-f", "--invert"]));
        with_options(
            &args,
            &Vec::from_iter(names.map(|pattern| format!("--grep=(?:{pattern})"))),
        )
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let ours: &[&str] = if stops { &["--bail"] } else { &["--no-bail"] };
        with_options(&without_options(args, &["--bail", "-b"], &[]), ours)
    }

    /// Old versions can only print this report.
    fn reporting(&self, args: &[String], _report: &str, _reporters: &Path) -> Option<Vec<String>> {
        let options = [
            "--reporter",
            "-R",
            "--reporter-option",
            "--reporter-options",
            "-O",
        ];
        Some(with_options(
            &without_options(args, &[], &options),
            &["--reporter=json"],
        ))
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        if let Some((report, _)) = printed_report(output) {
            let lists = [
                ("passes", Outcome::Passed),
                ("failures", Outcome::Failed),
                ("pending", Outcome::Skipped),
            ];
            let of_list =
                |(list, outcome)| tests(&report, list).map(move |test| result(test, outcome));
            return Reading::Counted(lists.into_iter().flat_map(of_list).collect());
        }
        let summaries = regex!(r"(?m)^  \d+ passing \(.*\)\n(?:  \d+ (?:pending|failing)\n)*")
            .find_iter(output);
        let unloaded = regex!(
            r"(?m)^ *Exception during run:|^ +at .*[/\\]mocha[/\\]lib[/\\](esm-utils|nodejs/esm-utils|mocha)\.js"
        );
        match summaries
            .map(|summary| Counts::from_summary(summary.as_str()))
            .collect()
        {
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
                let [title, stack] = [&test["fullTitle"], &test["err"]["stack"]]
                    .map(|text| text.as_str().unwrap_or_default());
                format!("FAIL {title}\n{stack}\n\n")
            };
            let [passes, pending, failures] =
                ["passes", "pending", "failures"].map(|list| tests(&report, list).count());
            let failed: String = tests(&report, "failures").map(failure).collect();
            output.replace_range(
                place,
                &format!("{failed}{passes} passing, {pending} pending, {failures} failing\n"),
            );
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
    let result = TestResult::new(
        [
            whole.strip_suffix(title).unwrap_or_default().trim_end(),
            title,
        ],
        outcome,
    );
    // A failed hook spoils the tests of any file, and no filter by name selects it.
    if regex!(r#"^"(before|after) (all|each)" hook"#).is_match(title) {
        return TestResult::untitled(outcome);
    }
    super::failure::explained(
        result.in_file(test["file"].as_str()),
        test["err"]["stack"].as_str(),
    )
}
