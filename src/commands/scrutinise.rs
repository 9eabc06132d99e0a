//! Warnings about what the change does to the tests and the dependencies.

use anyhow::Result;

use super::session::Session;
use crate::audit::{self, Harness};
use crate::config::Config;
use crate::git::{Oid, Repo};
use crate::process::redact;
use crate::warning::{Warning, WarningKind};

/// From `base` to `commit`, or with none to the work tree.
pub fn scrutinise(repo: &Repo, config: &Config, base: Oid, commit: Option<Oid>) -> Result<Vec<Warning>> {
    let rules = config.agents.validator.tests.iter().map(|rule| &rule.run);
    let recipe_files =
        Harness::RECIPE_FILES.map(|path| (path, repo.text_at(base, path).ok().flatten().unwrap_or_default()));
    let harness = Harness::new(config.checks.iter().chain(rules).cloned().collect(), &recipe_files);
    let warnings = audit::warnings(&repo.changed_files(base, commit)?, &harness);
    Ok(warnings.into_iter().map(|warning| Warning::new(warning.kind, redact(&warning.message))).collect())
}

impl Session<'_> {
    /// The warnings about the present code, which outdate those that a skipped validation left with the ticket.
    pub fn scrutinise(&mut self) -> Result<Vec<Warning>> {
        let outdated = [WarningKind::TestsWeakened, WarningKind::DependenciesAdded];
        self.state.warnings.retain(|warning| !outdated.contains(&warning.kind));
        scrutinise(self.repo, self.config(), self.merge_base()?, Some(self.head))
    }

    /// A skipped validation leaves no evidence to hold the warnings, so they stay with the ticket.
    pub fn scrutinise_unvalidated(&mut self) -> Result<()> {
        self.scrutinise()?.into_iter().for_each(|warning| self.warn(warning.kind, warning.message));
        Ok(())
    }
}
