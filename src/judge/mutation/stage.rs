//! The commands that a mutant must get past, the quickest first, and what each says of it.

use std::time::Duration;

use crate::judge::audit::{Edit, TestsOfFile};
use crate::judge::checks::Checks;
use crate::judge::evidence::{CriterionStatus, Purpose, WithoutChange};
use crate::judge::languages::{Counts, Outcome, Tests};
use crate::judge::plan::{Plan, Planner};
use crate::judge::proof::{Expectation, Runnable, TestRef};
use crate::judge::run::Run;
use crate::judge::trial::{OnBase, Trial};
use crate::judge::verdict::Verdict;

/// In a quicker file, starting the runner is most of the time.
const WORTH_SELECTING: Duration = Duration::from_millis(1000);
const MOST_SELECTED: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Caught,
    Survived,
    Unbuildable,
    NotRun,
    /// It failed, and had asked for something that the sandbox denies.
    Denied,
}

/// A check that ran tests with the change.
#[derive(Clone)]
pub struct Suite {
    pub line: String,
    took: Duration,
    counts: Counts,
}

impl Suite {
    /// Whether it can be run for each survivor.
    pub fn is_quick(&self, budget: Duration) -> bool {
        self.took <= budget / 8
    }
}

pub fn suites(checks: &Checks) -> Vec<Suite> {
    let ran = checks.ran.iter().filter(|ran| checks.commands[ran.record].purpose == Purpose::Check);
    let of_tests = ran.filter(|ran| {
        ran.run.counts().passed > 0 && ran.again.as_ref().is_none_or(|again| again.counts() == ran.run.counts())
    });
    of_tests.map(|ran| Suite { line: ran.line.clone(), took: ran.run.took, counts: ran.run.counts() }).collect()
}

#[derive(Clone)]
enum Command {
    /// With the names of the tests to which it is cut down, if it is.
    Proof(Runnable, Vec<String>),
    Check(String),
}

#[derive(Clone)]
pub struct Stage {
    command: Command,
    expect: Expectation,
    pub verbatim: bool,
    /// On the unchanged code.
    pub took: Duration,
    /// The tests that fail on the unchanged code, since they do on the base too.
    known_failures: usize,
}

/// The change's own tests, their whole files, and then the suites that are quick enough to run for each survivor.
pub fn stages(files: &[TestsOfFile], trials: &[(&Trial, &OnBase)], suites: &[Suite], budget: Duration) -> Vec<Stage> {
    let shows_change = |on_base: &OnBase| matches!(on_base.whole, Ok(WithoutChange::Fails | WithoutChange::Errors));
    // A linter would object to any fault.
    let tests_code = |(trial, on_base): &&(&Trial, &OnBase)| {
        trial.runnable.test_file().is_some()
            || !trial.reported.is_empty()
            || !trial.expect.output.is_empty()
            || shows_change(on_base)
    };
    let mut trials: Vec<_> = trials.iter().filter(tests_code).collect();
    trials.sort_by_key(|(_, on_base)| !shows_change(on_base));
    let stage = |trial: &Trial, names| Stage {
        command: Command::Proof(trial.runnable.clone(), names),
        expect: trial.expect.clone(),
        verbatim: trial.verbatim,
        took: trial.took,
        known_failures: trial.reported.iter().filter(|test| test.result.outcome == Outcome::Failed).count(),
    };
    let first = trials.iter().filter_map(|(trial, _)| Some(stage(trial, own_names(files, trial)?)));
    let mut stages: Vec<_> = first.chain(trials.iter().map(|(trial, _)| stage(trial, Vec::new()))).collect();
    let quick = suites.iter().filter(|suite| suite.is_quick(budget) && !trials.is_empty());
    stages.extend(quick.map(|Suite { line, took, counts }| Stage {
        command: Command::Check(line.clone()),
        expect: Expectation::default(),
        verbatim: false,
        took: *took,
        known_failures: counts.failed,
    }));
    stages
}

/// The changed tests of a slow file, if they are few and have plain names.
fn own_names(files: &[TestsOfFile], trial: &Trial) -> Option<Vec<String>> {
    let Runnable::Test(TestRef { path, name: None }) = &trial.runnable else { return None };
    let tests = &files.iter().find(|file| file.path == *path)?.tests;
    let names: Vec<_> =
        tests.iter().filter(|test| test.edit != Edit::Unchanged).map(|test| test.name.clone()).collect();
    let is_plain = |name: &String| regex!(r"^\w[\w ,-]*$").is_match(name);
    let is_few = (1..=MOST_SELECTED.min(tests.len() / 2)).contains(&names.len());
    (trial.took >= WORTH_SELECTING && trial.verdict.passed() && is_few && names.iter().all(is_plain)).then_some(names)
}

impl Stage {
    pub fn is_check(&self) -> bool {
        matches!(self.command, Command::Check(_))
    }

    pub fn is_selection(&self) -> bool {
        matches!(&self.command, Command::Proof(_, names) if !names.is_empty())
    }

    /// `None` if it cannot run, or if its runner cannot select tests.
    pub fn plan(&self, planner: &Planner) -> Option<Plan> {
        let (proof, names) = match &self.command {
            Command::Proof(proof, names) => (proof, names),
            Command::Check(line) => return Some(planner.shell(line)),
        };
        let mut plan = planner.proof(proof).ok()?;
        let link = plan.links.last_mut()?;
        // With other files in the same call, one of theirs could end it.
        let is_cafs_own =
            matches!(proof, Runnable::Test(test) if crate::judge::plan::rule_for(planner.config, &test.path).is_none());
        let (Tests::Direct(runner), true) = (&link.tests, is_cafs_own) else { return names.is_empty().then_some(plan) };
        link.call
            .argv
            .extend(runner.stopping_early().iter().filter(|_| self.known_failures == 0).map(ToString::to_string));
        if !names.is_empty() {
            link.call.argv.extend(Some(runner.selecting(names)).filter(|options| !options.is_empty())?);
        }
        Some(plan)
    }

    /// What this stage alone makes of the code that `plan` ran on.
    pub fn fate(&self, plan: &Plan, run: &Run) -> Fate {
        let (counts, status) = (run.counts(), Verdict::of(run, &self.expect).status());
        // A script may stop at a linter or a compiler, before any test.
        let is_script = plan.links.iter().any(|link| matches!(link.tests, Tests::Behind(_) | Tests::Workspace { .. }));
        match status {
            CriterionStatus::Pass => Fate::Survived,
            _ if run.timed_out() || counts.failed > self.known_failures => Fate::Caught,
            _ if counts.unloadable > 0 => Fate::Unbuildable,
            _ if self.is_check() || (self.known_failures > 0 && counts.failed > 0) => Fate::Survived,
            CriterionStatus::Fail if !is_script => Fate::Caught,
            _ => Fate::Unbuildable,
        }
    }
}
