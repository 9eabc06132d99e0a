//! JUnit XML, which nearly every runner can write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::results::{Outcome, Results, TestResult};
use crate::sys::files::read_text;
use crate::sys::files::walk::{files_in, in_projects};

const MAX_REPORT_BYTES: u64 = 64 << 20;

/// Reads the test cases themselves, since runners disagree on what the totals mean.
pub fn results(xml: &str) -> Option<Results> {
    let document = roxmltree::Document::parse(xml).ok()?;
    let result = |case: roxmltree::Node| {
        let child = |name| case.children().find(|child| child.has_tag_name(name));
        let outcome = match child("failure").or_else(|| child("error")) {
            Some(problem) if problem.attribute("message") == Some("collection failure") => Outcome::Unloadable,
            Some(_) => Outcome::Failed,
            None if child("skipped").is_some() => Outcome::Skipped,
            None if matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped")) => Outcome::Skipped,
            None => Outcome::Passed,
        };
        let test = TestResult::new(case.attribute("name").unwrap_or_default(), outcome);
        TestResult { file: case.attribute("file").map(Into::into), ..test.in_suite(case.attribute("classname")) }
    };
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase")).map(result);
    let mut results: Results = cases.collect();
    // A failed set-up or tear-down may belong to no case.
    let is_broken = |suite: &roxmltree::Node| {
        let counted =
            |total| suite.attribute(total).is_some_and(|count| count.parse().is_ok_and(|count: u64| count > 0));
        suite.children().any(|child| child.has_tag_name("error") || child.has_tag_name("failure"))
            || counted("errors")
            || counted("failures")
    };
    let mut suites =
        document.descendants().filter(|node| node.has_tag_name("testsuite") || node.has_tag_name("testsuites"));
    if !results.counts().has_failed()
        && let Some(suite) = suites.find(is_broken)
    {
        results.tests.push(TestResult::new(suite.attribute("name").unwrap_or_default(), Outcome::Failed));
    }
    Some(results)
}

/// Report files as they were before a run. What the run does not write is stale.
pub struct ReportFiles {
    path: PathBuf,
    folders: Vec<&'static str>,
    before: BTreeSet<(PathBuf, SystemTime)>,
}

impl ReportFiles {
    /// `path` is a file, or a folder of them. With `folders`, they are those of each project in `path` instead.
    pub fn before_run(path: PathBuf, folders: Vec<&'static str>) -> Self {
        let files = Self { path, folders, before: BTreeSet::new() };
        Self { before: files.stamps(), ..files }
    }

    /// One that is too large is empty.
    pub fn written(&self) -> Vec<String> {
        let read = |file: &Path| {
            let fits = file.metadata().is_ok_and(|found| found.len() <= MAX_REPORT_BYTES);
            if fits { read_text(file) } else { String::new() }
        };
        self.stamps().difference(&self.before).map(|(file, _)| read(file)).collect()
    }

    fn stamps(&self) -> BTreeSet<(PathBuf, SystemTime)> {
        let places =
            if self.folders.is_empty() { vec![self.path.clone()] } else { in_projects(&self.path, &self.folders) };
        let is_report = |file: &PathBuf| *file == self.path || file.extension().is_some_and(|end| end == "xml");
        let files = places.iter().flat_map(|place| files_in(place)).filter(is_report);
        files.filter_map(|file| Some((file.clone(), file.metadata().ok()?.modified().ok()?))).collect()
    }
}
