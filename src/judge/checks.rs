//! Runs `setup` and `checks`, and keeps their runs for the proofs that follow.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::evidence::{CommandRun, Excuse, Purpose};
use super::plan::Plan;
use super::run::Run;
use super::workspace::{self, Workspace};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::redacted;

#[derive(Default)]
pub struct Checks {
    pub commands: Vec<CommandRun>,
    pub warnings: Vec<Warning>,
    /// Kept so that a proof which is also a check need not run again.
    pub(super) ran: Vec<SavedRun>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedRun {
    /// The plan's line.
    pub line: String,
    pub reports: Vec<Option<PathBuf>>,
    pub run: Run,
    /// The second run, after a failure.
    pub again: Option<Run>,
    /// Its place in `commands`.
    pub record: usize,
}

impl Checks {
    /// Results that an earlier invocation found on the same tree.
    pub fn earlier(commands: Vec<CommandRun>, warnings: Vec<Warning>, runs: &str) -> Result<Self> {
        // Runs that another build of caf saved in another form are only run again.
        Ok(Self { commands, warnings, ran: serde_json::from_str(runs).unwrap_or_default() })
    }

    /// The runs, for [`Checks::earlier`]. One that showed a secret is left out, so a proof runs it again.
    pub fn runs(&self) -> Result<String> {
        let may_be_saved = |ran: &&SavedRun| {
            let texts = ran.again.iter().chain([&ran.run]).flat_map(Run::texts);
            texts.chain([&ran.line]).all(|text| redacted(text) == *text)
        };
        Ok(serde_json::to_string(&self.ran.iter().filter(may_be_saved).collect::<Vec<_>>())?)
    }

    pub fn passed(&self) -> bool {
        !self.commands.iter().any(|run| run.failed)
    }

    pub(super) fn setup_failed(&self) -> bool {
        self.commands.iter().any(|run| run.failed && run.purpose == Purpose::Setup)
    }

    /// Whether the set-up or a check fails that does not on the base.
    pub(super) fn has_own_failure(&self) -> bool {
        self.commands.iter().any(|run| run.purpose != Purpose::Proof && run.is_own_failure())
    }

    /// The names of the tests that fail in such a check.
    pub(super) fn broken_tests(&self) -> Vec<String> {
        let failed = self.ran.iter().filter(|ran| self.commands[ran.record].is_own_failure());
        failed.flat_map(|ran| ran.run.failed_tests()).map(|(_, name)| redacted(&name).into()).collect()
    }

    /// Adds the results of later commands on the same tree.
    pub fn extend(&mut self, later: Self) {
        let offset = self.commands.len();
        self.ran.extend(later.ran.into_iter().map(|ran| SavedRun { record: ran.record + offset, ..ran }));
        self.commands.extend(later.commands);
        self.warnings.extend(later.warnings);
    }

    pub(super) fn add(&mut self, record: CommandRun, plan: &Plan, run: Run, again: Option<Run>) {
        // What setup ran into says nothing of the tree that it left.
        if record.purpose != Purpose::Setup {
            self.ran.push(SavedRun {
                line: plan.line.clone(),
                reports: plan.reports(),
                run,
                again,
                record: self.commands.len(),
            });
        }
        self.commands.push(record);
    }

    /// Notes that the command at `record` failed and then passed.
    pub(super) fn excuse_as_flaky(&mut self, record: usize) {
        let record = &mut self.commands[record];
        if record.excuse.replace(Excuse::Flaky).is_none() {
            record.ending += ", then passed when run again";
            let message = format!("`{}` failed, then passed on the same code, so it proves nothing", record.command);
            self.warnings.push(Warning::new(WarningKind::Flaky, message));
        }
    }
}

impl Workspace<'_> {
    /// Runs every check, or the commands of a set-up as far as the first failure.
    pub fn run_all(&mut self, purpose: Purpose, lines: &[String]) -> Result<Checks> {
        let mut checks = Checks::default();
        let passed = |run: &Run| run.exited_zero() && run.changed.is_empty();
        for line in lines {
            let plan = self.planner().shell(line);
            if checks.ran.iter().any(|ran| ran.line == plan.line) {
                continue;
            }
            let mut run = self.run(&plan, purpose, false)?;
            let repeated = !passed(&run) && run.is_worth_repeating();
            let again =
                (repeated && purpose == Purpose::Check).then(|| self.run_again(&plan, purpose, false)).transpose()?;
            let flaky = again.as_ref().is_some_and(passed);
            run.denials.extend(again.iter().flat_map(|again| again.denials.clone()));
            let failed = !passed(&run) && !flaky;
            let mut record = CommandRun { failed, ..workspace::record(purpose, &run) };
            if !passed(&run) {
                self.explain(&mut record, &run, true);
            }
            checks.add(record, &plan, run, again);
            if flaky {
                checks.excuse_as_flaky(checks.commands.len() - 1);
            }
            if failed && purpose == Purpose::Setup {
                break;
            }
        }
        checks.warnings.append(&mut self.warnings);
        Ok(checks)
    }
}
