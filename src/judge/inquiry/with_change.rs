//! Runs the checks, the proofs and the change's own tests with the change, and nothing twice.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::probing;
use crate::judge::languages::{Reading, Tests};
use crate::judge::scenario::{
    ChangeLab, Expectation, Job, Plan, ProofResult, Reason, Run, Scenario, Share, Swapped, TestRef,
    Tree, Trees,
};
use crate::judge::verdict::{Answer, Record, Subject, Trial};
use crate::judge::warning::{Warning, WarningKind};

/// For test files that no check runs. A runner that caf knows takes any number of files in one call.
const MOST_CALLS: usize = 500;

pub fn run_checks(trees: &mut Trees, record: &mut Record, lines: &[String]) -> Result<()> {
    for line in lines {
        match run_once(trees, record, Job::Check(line.clone()).on(Tree::Change))? {
            Ok((at, _)) if !record.trials[at].runs.first.has_passed() => {
                repeat(trees, &mut record.trials[at])?
            }
            Err(Reason::OutOfTime) => record.unfinished.push(line.clone()),
            _ => {}
        }
    }
    Ok(())
}

/// Those of the criteria's proofs that are commands.
pub fn run_proofs(trees: &mut Trees, record: &mut Record) -> Result<()> {
    let mut commands: Vec<(String, Expectation)> = Vec::new();
    for proof in record.proofs() {
        if let Ok(Subject::Command(line)) = &proof.subject {
            commands.push((line.clone(), proof.expect.clone()));
        }
    }
    for (line, expect) in &commands {
        let verbatim = commands
            .iter()
            .any(|(other, expect)| other == line && !expect.output.is_empty());
        let ran = run_once(
            trees,
            record,
            Scenario {
                verbatim,
                ..Job::Command(line.clone()).on(Tree::Change)
            },
        )?;
        if let Ok((at, _)) = ran
            && ProofResult::of(&record.trials[at].runs.first, expect).failed()
        {
            repeat(trees, &mut record.trials[at])?;
        }
        let answer = ran.map(|(trial, plan)| Answer {
            trial,
            share: Share::Whole,
            remark: plan.remark,
            without: None,
        });
        record
            .answers
            .insert(Subject::Command(line.clone()), answer);
    }
    Ok(())
}

pub fn named_tests(record: &Record) -> Vec<TestRef> {
    record
        .proofs()
        .flat_map(|proof| &proof.subject)
        .filter_map(Subject::test)
        .cloned()
        .collect()
}

/// Takes each one's result from a run that has it, or else calls its runner, once for all its tests.
pub fn run_tests(trees: &mut Trees, record: &mut Record, mut tests: Vec<TestRef>) -> Result<()> {
    let named = BTreeSet::from_iter(named_tests(record));
    let mut seen = BTreeSet::new();
    tests.retain(|test| {
        !record.answers.contains_key(&Subject::Test(test.clone())) && seen.insert(test.clone())
    });
    let mut open = Vec::new();
    for test in tests {
        let refusal = trees
            .planner()
            .refusal(&test)
            .or_else(|| record.set_up.failure().map(|_| Reason::SetUpFailed));
        let found = record
            .trials
            .iter()
            .position(|trial| has_run(trial, &test, named.contains(&test)));
        match (refusal, found) {
            (Some(reason), _) => _ = record.answers.insert(Subject::Test(test), Err(reason)),
            (None, Some(trial)) => {
                tracing::debug!(
                    "{}: `{}` has run it already",
                    test.path,
                    record.trials[trial].runs.first.line
                );
                answer(record, &test, trial, Share::Shared, None);
            }
            (None, None) => open.push(test),
        }
    }
    let mut calls = trees.planner().calls(&open);
    let is_optional = |call: &[TestRef]| call.iter().all(|test| !named.contains(test));
    let needed = calls.iter().filter(|call| is_optional(call)).count();
    if needed > MOST_CALLS {
        for test in calls.extract_if(.., |call| is_optional(call)).flatten() {
            record.answers.insert(
                Subject::Test(test),
                Err(Reason::TooManyCalls(needed, MOST_CALLS)),
            );
        }
    }
    for call in calls {
        run_call(trees, record, &call)?;
    }
    Ok(())
}

/// A test that the project's command leaves out has no result, unless a criterion names it. Then it runs by itself.
fn has_run(trial: &Trial, test: &TestRef, is_named: bool) -> bool {
    let run = &trial.runs.first;
    // A spec's command often picks a few of a file's tests, and not every runner tells of the others.
    if matches!(trial.job, Job::Command(_)) && test.name.is_none() {
        return false;
    }
    if !is_named {
        return run.has_tests_of(&test.path) || run.has_left_out_tests_of(&test.path);
    }
    let counts = run.part(test, Share::Shared).counts();
    (counts.ran() > 0 || counts.has_failed())
        && (test.name.is_some() || !run.has_left_out_tests_of(&test.path))
}

fn run_call(trees: &mut Trees, record: &mut Record, tests: &[TestRef]) -> Result<()> {
    let (at, plan) = match run_once(trees, record, Job::Tests(tests.to_vec()).on(Tree::Change))? {
        Ok(ran) => ran,
        Err(reason) => {
            record.answers.extend(
                tests
                    .iter()
                    .map(|test| (Subject::Test(test.clone()), Err(reason.clone()))),
            );
            return Ok(());
        }
    };
    let (answered, rest) = shares(&record.trials[at].runs.first, tests, plan.is_by_rule());
    let first = &record.trials[at].runs.first;
    let has_failed = |(test, share): &(TestRef, Share)| {
        ProofResult::of(&first.part(test, *share), &Expectation::default()).failed()
    };
    if answered.iter().any(has_failed) {
        repeat(trees, &mut record.trials[at])?;
    }
    answered
        .iter()
        .for_each(|(test, share)| answer(record, test, at, *share, plan.remark));
    rest.iter()
        .try_for_each(|part| run_call(trees, record, part))
}

/// The tests that `run` speaks for, and the smaller calls that the others need.
/// One file that does not load, or that ends the process, can spoil a call for all.
pub fn shares(
    run: &Run,
    tests: &[TestRef],
    is_by_rule: bool,
) -> (Vec<(TestRef, Share)>, Vec<Vec<TestRef>>) {
    if is_by_rule {
        return (
            tests
                .iter()
                .map(|test| (test.clone(), Share::Whole))
                .collect(),
            Vec::new(),
        );
    }
    let is_sound = run.is_explained_by_tests();
    let mut answered = Vec::new();
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for test in tests {
        match () {
            () if is_sound && run.has_tests_of(&test.path) => {
                answered.push((test.clone(), Share::Shared))
            }
            // No smaller call would start either.
            () if tests.len() == 1 || run.exit_code().is_none() && run.readings.is_empty() => {
                answered.push((test.clone(), Share::Alone))
            }
            () => by_file.entry(&test.path).or_default().push(test.clone()),
        }
    }
    let mut rest = Vec::from_iter(by_file.into_values());
    if rest.iter().any(|part| part.len() == tests.len()) {
        rest = tests.iter().map(|test| vec![test.clone()]).collect();
    }
    (answered, rest)
}

fn answer(
    record: &mut Record,
    test: &TestRef,
    trial: usize,
    share: Share,
    remark: Option<&'static str>,
) {
    record.answers.insert(
        Subject::Test(test.clone()),
        Ok(Answer {
            trial,
            share,
            remark,
            without: None,
        }),
    );
}

/// The place of the scenario's trial, which may be that of an earlier one with the same command.
fn run_once(
    trees: &mut Trees,
    record: &mut Record,
    scenario: Scenario,
) -> Result<Result<(usize, Plan), Reason>> {
    let plan = match trees.planner().plan(&scenario) {
        Ok(_) if !record.set_up.passed() => return Ok(Err(Reason::SetUpFailed)),
        Ok(plan) => plan,
        Err(reason) => return Ok(Err(reason)),
    };
    let reports = plan.reports();
    let serves = |trial: &Trial| {
        let run = &trial.runs.first;
        run.line == plan.line
            && !(plan.verbatim && run.output_altered)
            && (reports.is_empty() || trial.reports == reports)
    };
    // A call of caf's own may select tests that its line does not show.
    if let Some(at) = record
        .trials
        .iter()
        .position(serves)
        .filter(|_| plan.only.is_empty())
    {
        // A `tests` rule knows that the command is a test, which a check could not tell.
        if let (Some(Tests::Unknown), Some(reading @ Reading::NotTests)) = (
            plan.links.last().map(|link| &link.tests),
            record.trials[at].runs.first.readings.last_mut(),
        ) {
            *reading = Reading::NotCounted;
        }
        return Ok(Ok((at, plan)));
    }
    let is_probed = trees.probes_at_once && plan.runs_tests() && !plan.verbatim;
    let swapped = if is_probed {
        Swapped::Probes
    } else {
        Swapped::Nothing
    };
    let run = match trees.run(&scenario.with(swapped))? {
        Ok(run) => run,
        Err(reason) => return Ok(Err(reason)),
    };
    let mut trial = Trial {
        job: scenario.job,
        verbatim: scenario.verbatim,
        reports,
        runs: run.into(),
        on_base: None,
    };
    if is_probed {
        record.probed.extend(probing::settle(trees, &mut trial)?);
    }
    record.trials.push(trial);
    Ok(Ok((record.trials.len() - 1, plan)))
}

fn repeat(trees: &mut Trees, trial: &mut Trial) -> Result<()> {
    trees.repeat(&trial.scenario(), &mut trial.runs)
}

/// With no sandbox, the tests of a commit may have run on the work tree's files.
pub fn leak(lab: &ChangeLab, trees: &Trees, record: &Record) -> Result<Option<Warning>> {
    let used = BTreeSet::from_iter(record.answers.values().flatten().map(|answer| answer.trial));
    for trial in used
        .into_iter()
        .map(|at| &record.trials[at])
        .filter(|_| lab.ends.head.is_some())
    {
        if trial.runs.first.has_passed()
            && let Some(why) = trees.leak(&trial.job, &trial.runs.first)?
        {
            let message =
                format!("caf could not try the proofs on the commit's own files alone: {why}.");
            return Ok(Some(Warning::new(WarningKind::CheckoutUsed, message)));
        }
    }
    Ok(None)
}
