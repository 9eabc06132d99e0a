//! Runs a planned proof with the change, as often as it takes to be sure, and judges it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::checks::{Checks, SavedRun};
use super::context::Judge;
use super::evidence::{CriterionStatus, Excuse, Purpose};
use super::leaks;
use super::own_tests;
use super::plan::{Link, Plan};
use super::proof::{Expectation, Runnable, TestRef};
use super::trial::{Reported, Trial};
use super::verdict::Verdict;
use super::workspace::{self, Workspace};
use crate::judge::languages::{Reading, Results, Tests};
use crate::judge::warning::{Warning, WarningKind};

pub struct Prover<'a> {
    judge: &'a Judge<'a>,
    workspace: Workspace<'a>,
    /// Everything that has run on this tree, proofs included.
    checks: Checks,
    /// The commands whose output some expectation reads.
    verbatim: BTreeSet<String>,
    /// The test files that the proofs name whole.
    files: Vec<TestRef>,
}

impl<'a> Prover<'a> {
    /// `planned` are all the proofs that it will be given, each with what is expected of it.
    pub fn new<'p>(
        judge: &'a Judge<'a>,
        workspace: Workspace<'a>,
        checks: Checks,
        planned: impl Iterator<Item = (&'p Plan, &'p Runnable, &'p Expectation)> + Clone,
    ) -> Self {
        let verbatim =
            planned.clone().filter(|(.., expect)| !expect.output.is_empty()).map(|(plan, ..)| plan.line.clone());
        let verbatim = verbatim.collect();
        Self { judge, workspace, checks, verbatim, files: test_files(planned.map(|(_, proof, _)| proof)) }
    }

    pub fn finish(mut self) -> Checks {
        self.checks.warnings.append(&mut self.workspace.warnings);
        self.checks
    }

    /// A file that fails alone may lean on what another does when it is loaded.
    fn passes_among_others(&mut self, runnable: &Runnable) -> Result<Option<(Plan, Runnable)>> {
        let Runnable::Test(test) = runnable else { return Ok(None) };
        for others in [self.files.clone(), Vec::new()] {
            let plan = self.workspace.planner().among(test, &others);
            // The whole suite is dear, so it runs only if a check has shown that it helps.
            let Some(plan) = plan.filter(|plan| !others.is_empty() || self.passed_in_a_check(plan)) else { continue };
            let run = self.workspace.run(&plan, Purpose::Proof, false)?;
            if Verdict::of(&run, &Expectation::default()).passed() {
                self.checks.add(workspace::record(Purpose::Proof, &run), &plan, run, None);
                return Ok(Some((plan, Runnable::Among(test.clone(), others))));
            }
        }
        Ok(None)
    }

    fn passed_in_a_check(&self, plan: &Plan) -> bool {
        let Some(is_wanted) = &plan.links[0].call.wanted else { return false };
        let checks = self.checks.ran.iter().filter(|ran| self.checks.commands[ran.record].purpose == Purpose::Check);
        let results = checks.flat_map(|ran| ran.run.tests()).filter(|test| is_wanted(test));
        let counts = Results::from_iter(results.cloned()).counts();
        counts.passed > 0 && !counts.has_failed()
    }

    pub fn prove(&mut self, plan: &Plan, runnable: Runnable, expect: Expectation) -> Result<Trial> {
        let index = self.run_once(plan)?;
        let mut verdict = self.judge(index, plan, &expect)?;
        if verdict.status() == CriterionStatus::Fail
            && self.checks.ran[index].run.is_worth_repeating()
            && let Some((plan, runnable)) = self.passes_among_others(&runnable)?
        {
            return self.prove(&plan, runnable, expect);
        }
        let SavedRun { run, again, record, .. } = &self.checks.ran[index];
        let reported = Reported::all(run, again.as_ref());
        let whole_file = match &runnable {
            Runnable::Test(TestRef { name: Some(_), .. }) => None,
            other => Some(other.test_file()),
        };
        let is_cafs_own = |link: &&Link| runnable.test_file().is_some() && matches!(link.tests, Tests::Direct(_));
        if let Some(option) =
            plan.links.iter().filter(is_cafs_own).find_map(|link| run.rejected_option(&link.call.argv))
        {
            verdict = Verdict::unverified(format!(
                "the runner rejects `{option}`; add a rule under `agents.validator.tests`"
            ));
        } else if verdict.passed()
            && let Some(why) =
                whole_file.and_then(|file| own_tests::not_run(&self.judge.test_files, run, file.as_deref()))
        {
            verdict = Verdict::unverified(format!("{why} ({})", verdict.reason));
        }
        if verdict.passed() {
            let Judge { repo, diff, .. } = self.judge;
            let warned = self.checks.warnings.iter().any(|warning| warning.kind == WarningKind::CheckoutUsed);
            if self.judge.change.head.is_some()
                && !warned
                && let Some(why) = leaks::find(&self.workspace.executor(), repo.root(), diff, plan, run)?
            {
                let message = format!("caf could not try the proofs on the commit's own files alone: {why}.");
                self.checks.warnings.push(Warning::new(WarningKind::CheckoutUsed, message));
            }
        }
        let failed = verdict.status() == CriterionStatus::Fail;
        let record = &mut self.checks.commands[*record];
        if !verdict.passed() && !record.failed {
            self.workspace.explain(record, run, failed);
            // A check that passed stays passed, whatever a criterion expected of it.
            record.failed = failed && record.purpose == Purpose::Proof;
        }
        let removed = failed.then(|| self.workspace.removed_variables(run)).flatten();
        for remark in plan.remark.into_iter().chain(removed.as_deref()) {
            verdict.reason = format!("{}; {remark}", verdict.reason);
        }
        let verbatim = self.verbatim.contains(&plan.line);
        Ok(Trial { runnable, expect, verbatim, denials: run.denials.clone(), took: run.took, verdict, reported })
    }

    /// A failure is tried once more. A command that both failed and passed on this tree, even as a check, is no proof.
    fn judge(&mut self, index: usize, plan: &Plan, expect: &Expectation) -> Result<Verdict> {
        let ran = &mut self.checks.ran[index];
        let first = Verdict::of(&ran.run, expect);
        let mut passed = first.passed();
        if first.status() == CriterionStatus::Fail && ran.run.is_worth_repeating() {
            let again = match &mut ran.again {
                Some(again) => again,
                empty => {
                    empty.insert(self.workspace.run_again(plan, Purpose::Proof, self.verbatim.contains(&plan.line))?)
                }
            };
            passed = Verdict::of(again, expect).passed();
            ran.run.denials.extend(again.denials.iter().cloned());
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
        let run = self.workspace.run(plan, Purpose::Proof, verbatim)?;
        self.checks.add(workspace::record(Purpose::Proof, &run), plan, run, None);
        Ok(self.checks.ran.len() - 1)
    }
}

/// Those that are named whole, each once, in their order.
fn test_files<'p>(named: impl Iterator<Item = &'p Runnable>) -> Vec<TestRef> {
    let (tests, mut seen) = (named, BTreeSet::new());
    let tests = tests.filter_map(|proof| if let Runnable::Test(test) = proof { Some(test) } else { None });
    tests.filter(|test| test.name.is_none() && seen.insert(*test)).cloned().collect()
}
