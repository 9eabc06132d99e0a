//! JUnit XML, which nearly every runner can write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::folder::read_text;
use super::results::{Outcome, Results, TestResult};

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
    Some(document.descendants().filter(|node| node.has_tag_name("testcase")).map(result).collect())
}

/// A report file, or a folder of them, as it was before a run. What the run does not write is stale.
pub struct ReportFiles {
    path: PathBuf,
    before: BTreeSet<(PathBuf, SystemTime)>,
}

impl ReportFiles {
    pub fn before_run(path: PathBuf) -> Self {
        Self { before: stamps(&path), path }
    }

    /// One that is too large, or no plain file, is empty.
    pub fn written(&self) -> Vec<String> {
        let read = |file: &Path| {
            let found = file.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_REPORT_BYTES);
            found.map(|_| read_text(file)).unwrap_or_default()
        };
        let stamps = stamps(&self.path).into_iter();
        stamps.filter(|stamp| !self.before.contains(stamp)).map(|(file, _)| read(&file)).collect()
    }
}

fn stamps(path: &Path) -> BTreeSet<(PathBuf, SystemTime)> {
    let is_xml = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "xml");
    let files = match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(is_xml).collect(),
        Err(_) => vec![path.to_owned()],
    };
    files.into_iter().filter_map(|file| Some((file.clone(), file.metadata().ok()?.modified().ok()?))).collect()
}
