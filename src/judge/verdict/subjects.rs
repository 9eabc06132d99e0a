//! The result of one proof or test file: with the change, and without it.

use std::collections::BTreeSet;

use super::checks::{
    CheckResult, check_result, fails_alike, hindrance, offending_writes, writes_of_the_change,
};
use super::own_tests;
use super::reach::Reach;
use super::record::{Answer, Record, Subject, Without};
use crate::judge::contents::Contents;
use crate::judge::evidence::WithoutChange;
use crate::judge::languages::{Outcome, Reading, lacks_something};
use crate::judge::scenario::{Expectation, ProofResult, Reason, Run, Runs, Share};
use crate::sys::sandbox::Denial;
use crate::sys::tools::is_dependency_file;

/// A record, with what every judgement of it needs.
pub struct Judging<'a> {
    pub record: &'a Record,
    pub contents: &'a Contents,
    pub harmless: BTreeSet<Denial>,
    /// Each check, by its place among the trials.
    pub checks: Vec<(usize, CheckResult)>,
    pub reach: Reach<'a>,
}

/// One subject's share of a trial.
pub struct Tried<'a> {
    pub subject: &'a Subject,
    pub answer: &'a Answer,
    pub runs: Runs,
    pub on_base: Option<Run>,
}

impl<'a> Judging<'a> {
    pub fn new(record: &'a Record, contents: &'a Contents) -> Self {
        let harmless = record.harmless_denials();
        let checks = record
            .trials
            .iter()
            .enumerate()
            .filter(|(_, trial)| trial.is_check());
        let checks = checks
            .map(|(at, trial)| (at, check_result(record, contents, trial, &harmless)))
            .collect();
        Self {
            record,
            contents,
            harmless,
            checks,
            reach: Reach::of(record, contents),
        }
    }

    /// `None` if it was not asked for.
    pub fn tried(&self, subject: &Subject) -> Option<Result<Tried<'a>, Reason>> {
        let (subject, answer) = self.record.answers.get_key_value(subject)?;
        Some(answer.as_ref().map_err(Reason::clone).map(|answer| {
            let trial = &self.record.trials[answer.trial];
            let part = |base: &Run| {
                subject
                    .test()
                    .map_or_else(|| base.clone(), |test| base.part(test, answer.share))
            };
            Tried {
                subject,
                answer,
                runs: self.record.runs_of(subject, answer),
                on_base: trial.on_base.as_ref().map(part),
            }
        }))
    }

    /// For a criterion. It must pass, whatever it did on the base, and may write to no tracked file.
    pub fn proof(&self, tried: &Tried, expect: &Expectation) -> ProofResult {
        let mut written = writes_of_the_change(&tried.runs.first, tried.on_base.as_ref());
        // A test that the base lacks cannot show there that its runner renews a lock file.
        written.retain(|path| !is_dependency_file(path) || self.contents.file(path).is_some());
        let result = self.result(tried, expect, &written);
        match own_tests::doubt(self.contents, tried.subject, &tried.runs.first)
            .filter(|_| result.passed())
        {
            // It shows a crash of the old code.
            Some(Reason::AssertsNothing(_))
                if self.without_change(tried.answer, expect) == Some(Ok(WithoutChange::Fails)) =>
            {
                result
            }
            Some(reason) => result.void(reason),
            None => result,
        }
    }

    /// For a test file of the change. A failure that the base has too is not the change's.
    pub fn own_file(&self, tried: &Tried) -> ProofResult {
        let written = offending_writes(self.contents, &tried.runs.first, tried.on_base.as_ref());
        let result = self.result(tried, &Expectation::default(), &written);
        if !result.failed() || !written.is_empty() {
            return result;
        }
        let first = &tried.runs.first;
        let never_started = first.counts().ran() == 0 && first.is_of_runner();
        let has_stopped_check = self.checks.iter().any(|(_, check)| {
            matches!(
                check,
                CheckResult::FailsOnBase(Some(Reason::StopsOnBothSides))
            )
        });
        match &tried.on_base {
            _ if never_started && has_stopped_check && tried.answer.share != Share::Shared => {
                result.void(Reason::StopsOnBothSides)
            }
            Some(base) if fails_alike(self.contents, &tried.runs, base) => {
                let is_runners = first.readings.contains(&Reading::Unreported);
                result.void(if is_runners {
                    Reason::StopsOnBothSides
                } else {
                    Reason::FailsOnBase
                })
            }
            _ => result,
        }
    }

    fn result(&self, tried: &Tried, expect: &Expectation, written: &[String]) -> ProofResult {
        let Tried { runs, on_base, .. } = tried;
        let result = ProofResult::of(&runs.first, expect);
        // It has both failed and passed, whichever of the two was expected of it.
        let is_unsteady = runs
            .whole_again
            .as_ref()
            .is_some_and(|again| again.has_passed() != runs.first.has_passed());
        match result {
            _ if !written.is_empty() => ProofResult::of_writes(written),
            ProofResult::Pass(_) if is_unsteady => Reason::Flaky.into(),
            ProofResult::Fail(_) if runs.passed_again(expect) => Reason::Flaky.into(),
            ProofResult::Fail(_)
                if let Some(reason) = hindrance(runs, on_base.as_ref(), &self.harmless) =>
            {
                result.void(reason)
            }
            ProofResult::Fail(_) if runs.first.skipped_build => result.void(Reason::SkippedBuild),
            _ => result,
        }
    }

    /// `None` if it was not tried.
    pub fn without_change(
        &self,
        answer: &Answer,
        expect: &Expectation,
    ) -> Option<Result<WithoutChange, Reason>> {
        Some(match answer.without.as_ref()? {
            Without::IsNew => Ok(WithoutChange::Errors),
            Without::Unknown(reason) => Err(reason.clone()),
            Without::Ran {
                runs,
                lacks_script,
                doubt,
            } => {
                // With the change it has passed in spite of these, which were other tests'.
                let with_change = self.record.trials[answer.trial].runs.all();
                let mut harmless = self.harmless.clone();
                harmless.extend(with_change.flat_map(|run| run.denials.clone()));
                on_old_code(runs, expect, *lacks_script, doubt, &harmless)
            }
        })
    }
}

fn on_old_code(
    runs: &Runs,
    expect: &Expectation,
    lacks_script: bool,
    doubt: &Option<Reason>,
    harmless: &BTreeSet<Denial>,
) -> Result<WithoutChange, Reason> {
    let first = &runs.first;
    let counts = first.counts();
    let lacks_script = lacks_script
        || first
            .readings
            .iter()
            .any(|reading| matches!(reading, Reading::Idle(_)));
    let never_loaded =
        || counts.unloadable > 0 || lacks_script || lacks_something(&first.output.text);
    match ProofResult::of(first, expect) {
        _ if first.timed_out() => Err(Reason::TimedOutOnBase),
        _ if runs.is_unsettled => Err(Reason::OutOfTime.on_base()),
        ProofResult::Fail(_) if let Some(reason) = hindrance(runs, None, harmless) => {
            Err(reason.on_base())
        }
        ProofResult::Fail(_) if runs.passed_again(expect) => Err(Reason::FlakyOnBase),
        ProofResult::Fail(_) if counts.failed == 0 && never_loaded() => Ok(WithoutChange::Errors),
        ProofResult::Fail(_) if lacks_only_names(first) => Ok(WithoutChange::Errors),
        ProofResult::Fail(_) => Ok(WithoutChange::Fails),
        ProofResult::None(..) if lacks_script && counts.passed == 0 => Ok(WithoutChange::Errors),
        _ if let Some(reason) = doubt => Err(reason.clone()),
        ProofResult::Pass(_) => Ok(WithoutChange::Passes),
        ProofResult::None(reason, _) => Err(reason.on_base()),
    }
}

fn lacks_only_names(run: &Run) -> bool {
    let mut failed = run
        .tests()
        .filter(|test| test.outcome == Outcome::Failed)
        .peekable();
    failed.peek().is_some() && run.unnamed().failed == 0 && failed.all(|test| test.lacks_name)
}
