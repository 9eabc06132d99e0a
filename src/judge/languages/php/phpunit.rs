//! PHPUnit.

use std::collections::BTreeSet;
use std::path::Path;

use crate::judge::languages::junit;
use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Invocation, Runner};
use crate::judge::languages::selection::{Only, has_option, without_operands, without_options};
use crate::judge::languages::test_file::TestFile;
use crate::judge::languages::test_id::{Outcome, TestResult, function_name};

pub const SETTINGS: &[&str] = &["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];
const FLAGS: &[&str] = &["--testdox", "--no-coverage", "--verbose", "--debug"];

pub struct PhpUnit;

impl Runner for PhpUnit {
    fn name(&self) -> &'static str {
        "phpunit"
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let dir = file
            .nearest(SETTINGS)
            .or_else(|| file.nearest(&["composer.json"]))
            .unwrap_or(Path::new(""));
        let program = file
            .program_above(dir, "vendor/bin/phpunit")
            .unwrap_or("phpunit".into());
        file.source
            .contains("class ")
            .then(|| Invocation::new(vec![program], dir))
    }

    /// Before version 10 it takes one path. So several files are their common folder, with a filter for their classes.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let files = only.files();
        let paths = Vec::from_iter(files.iter().map(Path::new));
        let classes = Vec::from_iter(paths.iter().filter_map(|path| path.file_stem()?.to_str()));
        let methods = only.titles().map(|all| {
            BTreeSet::from_iter(
                all.iter()
                    .filter_map(|titles| Some(function_name(titles.last()?))),
            )
        });
        let filter = match methods {
            Some(methods) => Some(format!(r"/::({})\b/", Vec::from_iter(methods).join("|"))),
            None => (files.len() > 1).then(|| format!(r"/\b({})::/", classes.join("|"))),
        };
        let filter = filter.filter(|_| !has_option(args, &["--filter"]));
        let mut narrowed = Vec::from_iter(filter.map(|filter| format!("--filter={filter}")));
        let common = paths.first().and_then(|first| {
            first
                .ancestors()
                .find(|place| paths.iter().all(|path| path.starts_with(place)))
        });
        match common.filter(|place| *place != Path::new("")) {
            Some(place) => narrowed.extend(
                without_operands(args, FLAGS)
                    .into_iter()
                    .chain([place.display().to_string()]),
            ),
            None => narrowed.extend_from_slice(args),
        }
        narrowed
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let others = without_options(
            args,
            &["--stop-on-failure", "--stop-on-error", "--stop-on-defect"],
            &[],
        );
        stops
            .then(|| "--stop-on-failure".into())
            .into_iter()
            .chain(others)
            .collect()
    }

    fn reporting(&self, args: &[String], report: &str, _reporters: &Path) -> Option<Vec<String>> {
        Some(
            [
                vec![format!("--log-junit={report}")],
                without_options(args, &[], &["--log-junit"]),
            ]
            .concat(),
        )
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        if let Some(results) = report.and_then(junit::results) {
            return Reading::Counted(results.tests.into_iter().map(in_cafs_terms).collect());
        }
        if regex!(r"(?m)^(PHP )?(Fatal|Parse) error: |^An error occurred inside PHPUnit|^Error in bootstrap").is_match(output) {
            return Reading::Counted(Counts::of(Outcome::Unloadable, 1).into());
        }
        regex!(r"(?m)^(?:OK \(|Tests: )(\d+)(.*)")
            .captures_iter(output)
            .map(|found| totals(&found[1], &found[2]))
            .collect()
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No tests executed!")
    }
}

fn totals(all: &str, details: &str) -> Counts {
    let sum = |parts: &regex::Regex| {
        parts
            .captures_iter(details)
            .filter_map(|found| found[1].parse().ok())
            .fold(0, usize::saturating_add)
    };
    let failed = sum(regex!(r"(?:Errors|Failures): (\d+)"));
    let skipped = sum(regex!(r"(?:Skipped|Incomplete): (\d+)"));
    Counts {
        passed: all
            .parse()
            .unwrap_or(0usize)
            .saturating_sub(failed)
            .saturating_sub(skipped),
        failed,
        skipped,
        unloadable: 0,
    }
}

fn in_cafs_terms(mut test: TestResult) -> TestResult {
    for title in &mut test.id.titles {
        *title = regex!(r" with data set (.*)")
            .replace(title, "[$1]")
            .into_owned();
    }
    let is_missing = regex!(
        r"(?m)^Error: (Call to undefined (function|method)|Class \S+ not found|Undefined constant)"
    );
    test.lacks_name = test
        .message
        .as_ref()
        .is_some_and(|message| is_missing.is_match(message));
    test
}
