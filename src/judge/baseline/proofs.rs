//! The passing proofs, run on the base's code with the branch's tests.

use anyhow::Result;

use super::change::{Branch, Change};
use super::checkout::{Checkout, OrWhyNot};
use super::{Source, leaks, untracked};
use crate::audit::is_test_material;
use crate::config::BaselineMode;
use crate::ecosystems::{Reading, may_hold_inline_tests};
use crate::judge::Validator;
use crate::judge::evidence::{CriterionStatus, WithoutChange};
use crate::judge::plan::{Plan, rule_for};
use crate::judge::proof::Expectation;
use crate::judge::run::Run;
use crate::judge::verdict::Verdict;
use crate::warning::Warning;

const UNCLEAN: &str = "even with the change it does not pass in a clean checkout";

/// A proof that passed in the work tree.
pub struct Passed {
    pub source: Source,
    pub expect: Expectation,
    pub verbatim: bool,
    /// How many tests passed.
    pub tests: usize,
}

#[derive(Default)]
pub struct Comparison {
    /// One for each proof; none with `baseline: off`.
    pub findings: Vec<OrWhyNot<WithoutChange>>,
    pub warning: Option<Warning>,
}

/// `named` are all the spec's proofs, passing or not.
pub fn compare(validator: &Validator, branch: Branch, proofs: &[Passed], named: &[Source]) -> Result<Comparison> {
    if proofs.is_empty() {
        return Ok(Comparison::default());
    }
    let change = Change::of(validator.repo, branch)?;
    if validator.config.agents.validator.baseline == BaselineMode::Off {
        return Ok(Comparison { findings: Vec::new(), warning: untracked::guess(&change, proofs) });
    }
    let mut findings = on_base(validator, &change, proofs, named)?;
    let needs_control = |finding: &OrWhyNot<_>| matches!(finding, Ok(WithoutChange::Fails | WithoutChange::Errors));
    let mut control = None;
    if findings.iter().any(needs_control) {
        let checkout = control.insert(Checkout::set_up(validator, "the branch", change.head, &change.uncommitted)?);
        for (proof, finding) in proofs.iter().zip(&mut findings).filter(|(_, finding)| needs_control(finding)) {
            match checkout {
                Ok(checkout) => {
                    let ran = checkout.prove(&proof.source, proof.verbatim)?;
                    if !ran.is_ok_and(|(_, run)| proof.passes(&run)) {
                        *finding = Err(UNCLEAN.to_owned());
                    }
                }
                Err(why) => *finding = Err(why.clone()),
            }
        }
    }
    let warning = untracked::leaned_on(validator, &change, proofs, control)?;
    for why in findings.iter_mut().filter_map(|finding| finding.as_mut().err()).filter(|why| *why == UNCLEAN) {
        match warning {
            Some(_) => *why += ", which lacks the untracked files",
            None if validator.config.setup.is_empty() => *why += ", which may need `setup` commands",
            None => {}
        }
    }
    Ok(Comparison { findings, warning })
}

impl Passed {
    pub(super) fn passes(&self, run: &Run) -> bool {
        Verdict::of(run, &self.expect).status() == CriterionStatus::Pass
    }
}

fn on_base(
    validator: &Validator,
    change: &Change,
    proofs: &[Passed],
    named: &[Source],
) -> Result<Vec<OrWhyNot<WithoutChange>>> {
    let named: Vec<_> =
        named.iter().filter_map(Source::test_file).filter(|path| !may_hold_inline_tests(path)).collect();
    let tests: Vec<_> =
        change.paths.iter().filter(|path| is_test_material(path) || named.contains(path)).cloned().collect();
    let mut checkout = None;
    let mut judge = |proof: &Passed| {
        let base = match change.base {
            Ok(base) => base,
            Err(why) => return Ok(Err(why.to_owned())),
        };
        if let Some(path) = proof.source.test_file().filter(|path| change.alters_inline_tests(path)) {
            return Ok(Err(shares_file(&path)));
        }
        let checkout = match &mut checkout {
            Some(checkout) => checkout,
            empty => empty.insert(Checkout::set_up(validator, "the base", base, &tests)?),
        };
        match checkout {
            Ok(checkout) => without_change(checkout, change, proof),
            Err(why) => Ok(Err(why.clone())),
        }
    };
    proofs.iter().map(&mut judge).collect()
}

fn without_change(checkout: &mut Checkout, change: &Change, proof: &Passed) -> Result<OrWhyNot<WithoutChange>> {
    let (plan, run) = match checkout.prove(&proof.source, proof.verbatim)? {
        Ok(ran) => ran,
        // The test's package or project came with the change.
        Err(_) if proof.source.test_file().is_some_and(|path| change.adds(&path)) => {
            return Ok(Ok(WithoutChange::Errors));
        }
        Err(why) => return Ok(Err(why)),
    };
    let (verdict, counts) = (Verdict::of(&run, &proof.expect), run.counts());
    let lacks_script = change.adds_script_of(&plan.line, checkout.root())
        || run.readings.iter().any(|reading| matches!(reading, Reading::Idle(_)));
    Ok(match verdict.status() {
        _ if run.timed_out() => Err("it timed out on the base".into()),
        CriterionStatus::Fail if counts.failed > 0 => Ok(WithoutChange::Fails),
        CriterionStatus::Fail if counts.unloadable > 0 || lacks_script || run.load_failure().is_some() => {
            Ok(WithoutChange::Errors)
        }
        CriterionStatus::Fail => Ok(WithoutChange::Fails),
        CriterionStatus::Unverified if lacks_script && counts.passed == 0 => Ok(WithoutChange::Errors),
        status => match (mixed_file(checkout, change, proof, &plan), status) {
            (Some(path), _) => Err(shares_file(&path)),
            (None, CriterionStatus::Pass) => {
                leaks::doubt(checkout, change, &plan, &run)?.map_or(Ok(WithoutChange::Passes), |why| Err(why.into()))
            }
            (None, _) => Err(format!("on the base, {}", verdict.reason)),
        },
    })
}

/// A changed file with both code and tests of this proof, so that the base ran old tests or new code.
fn mixed_file(checkout: &Checkout, change: &Change, proof: &Passed, plan: &Plan) -> Option<String> {
    let mut runners = plan.links.iter().flat_map(|link| link.tests.runners());
    match proof.source.test_file() {
        Some(path) => {
            let only_tests = is_test_material(&path) || rule_for(checkout.validator.config, &path).is_some();
            (change.paths.contains(&path) && !only_tests && !may_hold_inline_tests(&path)).then_some(path)
        }
        None if runners.any(|runner| runner.runs_inline_tests(&plan.line)) => {
            change.paths.iter().find(|path| change.alters_inline_tests(path)).cloned()
        }
        None => None,
    }
}

fn shares_file(path: &str) -> String {
    format!("`{path}` holds both changed tests and code, so its tests cannot run on the old code")
}
