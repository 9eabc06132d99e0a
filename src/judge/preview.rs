//! What can be said about proofs without running them.

use std::path::Path;

use super::plan::{self, Plan, Planner, Unplanned};
use super::proof::{Criterion, Proof, TestRef};
use super::{allowlist, test_rule};
use crate::config::Config;
use crate::ecosystems::{self, Tests};
use crate::sandbox::Confinement;
use crate::shell;

pub const NO_PROOF: &str = "the criterion names no proof";

/// Whether a criterion's proof could run, judged before any code exists.
pub enum Readiness {
    Runnable,
    /// The judge would refuse it: not allowed, shell syntax, a path outside the repository.
    Refused(String),
    /// Manual, prose or no proof.
    NotAutomated(String),
}

/// As in a validation, the worst of a criterion's proofs decides.
pub fn readiness(config: &Config, criterion: &Criterion) -> Readiness {
    let worst = criterion.proofs.iter().map(|proof| of_proof(config, proof)).min_by_key(|found| match found {
        Readiness::Refused(_) => 0,
        Readiness::NotAutomated(_) => 1,
        Readiness::Runnable => 2,
    });
    worst.unwrap_or_else(|| Readiness::NotAutomated(NO_PROOF.into()))
}

fn of_proof(config: &Config, proof: &Proof) -> Readiness {
    let judged = match proof {
        Proof::Test(None) => Ok(Readiness::Runnable),
        Proof::Test(Some(test)) => of_test(config, test),
        Proof::Command { line, .. } => match allowlist::allowed_commands(config) {
            Some(patterns) => allowlist::admit(&patterns, line).map(|_| Readiness::Runnable),
            None => Ok(Readiness::Runnable),
        },
        Proof::Manual(steps) => Ok(Readiness::NotAutomated(manual(steps))),
        Proof::Prose(text) => Ok(Readiness::NotAutomated(prose(text))),
    };
    judged.unwrap_or_else(Readiness::Refused)
}

fn of_test(config: &Config, test: &TestRef) -> Result<Readiness, String> {
    let path = test.checked_path()?;
    match plan::rule_for(config, &path) {
        Some(rule) => test_rule::fill(&rule.run, &path, test.name.as_deref()).map(|_| Readiness::Runnable),
        None if ecosystems::runners_for(&path).next().is_some() => Ok(Readiness::Runnable),
        None => Ok(Readiness::NotAutomated(plan::no_runner(&path))),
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

/// Whether the proof could run in the work tree as it is now, for a person.
pub fn preview(config: &Config, root: &Path, confinement: &Confinement, proof: &Proof) -> String {
    let planner = Planner { config, root, confinement };
    let planned = match (of_proof(config, proof), proof) {
        (Readiness::Refused(why), _) => Err(Unplanned::Refused(why)),
        (_, Proof::Manual(_)) => return "not run: it is left to a person".into(),
        (_, Proof::Prose(_)) => return "not run: it names no test or command".into(),
        (_, Proof::Test(None)) => return "cannot run yet: the implementer's report must name the test".into(),
        (Readiness::NotAutomated(why), _) => Err(Unplanned::Refused(why)),
        (Readiness::Runnable, Proof::Test(Some(test))) => planner.test(test),
        (Readiness::Runnable, Proof::Command { line, .. }) => planner.command(line),
    };
    match planned {
        Ok(plan) => match obstacle(&planner, &plan) {
            Some(why) => format!("cannot run yet: {why}"),
            None => can_run(&plan),
        },
        Err(Unplanned::Missing(path)) => {
            let runner = match plan::rule_for(config, &path) {
                Some(rule) => format!("`{}`", rule.run),
                None => ecosystems::runners_for(&path).map(|runner| runner.name()).collect::<Vec<_>>().join(" or "),
            };
            format!("cannot run yet: `{path}` does not exist; {runner} will run it")
        }
        Err(Unplanned::Refused(why)) => format!("cannot run: {why}"),
    }
}

fn obstacle(planner: &Planner, plan: &Plan) -> Option<String> {
    // A plain line that goes to the shell still names its programs.
    let unwrapped = shell::split_chain(&plan.line).ok().and_then(|links| planner.chain(links).ok());
    unwrapped.iter().chain([plan]).flat_map(|plan| &plan.links).find_map(|link| {
        let no_script = if let Tests::MissingScript(why) = &link.tests { Some(why.clone()) } else { None };
        plan::obstacle(&link.call, planner.root, planner.confinement).or(no_script)
    })
}

fn can_run(plan: &Plan) -> String {
    let runners = plan.links.iter().flat_map(|link| link.tests.runners());
    let remarks: Vec<_> = runners.map(|runner| runner.name()).chain(plan.remark).collect();
    let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) };
    format!("can run: `{}`{remarks}", plan.line)
}
