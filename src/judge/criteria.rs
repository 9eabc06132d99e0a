//! Takes each criterion through its proofs: plan, run, judge, and compare with the base.

use anyhow::Result;

use super::checks::Checks;
use super::context::Judge;
use super::denials;
use super::evidence::{CriterionStatus, EvidenceKind, Validation};
use super::failed_checks::blame_base;
use super::kind::{Kind, surprise};
use super::locate::located;
use super::mutation;
use super::plan::Plan;
use super::preview;
use super::proof::{ChosenTests, Criterion, Expectation, Proof, Runnable, TestRef};
use super::prover::Prover;
use super::rows::{self, Judged};
use super::test_rows;
use super::trial::Trial;
use super::verdict::Verdict;
use super::without_change::{compare, tests_for_base};
use super::workspace::Workspace;
use crate::judge::change::is_test_material;
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::BaselineMode;
use crate::sys::process::redact;
use crate::sys::text::{list, shorten};
use crate::sys::tools::is_source;

/// A ticket stores them.
const MOST_TEST_ROWS: usize = 100;
const SUBJECT_CHARS: usize = 120;

/// One proof of a criterion, ready to run or already decided.
struct Planned {
    kind: EvidenceKind,
    /// The test or command, as the row names it.
    subject: Option<String>,
    expect: Expectation,
    plan: Result<(Plan, Runnable), Verdict>,
}

impl Planned {
    fn unverified(kind: EvidenceKind, reason: impl Into<String>) -> Self {
        Self { kind, subject: None, expect: Expectation::default(), plan: Err(Verdict::unverified(reason)) }
    }
}

pub fn prove<'a>(
    judge: &'a Judge<'a>,
    workspace: Workspace<'a>,
    criteria: &[Criterion],
    kind: Option<Kind>,
    chosen: &ChosenTests,
    checks: Checks,
) -> Result<Validation> {
    let mut planned: Vec<_> = criteria.iter().map(|criterion| plan(judge, &workspace, criterion, chosen)).collect();
    for proof in planned.iter_mut().flatten().filter(|proof| proof.plan.is_ok() && checks.setup_failed()) {
        proof.plan = Err(Verdict::unverified("not run, because `setup` failed"));
    }
    let ready = planned
        .iter()
        .flatten()
        .filter_map(|proof| proof.plan.as_ref().ok().map(|(plan, named)| (plan, named, &proof.expect)));
    let (named, log): (Vec<_>, _) = (ready.clone().map(|(_, named, _)| named.clone()).collect(), workspace.log.clone());
    let (mut prover, mut trials) = (Prover::new(judge, workspace, checks, ready), Vec::new());
    let tried = planned.into_iter().map(|proofs| try_proofs(&mut prover, proofs, &mut trials));
    let tried = tried.collect::<Result<Vec<_>>>()?;
    let mut checks = prover.finish();

    let tests = tests_for_base(judge, &named)?;
    blame_base(judge, criteria, &mut checks, log.clone())?;
    for trial in &mut trials {
        denials::excuse_trial(judge, trial);
    }
    let mut judged: Vec<_> = tried.into_iter().map(|proofs| with_verdicts(proofs, &trials)).collect();
    let mode = judge.config.agents.validator.baseline;
    // After a failure the code will change, and the other proofs be tried again.
    let has_failed = checks.has_own_failure()
        || judged.iter().flatten().any(|proof| proof.verdict.status() == CriterionStatus::Fail);
    let suites = mutation::suites(&checks);
    let Checks { commands, mut warnings, ran } = checks;
    drop(ran);
    let (passed, others): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| trial.verdict.passed());
    let on_base = if mode == BaselineMode::Off || has_failed {
        Vec::new()
    } else {
        compare(judge, &passed, &tests, log.clone())?
    };
    let mutants = mutation::try_mutants(judge, &Vec::from_iter(passed.iter().copied().zip(&on_base)), &suites, log)?;
    warnings.extend(mutation::nothing_pinned(mutants.as_ref()));
    let passing = judged.iter_mut().flatten().filter(|proof| proof.verdict.passed());
    passing.zip(&on_base).for_each(|(proof, finding)| proof.compared(finding.whole.clone()));
    let criteria: Vec<_> =
        criteria.iter().zip(judged).map(|(criterion, proofs)| rows::row(criterion, proofs)).collect();
    let keeping = kind.filter(|kind| kind.keeps_behaviour());
    warnings
        .extend(keeping.map_or_else(|| rows::proves_nothing_new(&criteria), |kind| surprise(judge, kind, &criteria)));
    warnings.extend(untracked_inputs(judge, &passed));
    let mut tests = test_rows::rows(&judge.test_files, &[passed, others].concat(), &on_base);
    tests.truncate(MOST_TEST_ROWS);
    let (must_show_change, versions) = (mode == BaselineMode::Require && keeping.is_none(), judge.versions.clone());
    Ok(Validation { criteria, tests, mutants, commands, warnings, versions, must_show_change })
}

/// A proof with its place among the trials, or the verdict that it got without running.
struct Tried {
    kind: EvidenceKind,
    subject: Option<String>,
    trial: Result<usize, Verdict>,
}

/// Those of one criterion. Each that runs is added to `trials`.
fn try_proofs(prover: &mut Prover, proofs: Vec<Planned>, trials: &mut Vec<Trial>) -> Result<Vec<Tried>> {
    let mut tried = Vec::new();
    for Planned { kind, subject, expect, plan } in proofs {
        let trial = match plan {
            Ok((plan, runnable)) => {
                trials.push(prover.prove(&plan, runnable, expect)?);
                Ok(trials.len() - 1)
            }
            Err(verdict) => Err(verdict),
        };
        tried.push(Tried { kind, subject, trial });
    }
    Ok(tried)
}

fn with_verdicts(proofs: Vec<Tried>, trials: &[Trial]) -> Vec<Judged> {
    let mut judged = Vec::new();
    for Tried { kind, subject, trial } in proofs {
        let mut verdict = trial.map_or_else(|verdict| verdict, |at| trials[at].verdict.clone());
        if let Some(subject) = subject {
            verdict.reason = format!("{subject}: {}", verdict.reason);
        }
        judged.push(Judged::new(kind, verdict));
    }
    if judged.is_empty() {
        judged.push(Judged::new(EvidenceKind::None, Verdict::unverified(preview::NO_PROOF)));
    }
    judged
}

/// Untracked tests and code, and files that a proof names.
fn untracked_inputs(judge: &Judge, passed: &[&Trial]) -> Option<Warning> {
    let is_named = |path: &str| {
        passed.iter().any(|proof| match &proof.runnable {
            Runnable::Command(line) => line.contains(path),
            test => test.test_file().as_deref() == Some(path),
        })
    };
    let likely = |path: &&String| !passed.is_empty() && (is_test_material(path) || is_source(path) || is_named(path));
    let paths: Vec<_> = judge.diff.untracked.iter().filter(likely).collect();
    let message = "The proofs may lean on files that a pull request would lack until you `git add` them";
    (!paths.is_empty()).then(|| Warning::new(WarningKind::UntrackedFiles, format!("{message}: {}", list(&paths))))
}

fn plan(judge: &Judge, workspace: &Workspace, criterion: &Criterion, chosen: &ChosenTests) -> Vec<Planned> {
    let planner = workspace.planner();
    let test = |test: &TestRef, named_by_spec: bool| {
        let files = || judge.lab.tracked().paths().into_iter().map(str::to_owned).collect();
        let test = &match located(test, judge.lab.root(), files) {
            Ok(test) => test,
            Err(why) => return Planned::unverified(EvidenceKind::AutomatedTest, why),
        };
        let name = test.name.as_ref().map(|name| format!("::{name}")).unwrap_or_default();
        let chooser = if named_by_spec { "" } else { " (chosen by the implementer)" };
        let plan = planner.test(test).map_err(|unplanned| Verdict::unplanned(unplanned, named_by_spec));
        let plan = plan.map(|plan| (plan, Runnable::Test(test.clone())));
        let subject = (plan.is_ok() || !named_by_spec).then(|| quoted(&format!("{}{name}", test.path)) + chooser);
        Planned { kind: EvidenceKind::AutomatedTest, subject, expect: Expectation::default(), plan }
    };
    let of_proof = |proof: &Proof| match proof {
        Proof::Test(Some(named)) => vec![test(named, true)],
        Proof::Test(None) => match chosen.get(&criterion.id).filter(|chosen| !chosen.is_empty()) {
            Some(chosen) => chosen.iter().map(|chosen| test(chosen, false)).collect(),
            None => {
                let reason = "neither the spec nor the implementer's report names a test";
                vec![Planned::unverified(EvidenceKind::AutomatedTest, reason)]
            }
        },
        Proof::Command { line, expect } => {
            let plan = planner.command(line).map_err(|unplanned| Verdict::unplanned(unplanned, true));
            let plan = plan.map(|plan| (plan, Runnable::Command(line.clone())));
            let subject = plan.is_ok().then(|| quoted(line));
            vec![Planned { kind: EvidenceKind::Command, subject, expect: expect.clone(), plan }]
        }
        Proof::Manual(steps) => vec![Planned::unverified(EvidenceKind::Manual, preview::manual(steps))],
        Proof::Prose(text) => vec![Planned::unverified(EvidenceKind::None, preview::prose(text))],
    };
    criterion.proofs.iter().flat_map(of_proof).collect()
}

fn quoted(subject: &str) -> String {
    format!("`{}`", shorten(&redact(subject), SUBJECT_CHARS))
}
