//! The scenarios that a mutant must get past where caf does not know which tests reach it, the quickest first, and what each says of it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::attempt::Attempt;
use crate::judge::audit::{Edit, ListedTest};
use crate::judge::evidence::{TestRow, WithoutChange};
use crate::judge::languages::starts::Narrowing;
use crate::judge::languages::{Outcome, Reading, Selection, TestId, Tests};
use crate::judge::scenario::{
    Expectation, Job, Plan, Planner, ProofResult, Run, Scenario, Share, TestRef, Tree,
};
use crate::judge::verdict::{Judging, Subject, Trial, reaching_files, sort};
use crate::sys::git::digest;

/// In a quicker file, starting the runner is most of the time.
const WORTH_SELECTING: Duration = Duration::from_millis(1000);
const MOST_SELECTED: usize = 30;
/// A suite is run for each survivor only if the budget holds it this often.
pub const SUITE_RUNS: u32 = 8;

/// What to do if a stage does not pass on the unchanged code.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// No mutant can be judged.
    Required,
    /// It only saves time.
    Shortcut,
    /// It is a whole check, which may need what mutants do not get.
    Suite,
    /// It is the project's own command, for tests that their runner cannot run by itself.
    InPlaceOfPrevious,
}

#[derive(Clone)]
pub struct Stage {
    scenario: Scenario,
    expect: Expectation,
    pub need: Need,
    /// On the unchanged code.
    pub took: Duration,
    /// The tests that fail on the unchanged code, since they do on the base too.
    known_failures: BTreeSet<TestId>,
    unnamed_failures: usize,
}

/// The checks that ran tests with the change, with the same result each time.
pub fn suites<'r>(judging: &Judging<'r>) -> impl Iterator<Item = &'r Trial> {
    let checks = judging
        .record
        .trials
        .iter()
        .filter(|trial| trial.is_check());
    checks.filter(|Trial { runs, .. }| {
        runs.first.counts().passed > 0
            && runs
                .whole_again
                .as_ref()
                .is_none_or(|again| again.counts() == runs.first.counts())
    })
}

/// Whether a mutant that survives the `stages` has met this suite.
pub fn is_among(suite: &Trial, stages: &[Stage]) -> bool {
    stages
        .iter()
        .any(|stage| stage.need == Need::Suite && stage.scenario.job == suite.job)
}

/// What each proof and changed test file that has passed did without the change, with what is expected of it.
fn compared<'r>(judging: &Judging<'r>) -> Vec<(&'r Subject, Expectation, Option<WithoutChange>)> {
    let mut all = Vec::new();
    for (subject, answer) in &judging.record.answers {
        let proof = judging
            .record
            .proofs()
            .find(|proof| proof.subject.as_ref() == Ok(subject));
        let expect = proof.map(|proof| proof.expect.clone()).unwrap_or_default();
        if let Some(found) = answer
            .as_ref()
            .ok()
            .and_then(|answer| judging.without_change(answer, &expect))
        {
            all.push((subject, expect, found.ok()));
        }
    }
    all.sort_by_key(|(.., found)| !shows_change(*found));
    all
}

fn shows_change(found: Option<WithoutChange>) -> bool {
    matches!(found, Some(WithoutChange::Fails | WithoutChange::Errors))
}

/// Whether some test is not known to pass with all of the change taken back.
pub fn may_show_change(judging: &Judging, tests: &[TestRow]) -> bool {
    let may_show = |test: &TestRow| test.without_change.is_none() || test.shows_change();
    let is_ruled_out = judging.record.criteria.is_empty() && !tests.iter().any(may_show);
    (!is_ruled_out
        && compared(judging)
            .iter()
            .any(|(.., found)| *found != Some(WithoutChange::Passes)))
        || !judging.record.mended.is_empty()
}

/// The change's own tests, their whole files, and then the suites that are quick enough to run for each survivor.
/// `planner` is for the change.
pub fn stages(judging: &Judging, planner: &Planner, budget: Duration) -> Vec<Stage> {
    let mut stages = Vec::new();
    let mut by_trial = BTreeMap::<_, Vec<TestRef>>::new();
    for (subject, expect, found) in compared(judging) {
        let Some(Ok(tried)) = judging.tried(subject) else {
            continue;
        };
        match subject.test() {
            Some(test) if tried.answer.share != Share::Whole => by_trial
                .entry(tried.answer.trial)
                .or_default()
                .push(test.clone()),
            // A linter would object to any fault.
            None if tried.runs.first.tests().next().is_none()
                && expect.output.is_empty()
                && !shows_change(found) => {}
            test => {
                let job = test.map_or_else(
                    || Job::Command(tried.runs.first.line.clone()),
                    |test| Job::Tests(vec![test.clone()]),
                );
                let job = if let Subject::Command(line) = subject {
                    Job::Command(line.clone())
                } else {
                    job
                };
                let scenario = Scenario {
                    verbatim: !expect.output.is_empty(),
                    ..job.on(Tree::Change)
                };
                stages.push(Stage {
                    expect,
                    ..Stage::new(scenario, &tried.runs.first, Need::Required)
                });
            }
        }
    }
    let mut selections = Vec::new();
    let mut of_files = Vec::new();
    for (at, tests) in by_trial {
        let trial = &judging.record.trials[at];
        for call in planner.calls(&tests) {
            let stage = file_stage(trial, &call);
            selections.extend(selection_stage(judging, trial, &call, &stage));
            of_files.push(stage);
            if let Some(only) = trial
                .runs
                .first
                .narrowed_to_files(&call)
                .filter(|_| !matches!(trial.job, Job::Tests(_)))
            {
                of_files.push(Stage::new(
                    trial.job.on(Tree::Change).narrowed(only),
                    &trial.runs.first,
                    Need::InPlaceOfPrevious,
                ));
            }
        }
    }
    let mut stages = [selections, of_files, stages].concat();
    let reaching = reaching_files(judging.record, &judging.reach);
    for suite in suites(judging) {
        let run = &suite.runs.first;
        let mut stage = Stage::new(suite.job.on(Tree::Change), run, Need::Suite);
        if let Some(files) = reaching.as_ref().filter(|_| run.took >= WORTH_SELECTING)
            && let Some(only) = run.narrowed_to_files(files)
        {
            stage.scenario.only = only;
            stage.took = share_of(run, files);
        }
        stages.extend((stage.took <= budget / SUITE_RUNS).then_some(stage));
    }
    stages
}

/// About how long the tests of these files took.
fn share_of(run: &Run, files: &[TestRef]) -> Duration {
    let own = run
        .tests()
        .filter(|result| files.iter().any(|test| result.is_in(&test.path)))
        .count();
    run.took
        .mul_f64(own as f64 / run.tests().count().max(1) as f64)
        .max(run.took.min(WORTH_SELECTING))
}

/// The runner by itself, since a script may lint or build before it.
fn file_stage(trial: &Trial, call: &[TestRef]) -> Stage {
    let run = &trial.runs.first;
    let is_runners = matches!(trial.job, Job::Tests(_));
    let mut stage = Stage::new(
        Job::Tests(call.to_vec()).on(Tree::Change),
        run,
        if is_runners {
            Need::Required
        } else {
            Need::Shortcut
        },
    );
    if !is_runners {
        stage.took = share_of(run, call);
    }
    stage
}

/// The changed tests of slow files, if they are few.
fn selection_stage(
    judging: &Judging,
    trial: &Trial,
    call: &[TestRef],
    files: &Stage,
) -> Option<Stage> {
    let all = ids(judging, trial, call, &|_, _| true).len();
    let changed = ids(judging, trial, call, &|_, test| {
        test.edit != Edit::Unchanged
    });
    let is_worth_it =
        files.took >= WORTH_SELECTING && (1..=MOST_SELECTED.min(all / 2)).contains(&changed.len());
    is_worth_it.then(|| files.with_only(changed))
}

/// Where all tests that show the change only lack a name without it: those tests alone. Otherwise none.
pub fn stages_in_doubt(
    judging: &Judging,
    planner: &Planner,
    tests: &[TestRow],
) -> Option<Vec<Stage>> {
    let showing = Vec::from_iter(tests.iter().filter(|test| test.shows_change()));
    if showing
        .iter()
        .any(|test| test.without_change == Some(WithoutChange::Fails))
    {
        return None;
    }
    let places = BTreeSet::from_iter(showing.iter().map(|test| (&*test.path, test.line)));
    let mut stages = Vec::new();
    for path in BTreeSet::from_iter(showing.iter().map(|test| &test.path)) {
        let call = [TestRef::file(path)];
        let answer = judging
            .record
            .answers
            .get(&Subject::Test(call[0].clone()))?;
        let trial = &judging.record.trials[answer.as_ref().ok()?.trial];
        let tests = ids(judging, trial, &call, &|path, test| {
            places.contains(&(path, test.line))
        });
        let stage = file_stage(trial, &call).with_only(tests);
        stage.plan(planner)?;
        stages.push(stage);
    }
    Some(stages).filter(|stages| !stages.is_empty())
}

/// What the runner calls the wanted tests of whole files.
fn ids(
    judging: &Judging,
    trial: &Trial,
    call: &[TestRef],
    is_wanted: &dyn Fn(&str, &ListedTest) -> bool,
) -> BTreeSet<TestId> {
    let whole = call.iter().filter(|test| test.name.is_none());
    let mut ids = BTreeSet::new();
    for file in whole.filter_map(|test| judging.contents.tests_of(&test.path)) {
        let sorted = sort(file, trial.runs.first.tests());
        for (test, results) in file.tests.iter().zip(sorted.by_test) {
            if is_wanted(&file.path, test) {
                ids.extend(results.iter().map(|result| result.id.clone()));
            }
        }
    }
    ids
}

impl Stage {
    pub fn new(scenario: Scenario, unchanged: &Run, need: Need) -> Self {
        Self {
            scenario,
            expect: Expectation::default(),
            need,
            took: unchanged.took,
            known_failures: unchanged.failed_tests().into_iter().cloned().collect(),
            unnamed_failures: unchanged.unnamed().failed,
        }
    }

    /// The same for two that run the same.
    pub fn name(&self) -> String {
        digest(format!("{:?}{:?}", self.scenario, self.expect))
    }

    /// Whether it is the project's own command, unlike one that caf has put together.
    pub fn is_of_check(&self) -> bool {
        matches!(self.scenario.job, Job::Check(_))
    }

    fn with_only(&self, tests: BTreeSet<TestId>) -> Self {
        let selection = Selection {
            tests,
            ..Selection::default()
        };
        Self {
            scenario: self.scenario.narrowed(vec![Narrowing {
                start: None,
                selection,
            }]),
            need: Need::Shortcut,
            ..self.clone()
        }
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestId> {
        self.scenario
            .only
            .iter()
            .flat_map(|one| &one.selection.tests)
    }

    /// `None` if it cannot run.
    pub fn plan(&self, planner: &Planner) -> Option<Plan> {
        let plan = planner.plan(&self.scenario).ok()?;
        // A test may fail once more while it is torn down.
        let expected = 2 * self.known_failures.len();
        Some(Plan {
            most_failures: (self.unnamed_failures == 0).then_some(expected + 1),
            ..plan
        })
    }

    /// What this stage alone makes of the code that `plan` ran on.
    pub fn result(&self, plan: &Plan, run: &Run) -> Attempt {
        let new = || {
            run.tests()
                .filter(|test| !self.known_failures.contains(&test.id))
        };
        let failed = new().find(|test| test.outcome == Outcome::Failed);
        // A script may stop at a linter or a compiler, before any test.
        let is_script = plan
            .links
            .iter()
            .any(|link| matches!(link.tests, Tests::Behind(_) | Tests::Workspace { .. }));
        let has_crashed = run
            .readings
            .iter()
            .any(|reading| matches!(reading, Reading::Unreported | Reading::CutShort));
        match ProofResult::of(run, &self.expect) {
            ProofResult::Pass(_) => Attempt::Survived,
            _ if run.timed_out() => Attempt::RanAway,
            _ if failed.is_some() || run.unnamed().failed > self.unnamed_failures => {
                Attempt::Caught(failed.map(|test| test.id.clone()))
            }
            _ if new().any(|test| test.outcome == Outcome::Unloadable)
                || run.unnamed().unloadable > 0 =>
            {
                Attempt::Unbuildable
            }
            _ if run.missed_a_runner && run.counts().ran() == 0 => Attempt::Unbuildable,
            // Its tests pass, and a threshold of coverage or a later step does not.
            _ if self.need == Need::Suite && (is_script || !has_crashed) => Attempt::Survived,
            _ if run.counts().has_failed() => Attempt::Survived,
            ProofResult::Fail(_) if !is_script && !run.readings.contains(&Reading::Unreported) => {
                Attempt::Caught(None)
            }
            _ => Attempt::Unbuildable,
        }
    }
}
