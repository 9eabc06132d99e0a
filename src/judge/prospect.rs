//! What can be said about proofs without running them.

use std::path::Path;

use super::proof::{Criterion, Proof, TestRef};
use super::{allowlist, plan, rule};
use crate::config::Config;
use crate::ecosystems;

pub const NO_PROOF: &str = "the criterion names no proof";

/// Whether a criterion's proof could run, judged before any code exists.
pub enum Prospect {
    Runnable,
    /// The validator would refuse it: not allowed, shell syntax, a path outside the repository.
    Refused(String),
    /// Manual, prose or no proof.
    NotAutomated(String),
}

/// As in a validation, the worst of a criterion's proofs decides.
pub fn prospect(config: &Config, criterion: &Criterion) -> Prospect {
    let worst = criterion.proofs.iter().map(|proof| of_proof(config, proof)).min_by_key(|prospect| match prospect {
        Prospect::Refused(_) => 0,
        Prospect::NotAutomated(_) => 1,
        Prospect::Runnable => 2,
    });
    worst.unwrap_or_else(|| Prospect::NotAutomated(NO_PROOF.into()))
}

pub fn of_proof(config: &Config, proof: &Proof) -> Prospect {
    let judged = match proof {
        Proof::Test(None) => Ok(Prospect::Runnable),
        Proof::Test(Some(test)) => of_test(config, test),
        Proof::Command { line, .. } => match allowlist::allowed_commands(config) {
            Some(patterns) => allowlist::admit(&patterns, line).map(|_| Prospect::Runnable),
            None => Ok(Prospect::Runnable),
        },
        Proof::Manual(steps) => Ok(Prospect::NotAutomated(manual(steps))),
        Proof::Prose(text) => Ok(Prospect::NotAutomated(prose(text))),
    };
    judged.unwrap_or_else(Prospect::Refused)
}

fn of_test(config: &Config, test: &TestRef) -> Result<Prospect, String> {
    let path = test.checked_path()?;
    match plan::rule_for(config, &path) {
        Some(rule) => rule::fill(&rule.run, &path, test.name.as_deref()).map(|_| Prospect::Runnable),
        None if ecosystems::runners_for(&path).next().is_some() => Ok(Prospect::Runnable),
        None => Ok(Prospect::NotAutomated(plan::no_runner(&path))),
    }
}

pub fn manual(steps: &str) -> String {
    if steps.is_empty() { "manual check".into() } else { format!("manual check: {steps}") }
}

pub fn prose(text: &str) -> String {
    format!("not a test or command that caf can run: {text}")
}

/// (criterion id, path) for each test file that the spec names and that does not exist under `root`.
pub fn missing_test_files(root: &Path, criteria: &[Criterion]) -> Vec<(String, String)> {
    let missing = |proof: &Proof| match proof {
        Proof::Test(Some(test)) => test.checked_path().ok().filter(|path| !root.join(path).exists()),
        _ => None,
    };
    let of_criterion = |criterion: &Criterion| -> Vec<_> {
        criterion.proofs.iter().filter_map(missing).map(|path| (criterion.id.clone(), path)).collect()
    };
    criteria.iter().flat_map(of_criterion).collect()
}
