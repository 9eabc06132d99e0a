//! Runs setup, checks and proofs, and says what they showed. It reports and never fixes.
//!
//! A proof is planned for a checkout ([`plan`]), run there ([`run`]) and judged ([`verdict`]).

mod allowlist;
mod baseline;
mod bench;
mod criteria;
mod evidence;
mod expect;
mod forecast;
mod plan;
mod proof;
mod prospect;
mod rows;
mod rule;
mod run;
mod transcript;
mod verdict;

use std::path::PathBuf;

use anyhow::Result;
pub use evidence::{
    CommandRun, CriterionResult, CriterionStatus, EvidenceKind, Excuse, Purpose, ReportStatus, Validation,
    WithoutChange,
};
pub use proof::{Criterion, Expectation, OutputCheck, Proof, TestRef};
use serde::{Deserialize, Serialize};

pub use self::allowlist::{admit, allowed_commands};
pub use self::baseline::{Branch, redirected};
use self::bench::Bench;
pub use self::forecast::forecast;
pub use self::prospect::{Prospect, missing_test_files, prospect};
use crate::config::Config;
use crate::git::Repo;
use crate::pipeline::Key;
use crate::process::redacted;
use crate::progress::Progress;
use crate::spec::VerifyReport;
use crate::warning::{Warning, WarningKind};

pub struct Validator<'a> {
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub progress: &'a Progress,
    pub key: &'a Key,
    /// The file that full output is appended to; `None` keeps no log.
    pub log: Option<PathBuf>,
}

#[derive(Default)]
pub struct Checks {
    pub commands: Vec<CommandRun>,
    pub warnings: Vec<Warning>,
    /// Kept so that a proof which is also a check need not run again.
    ran: Vec<Ran>,
}

#[derive(Serialize, Deserialize)]
struct Ran {
    /// The plan's line.
    line: String,
    reports: Vec<Option<PathBuf>>,
    run: run::Run,
    /// The second run, after a failure.
    again: Option<run::Run>,
    /// Its place in `commands`.
    record: usize,
}

impl Checks {
    /// Results that an earlier invocation found on the same tree.
    pub fn earlier(commands: Vec<CommandRun>, warnings: Vec<Warning>, runs: &str) -> Result<Self> {
        // Runs that another build of caf saved in another form are only run again.
        Ok(Self { commands, warnings, ran: serde_json::from_str(runs).unwrap_or_default() })
    }

    /// The runs, for [`Checks::earlier`]. One that showed a secret is left out, so a proof runs it again.
    pub fn runs(&self) -> Result<String> {
        let may_be_saved = |ran: &&Ran| {
            let texts = ran.again.iter().chain([&ran.run]).flat_map(run::Run::texts);
            texts.chain([&ran.line]).all(|text| redacted(text) == *text)
        };
        Ok(serde_json::to_string(&self.ran.iter().filter(may_be_saved).collect::<Vec<_>>())?)
    }

    /// Adds the results of later commands on the same tree.
    pub fn extend(&mut self, later: Self) {
        let offset = self.commands.len();
        self.ran.extend(later.ran.into_iter().map(|ran| Ran { record: ran.record + offset, ..ran }));
        self.commands.extend(later.commands);
        self.warnings.extend(later.warnings);
    }

    fn add(&mut self, record: CommandRun, plan: &plan::Plan, run: run::Run, again: Option<run::Run>) {
        // What setup ran into says nothing of the tree that it left.
        if record.purpose != Purpose::Setup {
            self.ran.push(Ran {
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
    fn excuse_as_flaky(&mut self, record: usize) {
        let record = &mut self.commands[record];
        if record.excuse.replace(Excuse::Flaky).is_none() {
            record.ending += ", then passed when run again";
            let message = format!("`{}` failed, then passed on the same code, so it proves nothing", record.command);
            self.warnings.push(Warning::new(WarningKind::Flaky, message));
        }
    }
}

impl Validator<'_> {
    /// Runs `setup`, up to the first failure. What it leaves untracked stays; tracked files are put back.
    pub fn setup(&self) -> Result<Checks> {
        self.run_configured(Purpose::Setup, &self.config.setup)
    }

    /// Runs every one of `checks`.
    pub fn checks(&self) -> Result<Checks> {
        self.run_configured(Purpose::Check, &self.config.checks)
    }

    /// Runs each distinct proof once. `checks` are setup's and checks' results on this tree; after a failed setup no
    /// proof runs.
    pub fn validate(
        &self,
        criteria: &[Criterion],
        claims: &VerifyReport,
        checks: Checks,
        branch: Branch,
    ) -> Result<Validation> {
        criteria::validate(self, criteria, claims, checks, branch)
    }

    /// Marks the failed checks that are not the change's fault, since they fail on the base too.
    pub fn blame_base(&self, branch: Branch, criteria: &[Criterion], checks: &mut Checks) -> Result<()> {
        baseline::blame_base(self, branch, criteria, checks)
    }

    fn run_configured(&self, purpose: Purpose, lines: &[String]) -> Result<Checks> {
        let mut bench = Bench::new(self)?;
        let mut checks = Checks::default();
        for line in lines {
            let plan = bench.planner().shell(line);
            if checks.ran.iter().any(|ran| ran.line == plan.line) {
                continue;
            }
            let run = bench.run(&plan, purpose, false)?;
            let passed = |run: &run::Run| run.exited_zero() && run.changed.is_empty();
            let repeated = !passed(&run) && purpose == Purpose::Check && run.is_worth_repeating();
            let again = repeated.then(|| bench.run(&plan, purpose, false)).transpose()?;
            let flaky = again.as_ref().is_some_and(passed);
            let failed = !passed(&run) && !flaky;
            let output = if passed(&run) { String::new() } else { bench.explain(&run, true) };
            checks.add(CommandRun { failed, output, ..bench::record(purpose, &run) }, &plan, run, again);
            if flaky {
                checks.excuse_as_flaky(checks.commands.len() - 1);
            }
            if failed && purpose == Purpose::Setup {
                break;
            }
        }
        checks.warnings.extend(bench.warnings);
        Ok(checks)
    }
}
