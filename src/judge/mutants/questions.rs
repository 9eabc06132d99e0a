//! What is asked of the mutants once each has its result: which tests would catch them, or would have.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;

use anyhow::Result;

use super::labs::{Labs, originals};
use super::stage::{Need, Stage};
use super::switch::Switches;
use super::tally::Entry;
use super::worker::{Task, Worker};
use crate::judge::evidence::MutantResult;
use crate::judge::scenario::{ChangeLab, Job, Planner, TestRef, Tree};
use crate::judge::verdict::{Judging, rewritten_files};

pub struct Questions<'q, 'a> {
    pub change: &'q ChangeLab<'a>,
    pub task: &'q Task<'q>,
    /// One for each mutant.
    pub entries: &'q [Entry<'q>],
}

impl Questions<'_, '_> {
    /// Whether all were tried, and each that was caught gets past these stages.
    pub fn only_others_catch(&self, stages: &[Stage]) -> Result<bool> {
        let own = BTreeSet::from_iter(stages.iter().flat_map(Stage::tests));
        let caught = self.with(MutantResult::Caught);
        let has_caught = self.entries.iter().any(|entry| {
            entry
                .attempt
                .catcher()
                .is_some_and(|test| own.contains(test))
        });
        if stages.is_empty() || has_caught {
            return Ok(false);
        }
        self.holds_for_all(&caught, originals(self.task, &caught), &|worker, at| {
            worker.gets_past(at, stages)
        })
    }

    /// Whether all were tried, and the base's version of the rewritten tests misses each survivor too.
    pub fn old_tests_miss_too(&self, judging: &Judging, planner: &Planner) -> Result<bool> {
        let survivors = self.with(MutantResult::Survived);
        let paths = rewritten_files(judging);
        let files = paths.iter().map(|path| {
            judging
                .contents
                .file(path)
                .filter(|file| file.is_test() && !file.is_deleted)
        });
        let Some((files, run)) = Option::<Vec<_>>::from_iter(files)
            .filter(|files| !files.is_empty())
            .zip(judging.record.old_on_new_code.first())
        else {
            return Ok(false);
        };
        let calls = planner.calls(&Vec::from_iter(
            paths.iter().map(|path| TestRef::file(path)),
        ));
        let stages = Vec::from_iter(
            calls
                .into_iter()
                .map(|call| Stage::new(Job::Tests(call).on(Tree::Change), run, Need::Required)),
        );
        let old = Vec::from_iter(
            files
                .iter()
                .map(|file| (file.path.clone(), file.before.clone())),
        );
        let mut texts = originals(self.task, &survivors);
        texts.extend(
            files
                .iter()
                .map(|file| (file.path.clone(), file.after.clone())),
        );
        self.holds_for_all(&survivors, texts, &|worker, at| {
            worker.gets_past_old(&self.task.all[at], &stages, &old)
        })
    }

    fn with(&self, result: MutantResult) -> Vec<usize> {
        (0..self.entries.len())
            .filter(|at| self.entries[*at].attempt.result() == result)
            .collect()
    }

    /// Not for none, nor for a sample.
    fn holds_for_all(
        &self,
        mutants: &[usize],
        originals: BTreeMap<String, String>,
        holds: &dyn Fn(&mut Worker, usize) -> Result<bool>,
    ) -> Result<bool> {
        if mutants.is_empty() || !self.with(MutantResult::NotRun).is_empty() {
            return Ok(false);
        }
        let labs = Labs::one(self.change, originals)?;
        let answer = thread::scope(|scope| {
            let mut worker = Worker::new(scope, self.task, &labs.all[0], Switches::default());
            let mut answers = mutants.iter().map(|at| holds(&mut worker, *at));
            answers
                .find(|answer| !matches!(answer, Ok(true)))
                .unwrap_or(Ok(true))
        });
        labs.all[0].close()?;
        answer
    }
}
