//! Takes each criterion through its proofs: plan, run, judge, and compare with the base.

use std::collections::BTreeSet;

use anyhow::Result;

use super::baseline::{self, Passed};
use super::checks::{Checks, SavedRun};
use super::context::Judge;
use super::evidence::{CriterionStatus, EvidenceKind, Excuse, Purpose, Validation};
use super::plan::Plan;
use super::preview;
use super::proof::{ChosenTests, Criterion, Expectation, Proof, Runnable, TestRef};
use super::rows::{self, Judged};
use super::verdict::Verdict;
use super::work_tree::{self, WorkTree};
use crate::change::Change;
use crate::config::BaselineMode;
use crate::ecosystems::{Reading, Tests};
use crate::process::redact;
use crate::text::shorten;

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

pub fn prove(
    judge: &Judge,
    change: Change,
    criteria: &[Criterion],
    chosen: &ChosenTests,
    checks: Checks,
) -> Result<Validation> {
    let work_tree = WorkTree::new(judge)?;
    let setup_failed = checks.commands.iter().any(|run| run.failed && run.purpose == Purpose::Setup);
    let mut planned: Vec<_> = criteria.iter().map(|criterion| plan(&work_tree, criterion, chosen)).collect();
    let mut verbatim = BTreeSet::new();
    for proof in planned.iter_mut().flatten() {
        match &proof.plan {
            Ok(_) if setup_failed => proof.plan = Err(Verdict::unverified("not run, because `setup` failed")),
            Ok((plan, _)) if !proof.expect.output.is_empty() => verbatim.extend([plan.line.clone()]),
            _ => {}
        }
    }
    let named: Vec<_> =
        planned.iter().flatten().filter_map(|proof| Some(proof.plan.as_ref().ok()?.1.clone())).collect();
    let mut prover = Prover { work_tree, checks, verbatim, passed: Vec::new() };
    let mut judged = planned.into_iter().map(|proofs| prover.criterion(proofs)).collect::<Result<Vec<_>>>()?;
    let Prover { mut work_tree, checks: Checks { commands, mut warnings, ran }, passed, .. } = prover;
    drop(ran);
    warnings.append(&mut work_tree.warnings);
    // Its watch ends here: what a person saves during the scratch runs is theirs.
    drop(work_tree);

    let comparison = baseline::compare(judge, change, &passed, &named)?;
    let passing = judged.iter_mut().flatten().filter(|proof| proof.verdict.passed());
    passing.zip(comparison.findings).for_each(|(proof, finding)| proof.compared(finding));
    let criteria: Vec<_> =
        criteria.iter().zip(judged).map(|(criterion, proofs)| rows::row(criterion, proofs)).collect();
    warnings.extend(rows::proves_nothing_new(&criteria).into_iter().chain(comparison.warning));
    let must_show_change = judge.config.agents.validator.baseline == BaselineMode::Require;
    Ok(Validation { criteria, commands, warnings, must_show_change })
}

fn plan(work_tree: &WorkTree, criterion: &Criterion, chosen: &ChosenTests) -> Vec<Planned> {
    let planner = work_tree.planner();
    let test = |test: &TestRef, named_by_spec: bool| {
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

struct Prover<'a> {
    work_tree: WorkTree<'a>,
    /// Everything that has run on this tree, proofs included.
    checks: Checks,
    /// The commands whose output some expectation reads.
    verbatim: BTreeSet<String>,
    /// The proofs that passed, in the order of the spec.
    passed: Vec<Passed>,
}

impl Prover<'_> {
    fn criterion(&mut self, proofs: Vec<Planned>) -> Result<Vec<Judged>> {
        let mut judged = Vec::new();
        for Planned { kind, subject, expect, plan } in proofs {
            let mut verdict = match plan {
                Ok((plan, runnable)) => self.prove(&plan, runnable, expect)?,
                Err(verdict) => verdict,
            };
            if let Some(subject) = subject {
                verdict.reason = format!("{subject}: {}", verdict.reason);
            }
            judged.push(Judged::new(kind, verdict));
        }
        if judged.is_empty() {
            judged.push(Judged::new(EvidenceKind::None, Verdict::unverified(preview::NO_PROOF)));
        }
        Ok(judged)
    }

    fn prove(&mut self, plan: &Plan, runnable: Runnable, expect: Expectation) -> Result<Verdict> {
        let index = self.run_once(plan)?;
        let mut verdict = self.judge(index, plan, &expect)?;
        let SavedRun { run, record, .. } = &self.checks.ran[index];
        if verdict.passed() {
            let verbatim = self.verbatim.contains(&plan.line);
            self.passed.push(Passed { runnable, expect, verbatim, tests: run.counts().passed });
        }
        let failed = verdict.status() == CriterionStatus::Fail;
        let record = &mut self.checks.commands[*record];
        if !verdict.passed() && !record.failed {
            self.work_tree.explain(record, run, failed);
            // A check that passed stays passed, whatever a criterion expected of it.
            record.failed = failed && record.purpose == Purpose::Proof;
        }
        let removed = failed.then(|| self.work_tree.removed_variables(run)).flatten();
        for remark in plan.remark.into_iter().chain(removed.as_deref()) {
            verdict.reason = format!("{}; {remark}", verdict.reason);
        }
        Ok(verdict)
    }

    /// A failure is tried once more. A command that both failed and passed on this tree, even as a check, is no proof.
    fn judge(&mut self, index: usize, plan: &Plan, expect: &Expectation) -> Result<Verdict> {
        let ran = &mut self.checks.ran[index];
        let first = Verdict::of(&ran.run, expect);
        let mut passed = first.passed();
        if first.status() == CriterionStatus::Fail && ran.run.is_worth_repeating() {
            let again = match &mut ran.again {
                Some(again) => again,
                empty => empty.insert(self.work_tree.run(plan, Purpose::Proof, self.verbatim.contains(&plan.line))?),
            };
            passed = Verdict::of(again, expect).passed();
            if passed {
                let record = ran.record;
                self.checks.excuse_as_flaky(record);
            }
        }
        let command = &self.checks.commands[self.checks.ran[index].record].command;
        let flaky = self.checks.commands.iter().any(|run| run.command == *command && run.excuse == Some(Excuse::Flaky));
        Ok(if passed && flaky { Verdict::unverified("flaky: it failed, then passed on the same code") } else { first })
    }

    /// The place of the plan's run in `checks.ran`.
    fn run_once(&mut self, plan: &Plan) -> Result<usize> {
        let verbatim = self.verbatim.contains(&plan.line);
        let reports = plan.reports();
        let serves = |ran: &SavedRun| {
            ran.line == plan.line
                && !(verbatim && ran.run.output_altered)
                && (reports.is_empty() || ran.reports == reports)
        };
        if let Some(index) = self.checks.ran.iter().position(serves) {
            // A `tests` rule knows that the command is a test, which a check could not tell.
            if let (Some(Tests::Unknown), Some(reading @ Reading::NotTests)) =
                (plan.links.last().map(|link| &link.tests), self.checks.ran[index].run.readings.last_mut())
            {
                *reading = Reading::NotCounted;
            }
            return Ok(index);
        }
        let run = self.work_tree.run(plan, Purpose::Proof, verbatim)?;
        self.checks.add(work_tree::record(Purpose::Proof, &run), plan, run, None);
        Ok(self.checks.ran.len() - 1)
    }
}
