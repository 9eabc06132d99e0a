//! RSpec.

use crate::judge::languages::results::{Counts, Reading, Results};
use crate::judge::languages::runner::{Invocation, Runner};
use crate::judge::languages::selection::{
    Only, has_option, with_options, without_operands, without_options,
};
use crate::judge::languages::test_id::{Outcome, TestResult};
use std::path::Path;

use serde_json::Value;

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
        let dir = file
            .nearest(&[".rspec", "Gemfile"])
            .unwrap_or(Path::new(""));
        let argv = owned(if file.nearest(&["Gemfile"]).is_some() {
            &["bundle", "exec", "rspec"]
        } else {
            &["rspec"]
        });
        is_spec(file).then(|| Invocation::new(argv, dir))
    }

    /// It takes every example whose description contains one of the texts.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let files = only.files();
        let args = if files.is_empty() {
            args.to_vec()
        } else {
            [files, without_operands(args, &[])].concat()
        };
        let titles = only
            .titles()
            .into_iter()
            .flatten()
            .filter_map(<[String]>::last);
        with_options(
            &args,
            &Vec::from_iter(titles.map(|title| format!("--example={title}"))),
        )
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let ours: &[&str] = if stops {
            &["--fail-fast"]
        } else {
            &["--no-fail-fast"]
        };
        with_options(&without_options(args, &["--fail-fast"], &[]), ours)
    }

    fn reporting(&self, args: &[String], report: &str, _reporters: &Path) -> Option<Vec<String>> {
        let printed = (!has_option(args, &["-f", "--format"])).then_some("--format=progress");
        Some(with_options(
            args,
            &Vec::from_iter(
                printed
                    .into_iter()
                    .chain(["--format=json", "--out", report]),
            ),
        ))
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        let summaries = regex!(
            r"(?m)^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?(?:, (\d+) errors? occurred)?"
        );
        let summary = |found: regex::Captures| {
            let [all, failed, skipped, unloadable] = [1, 2, 3, 4].map(|group| {
                found
                    .get(group)
                    .and_then(|count| count.as_str().parse().ok())
                    .unwrap_or(0usize)
            });
            Counts {
                passed: all.saturating_sub(failed).saturating_sub(skipped),
                failed,
                skipped,
                unloadable,
            }
        };
        report
            .and_then(of_report)
            .unwrap_or_else(|| summaries.captures_iter(output).map(summary).collect())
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
        let [name, whole, id] = ["description", "full_description", "id"]
            .map(|key| example[key].as_str().unwrap_or_default());
        // A shared example's `file_path` is where it is defined, and its id says where it is used.
        let file = id.rsplit_once('[').map(|(file, _)| file);
        TestResult::new(
            [
                whole.strip_suffix(name).unwrap_or_default().trim_end(),
                name,
            ],
            outcome,
        )
        .in_file(file)
    };
    let outside = report["summary"]["errors_outside_of_examples_count"]
        .as_u64()
        .is_some_and(|count| count > 0);
    let results: Results = examples
        .iter()
        .map(result)
        .chain(outside.then(|| TestResult::untitled(Outcome::Unloadable)))
        .collect();
    // An example that calls `exit` gets no result of its own.
    let is_cut_short = examples
        .iter()
        .any(|example| example["status"].as_str().is_none_or(str::is_empty));
    Some(Reading::Counted(results).unless_cut_short(is_cut_short))
}
