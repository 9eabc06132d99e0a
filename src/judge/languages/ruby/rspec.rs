//! RSpec.

use std::path::Path;

use serde_json::Value;

use crate::judge::languages::results::{Counts, Outcome, Reading, Results, TestResult, titles};
use crate::judge::languages::runner::{Invocation, Reporting, Runner};
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

pub struct RSpec;

pub fn is_spec(file: &TestFile) -> bool {
    file.path.to_string_lossy().ends_with("_spec.rb")
}

impl Runner for RSpec {
    fn name(&self) -> &'static str {
        "rspec"
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let dir = file.nearest(&[".rspec", "Gemfile"]).unwrap_or(Path::new(""));
        let mut argv =
            owned(if file.nearest(&["Gemfile"]).is_some() { &["bundle", "exec", "rspec"] } else { &["rspec"] });
        let title = file.name.and_then(|name| titles(name).last()).map(str::to_owned);
        argv.extend(title.iter().map(|title| format!("--example={title}")));
        argv.push(file.argument(dir));
        // RSpec takes every example whose description contains the text. A group's name is in its examples' suite.
        let wanted = title.map(|title| {
            Box::new(move |test: &TestResult| {
                let in_group = test.suite.as_ref().is_some_and(|suite| suite.contains(&title));
                test.name == title || in_group || test.outcome == Outcome::Unloadable
            }) as _
        });
        is_spec(file).then(|| Invocation { wanted, ..Invocation::new(argv, dir) })
    }

    fn tells_files_apart(&self) -> Option<fn(&TestResult, &str) -> bool> {
        Some(TestResult::may_be_in)
    }

    fn reporting(&self, args: &[String], report: &str) -> Option<Reporting> {
        Reporting::unless(
            args,
            &["-f", "--format", "-o", "--out"],
            &["--format=progress", "--format=json", "--out", report],
        )
    }

    fn stopping_early(&self) -> &'static [&'static str] {
        &["--fail-fast"]
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        let summaries =
            regex!(r"(?m)^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?(?:, (\d+) errors? occurred)?");
        let summary = |found: regex::Captures| {
            let [all, failed, skipped, unloadable] = [1, 2, 3, 4]
                .map(|group| found.get(group).and_then(|count| count.as_str().parse().ok()).unwrap_or(0usize));
            Counts { passed: all.saturating_sub(failed).saturating_sub(skipped), failed, skipped, unloadable }
        };
        report.and_then(of_report).unwrap_or_else(|| summaries.captures_iter(output).map(summary).collect())
    }
}

fn of_report(report: &str) -> Option<Reading> {
    let report: Value = serde_json::from_str(report).ok()?;
    let examples = report["examples"].as_array()?;
    let result = |example: &Value| {
        let outcome = match example["status"].as_str() {
            Some("passed") => Outcome::Passed,
            Some("failed") => Outcome::Failed,
            _ => Outcome::Skipped,
        };
        let [name, whole, id] =
            ["description", "full_description", "id"].map(|key| example[key].as_str().unwrap_or_default());
        // A shared example's `file_path` is where it is defined, and its id says where it is used.
        let file = id.rsplit_once('[').map(|(file, _)| file.to_owned());
        TestResult { file, ..TestResult::new(name, outcome).in_suite(whole.strip_suffix(name).map(str::trim_end)) }
    };
    let outside = report["summary"]["errors_outside_of_examples_count"].as_u64().is_some_and(|count| count > 0);
    let results: Results =
        examples.iter().map(result).chain(outside.then(|| TestResult::new("", Outcome::Unloadable))).collect();
    // An example that calls `exit` gets no result of its own.
    let is_cut_short = examples.iter().any(|example| example["status"].as_str().is_none_or(str::is_empty));
    Some(Reading::Counted(results).unless_cut_short(is_cut_short))
}
