//! The agents, and what they and the commands are kept from.

use std::path::Path;

use super::finding::{Finding, Topic};
use crate::agent::{Agent, Version};
use crate::commands::probe_sandbox;
use crate::config::{Config, Role, SandboxMode};
use crate::git::Repo;
use crate::sandbox::{Confinement, missing_sandbox, reachable_docker};

pub fn agents(config: &Config, root: &Path) -> [Finding; 3] {
    let roles =
        [(Role::Planner, Topic::Planner), (Role::Implementer, Topic::Implementer), (Role::Reviewer, Topic::Reviewer)];
    roles.map(|(role, topic)| {
        topic.tried(|| {
            let agent = Agent::find(config, role, root)?;
            let name = agent.name();
            Ok(topic.ok(match agent.version(config, root)? {
                Some(Version { found, tested }) if found == tested => format!("{name}, version {found}"),
                Some(Version { found, tested }) => format!("{name}, version {found} (caf was tested with {tested})"),
                None => format!("{name}: its program is there"),
            }))
        })
    })
}

pub fn sandbox(config: &Config, repo: Option<&Repo>) -> Finding {
    Topic::Sandbox.tried(|| {
        repo.map(|repo| probe_sandbox(repo, config)).transpose()?;
        let fix = match config.sandbox.mode {
            SandboxMode::Off => "remove `sandbox.mode` from caf.yaml",
            _ => "run caf on Linux 5.19 or later with Landlock enabled, or in a container that holds nothing else",
        };
        Ok(match (missing_sandbox(config.sandbox.mode)?, reachable_docker()) {
            (None, Some(place)) => Topic::Sandbox.warning(
                format!("Landlock confines agents and commands, but they can leave it through Docker, at {place}"),
                "unless your tests need Docker, stop it while caf runs, or run caf as a user who may not use it",
            ),
            (Some(why), _) => Topic::Sandbox.warning(format!("nothing confines agents and commands: {why}"), fix),
            (None, None) => Topic::Sandbox.ok("Landlock confines agents and commands"),
        })
    })
}

pub fn variables(config: &Config, root: &Path) -> Finding {
    Topic::Variables.tried(|| {
        Ok(Topic::Variables.ok(match Confinement::for_commands(config, root)?.removed_variables() {
            [] => "none looks like a secret".to_owned(),
            names => format!("setup, checks and proofs will not see {} (see `sandbox.passEnv`)", names.join(", ")),
        }))
    })
}
