//! Judges a change that has no spec: its proofs are its own tests.

use std::path::PathBuf;

use anyhow::Result;

use super::checks::Checks;
use super::conclusion::{Conclusion, Examination};
use super::context::Judge;
use super::denials;
use super::evidence::{CriterionStatus, Purpose};
use super::failed_checks::blame_base;
use super::mutation;
use super::plan::Plan;
use super::proof::{Expectation, Runnable, TestRef};
use super::prover::Prover;
use super::test_rows::{all_alike, in_order, rows};
use super::trial::{OnBase, Trial};
use super::verdict::Verdict;
use super::without_change::{compare, open_base, tests_for_base};
use super::workspace::Workspace;
use crate::judge::languages::Outcome;
use crate::sys::config::BaselineMode;
use crate::sys::lab::Overlay;
use crate::sys::text::{list, shorten};

/// Each file is a call of its runner on both sides.
const MOST_FILES_RUN: usize = 50;
const NAMES_CHARS: usize = 160;

pub fn examine<'a>(judge: &'a Judge<'a>, workspace: Workspace<'a>, checks: Checks) -> Result<Examination> {
    let (log, nothing) = (workspace.log.clone(), Expectation::default());
    let (mut planned, mut not_run) = (Vec::new(), Vec::new());
    let mut files: Vec<_> = judge.test_files.iter().collect();
    files.sort_by_key(|file| file.tests.iter().map(|test| test.edit).min());
    for file in files {
        let test = TestRef { path: file.path.clone(), name: None };
        match obstacle(&checks, planned.len()).map_or_else(|| plan(&workspace, &test), Err) {
            Ok(plan) => planned.push((plan, Runnable::Test(test))),
            Err(verdict) => not_run.extend(all_alike(file, &verdict)),
        }
    }
    let named: Vec<_> = planned.iter().map(|(_, test)| test.clone()).collect();
    let mut prover = Prover::new(judge, workspace, checks, planned.iter().map(|(plan, test)| (plan, test, &nothing)));
    let trials = planned.into_iter().map(|(plan, test)| prover.prove(&plan, test, Expectation::default()));
    let mut trials = trials.collect::<Result<Vec<_>>>()?;
    let mut checks = prover.finish();

    let tests = tests_for_base(judge, &named)?;
    blame_base(judge, &[], &mut checks, log.clone())?;
    let mut denial = None;
    for trial in &mut trials {
        denial = denial.or(denials::excuse_trial(judge, trial));
    }
    excuse_failures(judge, &mut trials, log.clone())?;
    let has_failed =
        checks.has_own_failure() || trials.iter().any(|trial| trial.verdict.status() == CriterionStatus::Fail);
    let broken = checks.broken_tests();
    let suites = mutation::suites(&checks);
    let Checks { commands, mut warnings, ran } = checks;
    drop(ran);

    let (passing, others): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| has_passing_test(trial));
    let on_base = match judge.config.agents.validator.baseline {
        _ if has_failed || judge.first_code_path.is_none() => Vec::new(),
        BaselineMode::Off => passing.iter().map(|_| OnBase::unknown("`baseline` is `off`".into())).collect(),
        _ => compare(judge, &passing, &tests, log.clone())?,
    };
    let compared =
        passing.iter().copied().zip(&on_base).filter(|_| judge.config.agents.validator.baseline != BaselineMode::Off);
    let mutants = mutation::try_mutants(judge, &Vec::from_iter(compared), &suites, log)?;
    warnings.extend(mutation::nothing_pinned(mutants.as_ref()));
    let tests = in_order([rows(&judge.test_files, &[passing, others].concat(), &on_base), not_run].concat());
    let ran_a_test = trials
        .iter()
        .flat_map(|trial| &trial.reported)
        .any(|test| test.excuse.is_none() && test.result.outcome != Outcome::Unloadable);
    let mut examination =
        Examination::of(judge.first_code_path.is_some(), ran_a_test, commands, tests, warnings, denial);
    examination.reason += &particulars(judge, &examination, &broken);
    Ok(Examination { mutants, ..examination })
}

/// What a reader needs beside the reason, so as not to take it for more than it is.
fn particulars(judge: &Judge, examination: &Examination, broken: &[String]) -> String {
    let has_failed_row = examination.tests.iter().any(|test| test.status == CriterionStatus::Fail);
    let no_checks = if judge.config.checks.is_empty() { "; with no `checks`, no other test ran" } else { "" };
    match examination.conclusion {
        Conclusion::Fail if broken.is_empty() || has_failed_row => String::new(),
        Conclusion::Fail => format!(": {}", shorten(&list(broken), NAMES_CHARS)),
        Conclusion::NoCodeChange => {
            format!(" ({}){no_checks}", shorten(&list(&Vec::from_iter(&judge.diff.paths)), NAMES_CHARS))
        }
        _ if examination.could_not_run => String::new(),
        _ => no_checks.into(),
    }
}

fn obstacle(checks: &Checks, planned: usize) -> Option<Verdict> {
    let too_many = || Verdict::unverified(format!("not run, since caf runs at most {MOST_FILES_RUN} test files"));
    checks
        .setup_failed()
        .then(|| Verdict::unverified("not run, because the set-up failed"))
        .or((planned >= MOST_FILES_RUN).then(too_many))
}

fn plan(workspace: &Workspace, test: &TestRef) -> Result<Plan, Verdict> {
    workspace.planner().test(test).map_err(|why| Verdict::unplanned(why, false))
}

fn has_passing_test(trial: &Trial) -> bool {
    trial.verdict.passed() || trial.reported.iter().any(|test| test.result.outcome == Outcome::Passed)
}

/// A test is not the change's fault if the base's version of it fails on the base.
fn excuse_failures(judge: &Judge, trials: &mut [Trial], log: Option<PathBuf>) -> Result<()> {
    const OF_BASE: &str = "it fails on the base too";
    let has_failed = |trial: &&mut Trial| trial.verdict.status() == CriterionStatus::Fail;
    let is_old = |trial: &&mut Trial| trial.runnable.test_file().is_some_and(|path| !judge.diff.adds(&path));
    let failed: Vec<_> = trials.iter_mut().filter(has_failed).filter(is_old).collect();
    let is_off = judge.config.agents.validator.baseline == BaselineMode::Off;
    let (Ok(base), false) = (judge.diff.base, failed.is_empty() || is_off) else { return Ok(()) };
    let Ok(mut workspace) = open_base(judge, base, &Overlay::default(), log)? else { return Ok(()) };
    for trial in failed {
        let Ok(plan) = workspace.planner().proof(&trial.runnable) else { continue };
        let run = workspace.run(&plan, Purpose::Proof, false)?;
        let (there, failed_there) = (Verdict::of(&run, &trial.expect), run.failed_tests());
        // With no names, only the same totals show the same failure.
        if !failed_there.is_empty() && trial.reported.iter().any(|test| test.has_failed()) {
            trial.excuse(OF_BASE, |id| failed_there.contains(id));
        } else if there.status() == CriterionStatus::Fail
            && trial.verdict.reason.starts_with(&there.reason)
            && failed_there.is_empty()
        {
            trial.excuse(OF_BASE, |_| true);
        }
    }
    Ok(())
}
