//! Which of a change's code and data the tests got to, and which tests those were.

use std::collections::BTreeSet;

use super::record::Record;
use crate::judge::change::Role;
use crate::judge::contents::Contents;
use crate::judge::languages::dialect;
use crate::judge::reach::{FileCode, Hits, Point, PointKind, Reacher};
use crate::judge::scenario::{Job, TestRef};

pub struct Reach<'a> {
    contents: &'a Contents,
    pub hits: Hits,
    /// What no probe has noted did not run.
    pub is_whole: bool,
    /// The watched files that tests or proofs opened.
    pub read: BTreeSet<&'a String>,
    /// They opened no other.
    pub is_read_whole: bool,
    pub built_from: &'a BTreeSet<String>,
    /// The tests that ran changed code.
    reachers: BTreeSet<Reacher>,
    /// Any test may have, for all that caf knows.
    is_open_to_all: bool,
}

impl<'a> Reach<'a> {
    pub fn of(record: &'a Record, contents: &'a Contents) -> Self {
        let (tests, others): (Vec<_>, Vec<_>) = record
            .trials
            .iter()
            .partition(|trial| trial.runs.first.is_of_tests());
        let proofs = Vec::from_iter(
            others
                .iter()
                .filter(|trial| matches!(trial.job, Job::Command(_))),
        );
        let has_run_all = record.set_up.passed()
            && record.unfinished.is_empty()
            && record.answers.values().all(Result::is_ok)
            && tests.iter().all(|trial| !trial.runs.first.timed_out() && trial.runs.first.why_tests_say_nothing().is_none())
            // The project may have tests that caf knows no way to run.
            && (!tests.is_empty() || !proofs.is_empty());
        let reads = Vec::from_iter(
            tests
                .iter()
                .chain(proofs.iter().copied())
                .map(|trial| &trial.runs.first.read),
        );
        let mut reach = Self {
            contents,
            hits: record.hits(),
            is_whole: has_run_all && record.has_probed_all && proofs.is_empty(),
            is_read_whole: has_run_all && reads.iter().all(|read| read.is_some()),
            read: reads.into_iter().flatten().flatten().collect(),
            built_from: &record.built_from,
            reachers: BTreeSet::new(),
            is_open_to_all: false,
        };
        let changed = contents.code.iter().flat_map(changed_points);
        reach.reachers = changed
            .flat_map(|point| reach.hits.of(point.probe))
            .cloned()
            .collect();
        reach.is_open_to_all = reach.has_unseen_way();
        reach
    }

    /// Whether a test can get to the change where no probe tells which test it is.
    fn has_unseen_way(&self) -> bool {
        let contents = self.contents;
        let has_unprobed_change = |code: &FileCode| {
            code.has_changed_declarations && !dialect(&code.path).probe.runs_at_load
        };
        (!self.is_whole
            && contents
                .code
                .iter()
                .any(|code| changed_points(code).next().is_some()))
            || contents.code.iter().any(has_unprobed_change)
            || contents.unprobed_paths().any(|path| {
                !self.is_read_whole || self.read.contains(path) || self.built_from.contains(path)
            })
            || contents.paths_with(Role::Dependencies).next().is_some()
            || contents.submodule.is_some()
    }

    /// Whether the test may have run or read something that changed. With no name, any of its file.
    pub fn may_be_by(&self, path: &str, name: Option<&str>) -> bool {
        let exactly = Reacher {
            file: path.into(),
            name: name.unwrap_or_default().into(),
        };
        self.is_open_to_all
            || self.reachers.contains(&exactly)
            || self
                .reachers
                .iter()
                .any(|one| one.may_be_in(path) && name.is_none_or(|name| one.may_be_named(name)))
    }
}

/// Loading a file runs something that changed only if a declaration did.
pub fn changed_points(code: &FileCode) -> impl Iterator<Item = &Point> {
    code.points
        .iter()
        .filter(|point| point.kind != PointKind::Load || code.has_changed_declarations)
}

/// The test files that reach the change, if caf knows them all.
pub fn reaching_files(record: &Record, reach: &Reach) -> Option<Vec<TestRef>> {
    let contents = reach.contents;
    let results = record
        .trials
        .iter()
        .flat_map(|trial| trial.runs.first.tests());
    let files = BTreeSet::from_iter(results.filter_map(|test| test.id.file.as_deref()));
    let is_known =
        |one: &Reacher| !one.file.is_empty() && files.iter().any(|file| one.may_be_in(file));
    let by_file = BTreeSet::from_iter(reach.reachers.iter().map(|one| Reacher {
        name: String::new(),
        ..one.clone()
    }));
    let has_only_deletions = contents
        .code
        .iter()
        .any(|code| changed_points(code).next().is_none())
        || contents.files.iter().any(|file| file.is_deleted);
    (!reach.is_open_to_all && !has_only_deletions && by_file.iter().all(is_known)).then(|| {
        let reaching = files
            .iter()
            .filter(|file| by_file.iter().any(|one| one.may_be_in(file)));
        reaching.map(|file| TestRef::file(file)).collect()
    })
}
