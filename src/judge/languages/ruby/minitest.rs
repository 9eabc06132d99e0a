//! minitest, started by `rake test`, `rails test` or `ruby FILE`. In its verbose mode it prints a line for each test.

use std::path::Path;

use super::rspec::{RSpec, is_spec};
use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{Only, without_operands};
use crate::judge::languages::test_file::TestFile;
use crate::judge::languages::test_id::{Outcome, TestResult};
use crate::sys::shell::owned;

/// Loads the files that follow it, and leaves the options to minitest.
const LOAD_FILES: &str =
    "ARGV.reject! { |word| word.end_with?('.rb') && require(File.expand_path(word)) }";

pub struct Minitest;

impl Runner for Minitest {
    fn name(&self) -> &'static str {
        "minitest"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        let is_test_file =
            |arg: &String| regex!(r"(^|/)(test_[^/]*|[^/]*_test)\.rb$").is_match(arg);
        match program {
            "rake" | "rails" => args.first().is_some_and(|task| task == "test"),
            "ruby" => args
                .iter()
                .any(|arg| arg == LOAD_FILES || is_test_file(arg)),
            _ => false,
        }
    }

    fn habits(&self) -> Habits {
        Habits {
            runs_only_given_files: true,
            ..Habits::default()
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let dir = file
            .nearest(&["Gemfile", "Rakefile"])
            .unwrap_or(Path::new(""));
        let bundler: &[&str] = if file.nearest(&["Gemfile"]).is_some() {
            &["bundle", "exec"]
        } else {
            &[]
        };
        let argv = [
            bundler,
            &["ruby", "-Ilib", "-Itest", "-e", LOAD_FILES, "--"],
        ]
        .concat();
        let is_ours = !is_spec(file) && !file.source.contains("Test::Unit");
        is_ours.then(|| Invocation::new(owned(&argv), dir))
    }

    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        match &only.files()[..] {
            [] => args.to_vec(),
            files if args.iter().any(|arg| arg == LOAD_FILES) => [args, files].concat(),
            // rake reads this variable, and Rails its own arguments.
            files if args[0] == "test" && only.root.join(only.dir).join("bin/rails").exists() => {
                [&args[..1], files, &without_operands(&args[1..], &[])].concat()
            }
            files if args[0] == "test" => {
                [args, &[format!("TEST={{{}}}", files.join(","))]].concat()
            }
            _ => args.to_vec(),
        }
    }

    fn reporting(&self, args: &[String], _report: &str, _reporters: &Path) -> Option<Vec<String>> {
        let is_rake = args[0] == "test" && !Path::new("bin/rails").exists();
        Some(
            [
                args,
                &[if is_rake {
                    "TESTOPTS=--verbose"
                } else {
                    "--verbose"
                }
                .into()],
            ]
            .concat(),
        )
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let summaries = regex!(
            r"(?m)^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors, (\d+) (?:skips|pendings)"
        );
        let summary = |found: regex::Captures| {
            let [all, failures, errors, skipped] = found
                .extract()
                .1
                .map(|count| count.parse().unwrap_or(0usize));
            let failed = failures.saturating_add(errors);
            Counts {
                passed: all.saturating_sub(failed).saturating_sub(skipped),
                failed,
                skipped,
                unloadable: 0,
            }
        };
        match Reading::from_iter(summaries.captures_iter(output).map(summary)) {
            Reading::Unreported
                if regex!(r"(?m)\((Load|Name|Syntax|NoMethod)Error\)$|^File does not exist: ")
                    .is_match(output) =>
            {
                Reading::Counted(Counts::of(Outcome::Unloadable, 1).into())
            }
            // A task of that name may start any runner.
            Reading::Unreported => Some(RSpec.read(output, None))
                .filter(|reading| reading.results().is_some())
                .unwrap_or(Reading::NotCounted),
            totals => totals.naming(tests(output)),
        }
    }

    fn claim(&self, file: &TestFile, results: &mut [TestResult]) {
        let groups =
            regex!(r#"(?m)^\s*(?:class|describe)[ (]+["']?([^"'\n<]+?)["']?\)?(?: *<| do|$)"#);
        let names = Vec::from_iter(
            groups
                .captures_iter(&file.source)
                .map(|found| format!("::{}", &found[1])),
        );
        for result in results {
            let suite = format!("::{}", result.id.suite.as_deref().unwrap_or_default());
            let is_its = names.iter().any(|name| suite.ends_with(name));
            result
                .sources
                .extend(is_its.then(|| file.path.display().to_string()));
        }
    }
}

/// What a test prints stands between its name and its time.
fn tests(output: &str) -> Vec<TestResult> {
    let lines = regex!(r"(?m)^(\S.*?)#(test_.*?) = (?s:.*?)[\d.]+ s = ([.FES])$");
    let test = |found: regex::Captures| {
        let [suite, method, mark] = found.extract().1;
        let outcome = match mark {
            "." => Outcome::Passed,
            "S" => Outcome::Skipped,
            _ => Outcome::Failed,
        };
        let title = regex!(r"^test_\d{4}_").replace(method, "");
        let error = (mark == "E")
            .then(|| output.split_once(&format!("{suite}#{method}:\n")))
            .flatten();
        TestResult {
            lacks_name: error.is_some_and(|(_, error)| {
                regex!(r"^(NameError|NoMethodError): [^\n]*")
                    .find(error)
                    .is_some_and(|line| !line.as_str().contains(" for nil"))
            }),
            ..TestResult::new([title], outcome).in_suite(Some(suite))
        }
    };
    lines.captures_iter(output).map(test).collect()
}
