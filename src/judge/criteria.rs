//! Takes each criterion through its proofs: plan, run, judge, and compare with the base.

use std::collections::BTreeSet;

use anyhow::Result;

use super::checks::{Checks, SavedRun, needs_local_files};
use super::context::Judge;
use super::evidence::{CriterionStatus, EvidenceKind, Excuse, Purpose, Validation};
use super::failed_checks::blame_base;
use super::leaks;
use super::locate::located;
use super::own_tests;
use super::plan::{Link, Plan};
use super::preview;
use super::proof::{ChosenTests, Criterion, Expectation, Proof, Runnable, TestRef};
use super::rows::{self, Judged};
use super::verdict::Verdict;
use super::without_change::{Passed, compare, tests_for_base};
use super::workspace::{self, Workspace};
use crate::change::{is_source, is_test_material};
use crate::config::BaselineMode;
use crate::ecosystems::{Reading, Results, Tests};
use crate::process::redact;
use crate::text::{list, shorten};
use crate::warning::{Warning, WarningKind};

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
    chosen: &ChosenTests,
    checks: Checks,
) -> Result<Validation> {
    let setup_failed = checks.commands.iter().any(|run| run.failed && run.purpose == Purpose::Setup);
    let mut planned: Vec<_> = criteria.iter().map(|criterion| plan(judge, &workspace, criterion, chosen)).collect();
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
    let mut prover = Prover { judge, workspace, checks, verbatim, files: test_files(&named), passed: Vec::new() };
    let mut judged = planned.into_iter().map(|proofs| prover.criterion(proofs)).collect::<Result<Vec<_>>>()?;
    let Prover { mut workspace, mut checks, passed, .. } = prover;
    checks.warnings.append(&mut workspace.warnings);
    // The base gets services of its own.
    let log = workspace.log.take();
    drop(workspace);

    let tests = tests_for_base(judge, &named)?;
    blame_base(judge, criteria, &mut checks, log.clone())?;
    let Checks { commands, mut warnings, ran } = checks;
    drop(ran);
    let mode = judge.config.agents.validator.baseline;
    // After a failure the code will change, and the other proofs be tried again.
    let has_failed = commands.iter().any(|run| run.failed && run.excuse != Some(Excuse::FailsOnBase))
        || judged.iter().flatten().any(|proof| proof.verdict.status() == CriterionStatus::Fail);
    if mode != BaselineMode::Off && !has_failed {
        let passing = judged.iter_mut().flatten().filter(|proof| proof.verdict.passed());
        passing.zip(compare(judge, &passed, &tests, log)?).for_each(|(proof, finding)| proof.compared(finding));
    }
    let criteria: Vec<_> =
        criteria.iter().zip(judged).map(|(criterion, proofs)| rows::row(criterion, proofs)).collect();
    warnings.extend(rows::proves_nothing_new(&criteria).into_iter().chain(untracked_inputs(judge, &passed)));
    Ok(Validation { criteria, commands, warnings, must_show_change: mode == BaselineMode::Require })
}

/// Those that are named whole, each once, in the order of the spec.
fn test_files(named: &[Runnable]) -> Vec<TestRef> {
    let (tests, mut seen) = (named.iter(), BTreeSet::new());
    let tests = tests.filter_map(|proof| if let Runnable::Test(test) = proof { Some(test) } else { None });
    tests.filter(|test| test.name.is_none() && seen.insert(*test)).cloned().collect()
}

/// Untracked tests and code, and files that a proof names.
fn untracked_inputs(judge: &Judge, passed: &[Passed]) -> Option<Warning> {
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
        let files = || {
            let tracked = judge.lab.tracked().unwrap_or_default();
            tracked.iter().filter_map(|line| Some(line.split_once('\t')?.1.to_owned())).collect()
        };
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

struct Prover<'a> {
    judge: &'a Judge<'a>,
    workspace: Workspace<'a>,
    /// Everything that has run on this tree, proofs included.
    checks: Checks,
    /// The commands whose output some expectation reads.
    verbatim: BTreeSet<String>,
    /// The test files that the spec names.
    files: Vec<TestRef>,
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
        let results = checks.flat_map(|ran| &ran.run.readings).filter_map(Reading::results);
        let counts =
            Results::from_iter(results.flat_map(|all| &all.tests).filter(|test| is_wanted(test)).cloned()).counts();
        counts.passed > 0 && !counts.has_failed()
    }

    fn prove(&mut self, plan: &Plan, runnable: Runnable, expect: Expectation) -> Result<Verdict> {
        let index = self.run_once(plan)?;
        let mut verdict = self.judge(index, plan, &expect)?;
        if verdict.status() == CriterionStatus::Fail
            && self.checks.ran[index].run.is_worth_repeating()
            && let Some((plan, runnable)) = self.passes_among_others(&runnable)?
        {
            return self.prove(&plan, runnable, expect);
        }
        let SavedRun { run, record, .. } = &self.checks.ran[index];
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
                whole_file.and_then(|file| own_tests::not_run(&self.judge.own_tests, run, file.as_deref()))
        {
            verdict = Verdict::unverified(format!("{why} ({})", verdict.reason));
        }
        let (is_of_commit, needs_local_files) = (self.judge.change.head.is_some(), !run.local_files.is_empty());
        if verdict.passed() && is_of_commit && needs_local_files {
            let files = list(&run.local_files);
            verdict = Verdict::unverified(format!(
                "it fails on the commit's own files, and passes only with these of the work tree: {files}"
            ));
        } else if verdict.passed() {
            let Judge { repo, diff, .. } = self.judge;
            let warned = self.checks.warnings.iter().any(|warning| warning.kind == WarningKind::CheckoutUsed);
            if is_of_commit
                && !warned
                && let Some(why) = leaks::find(&self.workspace.executor(), repo.root(), diff, plan, run)?
            {
                let message = format!("caf could not try the proofs on the commit's own files alone: {why}.");
                self.checks.warnings.push(Warning::new(WarningKind::CheckoutUsed, message));
            }
            self.passed.push(Passed {
                runnable,
                expect,
                verbatim: self.verbatim.contains(&plan.line),
                needs_local_files,
            });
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
                empty => {
                    empty.insert(self.workspace.run_again(plan, Purpose::Proof, self.verbatim.contains(&plan.line))?)
                }
            };
            passed = Verdict::of(again, expect).passed();
            if passed {
                let record = ran.record;
                self.checks.excuse_as_flaky(record);
            }
        }
        let ran = &mut self.checks.ran[index];
        // A check has been tried with them already.
        let is_worth_helping = !passed
            && (first.status() == CriterionStatus::Fail || !ran.run.exited_zero())
            && ran.run.is_worth_repeating()
            && !self.checks.commands[ran.record].failed;
        if is_worth_helping
            && let Some(helped) = self.workspace.run_with_local_files(
                plan,
                Purpose::Proof,
                self.verbatim.contains(&plan.line),
                &ran.run,
            )?
        {
            let verdict = Verdict::of(&helped, expect);
            if verdict.passed() {
                self.checks.warnings.push(needs_local_files(&helped));
                self.checks.commands[ran.record].ending += ", then passed with files of the work tree";
                (ran.run, ran.again) = (helped, None);
                return Ok(verdict);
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
