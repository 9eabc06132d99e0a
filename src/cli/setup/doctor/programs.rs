//! The agents, and what they and the commands are kept from.

use std::path::Path;

use super::finding::{Finding, Topic};
use crate::judge::sandboxing::probe_sandbox;
use crate::sys::config::{Config, Role};
use crate::sys::git::Repo;
use crate::sys::sandbox::{Environment, Level, level, require_sandbox};
use crate::tickets::agent::{Agent, Version};

pub fn agents(config: &Config, root: &Path) -> Vec<Finding> {
    let roles = config.roles().map(|role| {
        let topic = match role {
            Role::Planner => Topic::Planner,
            Role::Implementer => Topic::Implementer,
            Role::Tester => Topic::Tester,
            Role::Reviewer => Topic::Reviewer,
        };
        topic.tried(|| {
            let agent = Agent::find(config, role, root)?;
            let name = agent.name();
            Ok(topic.ok(match agent.version(config, root)? {
                Some(Version { found, tested }) if found == tested => {
                    format!("{name}, version {found}")
                }
                Some(Version { found, tested }) => {
                    format!("{name}, version {found} (caf was tested with {tested})")
                }
                None => format!("{name}: its program is there"),
            }))
        })
    });
    roles.collect()
}

pub fn sandbox(config: &Config, repo: Option<&Repo>) -> Finding {
    Topic::Sandbox.tried(|| {
        let warning = repo.map(|repo| probe_sandbox(repo, config)).transpose()?.flatten();
        require_sandbox(config.sandbox.mode, "an agent")?;
        Ok(match (level(config.sandbox.mode)?, warning) {
            (Level::Off | Level::Missing(_), _) => Topic::Sandbox.warning(
                "nothing confines agents and commands: `sandbox.mode` is `off`",
                "remove `sandbox.mode` from caf.yaml",
            ),
            (_, Some(warning)) => Topic::Sandbox
                .warning(warning.message, "unless your tests need Docker, take it out of `sandbox.writable`"),
            (Level::Namespaces, None) => Topic::Sandbox.ok("each run has its own home, /tmp and network"),
            (Level::Landlock, None) => Topic::Sandbox
                .ok("Landlock confines each run; with no user namespaces, it has no /tmp or ports of its own"),
            (Level::Seatbelt, None) => {
                Topic::Sandbox.ok("Seatbelt confines each run; it has no /tmp or ports of its own")
            }
        })
    })
}

pub fn variables(config: &Config) -> Finding {
    Topic::Variables.ok(
        match Environment::for_commands(config).removed_variables() {
            [] => "none looks like a secret".to_owned(),
            names => format!(
                "setup, checks and proofs will not see {} (see `sandbox.passEnv`)",
                names.join(", ")
            ),
        },
    )
}
