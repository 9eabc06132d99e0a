//! The passing proofs, run on the base's code with the branch's tests.

use anyhow::Result;

use super::checkout::{Checkout, OrWhyNot};
use super::passed::Passed;
use super::{leaks, untracked};
use crate::change::{Change, Diff, is_test_material};
use crate::config::BaselineMode;
use crate::ecosystems::{Reading, may_hold_inline_tests};
use crate::judge::context::Judge;
use crate::judge::evidence::{CriterionStatus, WithoutChange};
use crate::judge::plan::{Plan, rule_for};
use crate::judge::proof::Runnable;
use crate::judge::verdict::Verdict;
use crate::shell;
use crate::warning::Warning;

#[derive(Default)]
pub struct Comparison {
    /// One for each proof; none with `baseline: off`.
    pub findings: Vec<OrWhyNot<WithoutChange>>,
    pub warning: Option<Warning>,
}

/// `named` are all the spec's proofs, passing or not.
pub fn compare(judge: &Judge, change: Change, proofs: &[Passed], named: &[Runnable]) -> Result<Comparison> {
    if proofs.is_empty() {
        return Ok(Comparison::default());
    }
    let diff = Diff::of(judge.repo, change)?;
    if judge.config.agents.validator.baseline == BaselineMode::Off {
        return Ok(Comparison { findings: Vec::new(), warning: untracked::guess(&diff, proofs) });
    }
    let mut findings = on_base(judge, &diff, proofs, named)?;
    // A failure on the base tells only if the proof passes in the same kind of checkout with the change.
    let (mut control, mut unclean) = (None, Vec::new());
    for (proof, finding) in proofs.iter().zip(&mut findings) {
        if !matches!(finding, Ok(WithoutChange::Fails | WithoutChange::Errors)) {
            continue;
        }
        match made_once(&mut control, || Checkout::set_up(judge, "the branch", diff.head, &diff.uncommitted))? {
            Ok(checkout) => {
                let passes = checkout.prove(proof)?.is_ok_and(|(_, run)| proof.passes(&run));
                unclean.extend((!passes).then_some(finding));
            }
            Err(why) => *finding = Err(why.clone()),
        }
    }
    let warning = untracked::leaned_on(judge, &diff, proofs, control)?;
    let cause = match warning {
        Some(_) => ", which lacks the untracked files",
        None if judge.config.setup.is_empty() => ", which may need `setup` commands",
        None => "",
    };
    for finding in unclean {
        *finding = Err(format!("even with the change it does not pass in a clean checkout{cause}"));
    }
    Ok(Comparison { findings, warning })
}

fn made_once<T>(slot: &mut Option<T>, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    match slot {
        Some(made) => Ok(made),
        empty => Ok(empty.insert(make()?)),
    }
}

fn on_base(judge: &Judge, diff: &Diff, proofs: &[Passed], named: &[Runnable]) -> Result<Vec<OrWhyNot<WithoutChange>>> {
    let named: Vec<_> =
        named.iter().filter_map(Runnable::test_file).filter(|path| !may_hold_inline_tests(path)).collect();
    let tests: Vec<_> =
        diff.paths.iter().filter(|path| is_test_material(path) || named.contains(path)).cloned().collect();
    let mut checkout = None;
    let try_proof = |proof: &Passed| {
        let base = match diff.base {
            Ok(base) => base,
            Err(why) => return Ok(Err(why.to_owned())),
        };
        if let Some(path) = proof.runnable.test_file().filter(|path| diff.alters_inline_tests(path)) {
            return Ok(Err(shares_file(&path)));
        }
        match made_once(&mut checkout, || Checkout::set_up(judge, "the base", base, &tests))? {
            Ok(checkout) => without_change(checkout, diff, proof),
            Err(why) => Ok(Err(why.clone())),
        }
    };
    proofs.iter().map(try_proof).collect()
}

fn without_change(checkout: &mut Checkout, diff: &Diff, proof: &Passed) -> Result<OrWhyNot<WithoutChange>> {
    let (plan, run) = match checkout.prove(proof)? {
        Ok(ran) => ran,
        // The test's package or project came with the change.
        Err(_) if proof.runnable.test_file().is_some_and(|path| diff.adds(&path)) => {
            return Ok(Ok(WithoutChange::Errors));
        }
        Err(why) => return Ok(Err(why)),
    };
    let (verdict, counts) = (Verdict::of(&run, &proof.expect), run.counts());
    // The script may be started directly or through an interpreter.
    let is_new_script = |word: &String| diff.adds(word) && !checkout.root().join(word).exists();
    let lacks_script = shell::simple_commands(&plan.line).iter().any(|argv| argv.iter().take(2).any(is_new_script))
        || run.readings.iter().any(|reading| matches!(reading, Reading::Idle(_)));
    Ok(match verdict.status() {
        _ if run.timed_out() => Err("it timed out on the base".into()),
        CriterionStatus::Fail if counts.failed > 0 => Ok(WithoutChange::Fails),
        CriterionStatus::Fail if counts.unloadable > 0 || lacks_script || run.load_failure().is_some() => {
            Ok(WithoutChange::Errors)
        }
        CriterionStatus::Fail => Ok(WithoutChange::Fails),
        CriterionStatus::Unverified if lacks_script && counts.passed == 0 => Ok(WithoutChange::Errors),
        status => match (mixed_file(checkout, diff, proof, &plan), status) {
            (Some(path), _) => Err(shares_file(&path)),
            (None, CriterionStatus::Pass) => {
                leaks::find(&checkout.executor(), checkout.judge.repo.root(), diff, &plan, &run)?
                    .map_or(Ok(WithoutChange::Passes), |why| Err(why.into()))
            }
            (None, _) => Err(format!("on the base, {}", verdict.reason)),
        },
    })
}

/// A changed file with both code and tests of this proof, so that the base ran old tests or new code.
fn mixed_file(checkout: &Checkout, diff: &Diff, proof: &Passed, plan: &Plan) -> Option<String> {
    let mut runners = plan.links.iter().flat_map(|link| link.tests.runners());
    match proof.runnable.test_file() {
        Some(path) => {
            let only_tests = is_test_material(&path) || rule_for(checkout.judge.config, &path).is_some();
            (diff.paths.contains(&path) && !only_tests && !may_hold_inline_tests(&path)).then_some(path)
        }
        None if runners.any(|runner| runner.runs_inline_tests(&plan.line)) => {
            diff.paths.iter().find(|path| diff.alters_inline_tests(path)).cloned()
        }
        None => None,
    }
}

fn shares_file(path: &str) -> String {
    format!("`{path}` holds both changed tests and code, so its tests cannot run on the old code")
}
