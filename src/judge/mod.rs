//! Takes a change and its proofs, and says what they show. It reports and never fixes, and knows of no ticket.
//!
//! A proof is planned for the lab ([`plan`]), run there ([`run`]), judged ([`verdict`]), and tried without the change
//! ([`without_change`]).

mod allowlist;
pub mod audit;
pub mod change;
pub mod check;
mod checks;
mod conclusion;
mod context;
mod copied;
mod criteria;
mod denials;
mod evidence;
mod examine;
mod expect;
mod failed_checks;
mod failure_files;
mod kind;
pub mod languages;
mod leaks;
mod locate;
mod mutants;
mod mutation;
mod own_tests;
mod plan;
mod preview;
mod proof;
mod prover;
mod rows;
mod rules_changed;
mod run;
pub mod sandboxing;
mod scope;
mod services;
mod set_up;
mod test_names;
mod test_rows;
mod test_rule;
mod transcript;
mod trial;
mod verdict;
pub mod warning;
mod without_change;
pub mod wording;
mod workspace;

use std::path::PathBuf;

use anyhow::Result;

pub use self::allowlist::{allowed_commands, allows, commands_to_offer};
pub use self::checks::Checks;
pub use self::conclusion::{Conclusion, Examination};
pub use self::context::{Judge, audit, stale};
pub use self::evidence::{
    CommandRun, CriterionResult, CriterionStatus, EvidenceKind, Excuse, Mutants, Purpose, ReportStatus, Survivor,
    TestRow, Validation, WithoutChange,
};
pub use self::kind::Kind;
pub use self::preview::{Readiness, command_for, missing_test_files, preview, readiness};
pub use self::proof::{ChosenTests, Criterion, Expectation, OutputCheck, Proof, TestRef};
pub use self::services::{ServiceFault, Services};
use self::workspace::Side;
pub use self::workspace::Workspace;

impl<'a> Judge<'a> {
    /// Puts the change into the lab and sets it up, as far as the first failure. Full output is appended to `log`.
    pub fn set_up(&'a self, log: Option<PathBuf>) -> Result<(Workspace<'a>, Checks)> {
        set_up::set_up(self, Side::WithChange, self.diff.head, &self.uncommitted, log)
    }

    /// The same, and then runs every one of `checks`.
    pub fn set_up_and_check(&'a self, log: Option<PathBuf>) -> Result<(Workspace<'a>, Checks)> {
        let (mut workspace, mut ran) = self.set_up(log)?;
        if ran.passed() {
            ran.extend(workspace.run_all(Purpose::Check, &self.config.checks)?);
        }
        Ok((workspace, ran))
    }

    /// Marks the failed checks that are not the change's fault, since they fail on the base too.
    pub fn blame_base(&self, criteria: &[Criterion], checks: &mut Checks, log: Option<PathBuf>) -> Result<()> {
        failed_checks::blame_base(self, criteria, checks, log)
    }

    /// The verdict on the change. Each distinct proof runs once. `checks` are setup's and checks' results in
    /// `workspace`; after a failed setup no proof runs.
    pub fn validate(
        &'a self,
        workspace: Workspace<'a>,
        criteria: &[Criterion],
        kind: Option<Kind>,
        chosen: &ChosenTests,
        checks: Checks,
    ) -> Result<Validation> {
        let mut validation = criteria::prove(self, workspace, criteria, kind, chosen, checks)?;
        validation.warnings.extend(self.audit.iter().cloned().chain(self.stale_warning()?));
        Ok(validation)
    }

    /// The verdict on a change that has no spec, by its checks and its own tests. `if_empty` is the reason to give
    /// where nothing differs.
    pub fn examine(&'a self, if_empty: String, log: Option<PathBuf>) -> Result<Examination> {
        let mut examination = if self.diff.paths.is_empty() {
            Examination::without_runs(Conclusion::NoCodeChange, if_empty)
        } else {
            let examined = self.set_up_and_check(log).and_then(|(place, checks)| examine::examine(self, place, checks));
            examined.or_else(|error| {
                let fault: ServiceFault = error.downcast()?;
                anyhow::Ok(Examination::without_runs(
                    Conclusion::Unproved,
                    format!("caf could not run the tests. {fault}"),
                ))
            })?
        };
        examination.warnings.extend(self.audit.iter().cloned().chain(self.stale_warning()?));
        examination.first_path.clone_from(&self.first_code_path);
        Ok(examination)
    }
}
