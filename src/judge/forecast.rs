//! Whether each proof could run in a work tree as it is now. Runs nothing.

use std::path::Path;

use super::plan::{self, Plan, Planner, Unplanned};
use super::proof::Proof;
use super::prospect::{self, Prospect};
use crate::config::Config;
use crate::ecosystems::{self, Tests};
use crate::process::Confinement;
use crate::shell;

/// A phrase that starts with `can run`, `cannot run yet`, `cannot run` or `not run`.
pub fn forecast(config: &Config, root: &Path, confinement: &Confinement, proof: &Proof) -> String {
    let planner = Planner { config, root, confinement };
    let planned = match (prospect::of_proof(config, proof), proof) {
        (Prospect::Refused(why), _) => Err(Unplanned::Refused(why)),
        (_, Proof::Manual(_)) => return "not run: it is left to a person".into(),
        (_, Proof::Prose(_)) => return "not run: it names no test or command".into(),
        (_, Proof::Test(None)) => return "cannot run yet: the implementer's report must name the test".into(),
        (Prospect::NotAutomated(why), _) => Err(Unplanned::Refused(why)),
        (Prospect::Runnable, Proof::Test(Some(test))) => planner.test(test),
        (Prospect::Runnable, Proof::Command { line, .. }) => planner.command(line),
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
        let (dir, program) = (planner.root.join(&link.call.dir), &link.call.argv[0]);
        match &link.tests {
            _ if !dir.is_dir() => Some(format!("there is no folder `{}`", link.call.dir.display())),
            _ if planner.confinement.find_program(program, &dir).is_none() => Some(plan::not_found(program)),
            Tests::MissingScript(why) => Some(why.clone()),
            _ => None,
        }
    })
}

fn can_run(plan: &Plan) -> String {
    let runners = plan.links.iter().flat_map(|link| link.tests.runners());
    let remarks: Vec<_> = runners.map(|runner| runner.name()).chain(plan.remark).collect();
    let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) };
    format!("can run: `{}`{remarks}", plan.line)
}
