//! Takes what failed with the change to the base, and no more of it than that.

use anyhow::Result;

use crate::judge::contents::Contents;
use crate::judge::languages::{Reading, TestId};
use crate::judge::scenario::{
    ChangeLab, Expectation, Job, OutOfTime, Reason, Run, Scenario, TestRef, Tree, Trees, shown,
};
use crate::judge::verdict::{Judging, Record, Trial, is_named, offending_writes};
use crate::sys::config::BaselineMode;
use crate::sys::shell;

pub fn try_on_base(
    lab: &ChangeLab,
    trees: &mut Trees,
    record: &mut Record,
    contents: &Contents,
) -> Result<()> {
    if record.baseline == BaselineMode::Off || lab.diff.base.is_err() {
        return Ok(());
    }
    if let Some(failed) = record.set_up.failure() {
        if !is_new(lab, &failed.command) {
            if trees.switch_to(Tree::Base)? == Some(Reason::OutOfTime) {
                return Err(OutOfTime(failed.command.clone()).into());
            }
            let mut on_base = trees.set_up().failure().cloned();
            // The base may have a command of its own for the same step.
            let lines = lab.config.install_and_setup();
            if let Some(own) = on_base
                .as_mut()
                .filter(|own| !lines.iter().any(|line| shown(line) == own.command))
            {
                own.command.clone_from(&failed.command);
            }
            record.failed_on_base = on_base;
        }
        return Ok(());
    }
    let judging = Judging::new(record, contents);
    let mut wanted = Vec::from_iter(
        (0..record.trials.len()).filter_map(|at| Some((at, scenario(lab, &judging, at)?))),
    );
    wanted.sort_by_key(|(_, scenario)| scenario.tree == Tree::BaseWithTests);
    for (at, scenario) in wanted {
        let trial = &mut record.trials[at];
        let on_base = run(lab, trees, contents, trial, &scenario)?;
        trial.runs.is_unsettled |= matches!(on_base, Err(Reason::OutOfTime));
        trial.on_base = on_base.ok();
    }
    Ok(())
}

/// `None` if the base could say nothing of the trial.
fn scenario(lab: &ChangeLab, judging: &Judging, at: usize) -> Option<Scenario> {
    let Judging {
        record, contents, ..
    } = judging;
    let trial = &record.trials[at];
    let first = &trial.runs.first;
    let has_failed = !first.has_passed()
        && !trial.runs.passed_again(&Expectation::default())
        && !is_named(record, first);
    let proves = || {
        record
            .proofs()
            .flat_map(|proof| &proof.subject)
            .any(|subject| {
                record
                    .answers
                    .get(subject)
                    .is_some_and(|answer| answer.as_ref().is_ok_and(|answer| answer.trial == at))
            })
    };
    let has_written = !first.changed.is_empty()
        && (proves() || !offending_writes(contents, first, None).is_empty());
    let has_own_file = || {
        record.answers.iter().any(|(subject, answer)| {
            subject
                .test()
                .is_some_and(|test| contents.tests_of(&test.path).is_some())
                && answer.as_ref().is_ok_and(|answer| answer.trial == at)
        })
    };
    if !has_written && !(has_failed && (trial.is_check() || has_own_file())) {
        return None;
    }
    let whole = match &trial.job {
        Job::Check(line) | Job::Command(line) => {
            (!is_new(lab, line) && !uses_borrowed(lab, line)).then(|| trial.job.on(Tree::Base))?
        }
        Job::Tests(tests) => {
            let old = Vec::from_iter(
                tests
                    .iter()
                    .filter(|test| !lab.diff.adds(&test.path))
                    .cloned(),
            );
            if old.is_empty() {
                // Only a runner that never got to the tests can fail alike where the base has none of them.
                return first
                    .readings
                    .contains(&Reading::Unreported)
                    .then(|| trial.job.on(Tree::BaseWithTests));
            }
            Job::Tests(Vec::<TestRef>::from_iter(old)).on(Tree::Base)
        }
    };
    if has_written {
        return Some(whole);
    }
    let failed = trial.runs.failed_tests();
    if !failed.is_empty() && failed.iter().all(|test| is_in_new_file(contents, test)) {
        tracing::debug!(
            "`{}`: the tests that fail are new, so the base is not asked",
            first.line
        );
        return None;
    }
    Some(whole.narrowed(trial.runs.failing_alone().unwrap_or_default()))
}

fn run(
    lab: &ChangeLab,
    trees: &mut Trees,
    contents: &Contents,
    trial: &Trial,
    scenario: &Scenario,
) -> Result<Result<Run, Reason>> {
    let run = match trees.run(scenario)? {
        Ok(run) => run,
        Err(reason) => return Ok(Err(reason)),
    };
    let reported = std::collections::BTreeSet::from_iter(run.tests().map(|test| &test.id));
    // A test may be missing because the base names it otherwise, or starts its runner otherwise.
    let is_unexplained = |test: &&TestId| {
        let edited = trial
            .runs
            .first
            .tests()
            .find(|result| result.id == **test)
            .into_iter()
            .flat_map(|result| result.files());
        let is_edited = edited
            .filter_map(|path| contents.file(path))
            .any(|file| file.old_path == file.path);
        !reported.contains(test) && !is_edited && !is_in_new_file(contents, test)
    };
    let passed_with_change = trial.runs.first.passed_tests();
    let why = match () {
        () if scenario.only.is_empty() => return Ok(Ok(run)),
        () if trial.runs.failed_tests().iter().any(is_unexplained) => {
            "The base has no result for a test that fails"
        }
        () if !run.isolates_files() && !run.failed_tests().is_disjoint(&passed_with_change) => {
            "The tests that fail may need those of other files"
        }
        () => return Ok(Ok(run)),
    };
    lab.progress
        .note(&format!("{why}, so the whole command runs on the base."));
    trees.run(&scenario.narrowed(Vec::new()))
}

fn is_in_new_file(contents: &Contents, test: &TestId) -> bool {
    test.file
        .as_deref()
        .and_then(|path| contents.file(path))
        .is_some_and(|file| file.is_new)
}

/// A command that names a file of the change cannot work on the base.
fn is_new(lab: &ChangeLab, line: &str) -> bool {
    shell::simple_commands(line)
        .iter()
        .flatten()
        .any(|word| lab.diff.adds(word))
}

/// What the checkout has installed by hand may have come with the change.
fn uses_borrowed(lab: &ChangeLab, line: &str) -> bool {
    let is_borrowed = |word: &String| {
        lab.diff
            .installed
            .iter()
            .any(|folder| word.starts_with(folder))
    };
    lab.config.install_and_setup().is_empty()
        && shell::simple_commands(line)
            .iter()
            .flatten()
            .any(is_borrowed)
}
