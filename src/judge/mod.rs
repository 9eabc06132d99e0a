//! Takes a change and its proofs, and says what they show. It reports and never fixes, and knows of no ticket.
//!
//! A proof is planned for a checkout ([`plan`]), run there ([`run`]), judged ([`verdict`]), and tried without the change
//! ([`baseline`]).

mod allowlist;
mod baseline;
mod checks;
mod context;
mod criteria;
mod evidence;
mod expect;
mod plan;
mod preview;
mod proof;
mod rows;
mod run;
mod test_rule;
mod transcript;
mod verdict;
mod work_tree;

use anyhow::Result;

pub use self::allowlist::{admit, allowed_commands};
pub use self::baseline::redirected;
pub use self::checks::Checks;
pub use self::context::Judge;
pub use self::evidence::{
    CommandRun, CriterionResult, CriterionStatus, EvidenceKind, Excuse, Purpose, ReportStatus, Validation,
    WithoutChange,
};
pub use self::preview::{Readiness, missing_test_files, preview, readiness};
pub use self::proof::{ChosenTests, Criterion, Expectation, OutputCheck, Proof, TestRef};
use crate::audit::{self, Harness};
use crate::change::Change;
use crate::config::Config;
use crate::git::Repo;
use crate::process::redact;
use crate::warning::Warning;

impl Judge<'_> {
    /// Runs `setup`, up to the first failure. What it leaves untracked stays; tracked files are put back.
    pub fn setup(&self) -> Result<Checks> {
        checks::run(self, Purpose::Setup, &self.config.setup)
    }

    /// Runs every one of `checks`.
    pub fn checks(&self) -> Result<Checks> {
        checks::run(self, Purpose::Check, &self.config.checks)
    }

    /// Marks the failed checks that are not the change's fault, since they fail on the base too.
    pub fn blame_base(&self, change: Change, criteria: &[Criterion], checks: &mut Checks) -> Result<()> {
        baseline::blame_base(self, change, criteria, checks)
    }

    /// The verdict on a change. Each distinct proof runs once. `checks` are setup's and checks' results on this tree;
    /// after a failed setup no proof runs.
    pub fn validate(
        &self,
        change: Change,
        criteria: &[Criterion],
        chosen: &ChosenTests,
        mut checks: Checks,
    ) -> Result<Validation> {
        self.blame_base(change, criteria, &mut checks)?;
        let mut validation = criteria::prove(self, change, criteria, chosen, checks)?;
        validation.warnings.extend(audit(self.repo, self.config, change)?);
        Ok(validation)
    }
}

/// What the change does to the tests and the dependencies. Runs nothing.
pub fn audit(repo: &Repo, config: &Config, change: Change) -> Result<Vec<Warning>> {
    let rules = config.agents.validator.tests.iter().map(|rule| &rule.run);
    let harness =
        Harness::new(config.checks.iter().chain(rules).cloned().collect(), |path| change.text_before(repo, path));
    let warnings = audit::warnings(&change.files(repo)?, &harness);
    Ok(warnings.into_iter().map(|warning| Warning::new(warning.kind, redact(&warning.message))).collect())
}
