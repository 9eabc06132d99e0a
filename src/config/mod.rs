//! `caf.yaml`. The doc comments on its fields are the descriptions in its JSON Schema.

mod agents;
mod explain;
mod globs;
mod limits;
mod names;
mod schema;
mod sections;
#[cfg(test)]
mod tests;
mod typography;
mod values;

use std::collections::BTreeMap;

pub use agents::*;
pub use globs::Globs;
pub use names::{BRANCH_PREFIX, CONFIG_FILE, LONGEST_KEY, STATE_FILE, TASKS_DIR, is_key};
pub use schema::json_schema;
use schemars::JsonSchema;
pub use sections::*;
use serde::Deserialize;
use values::or_default;

use crate::error::hinted;

/// Files that decide what CI or an agent program runs.
const PROTECTED_PATHS: [&str; 10] = [
    ".github/workflows/**",
    ".gitea/workflows/**",
    ".forgejo/workflows/**",
    ".claude/**",
    ".mcp.json",
    ".codex/**",
    ".gemini/**",
    ".opencode/**",
    "opencode.json",
    "opencode.jsonc",
];

/// The settings of caf for one repository.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "keys with values")]
pub struct Config {
    /// The branch that tickets start from. Default: the remote's default branch, else the current one.
    pub base_branch: Option<String>,
    /// `--issue 42` gives the ticket key `<ticketPrefix>-42`.
    #[serde(deserialize_with = "values::ticket_prefix")]
    pub ticket_prefix: String,
    /// Shell commands that install and build.
    #[serde(deserialize_with = "or_default")]
    pub setup: Vec<String>,
    /// Shell commands that lint and test. Each must exit 0.
    #[serde(deserialize_with = "or_default")]
    pub checks: Vec<String>,
    /// Variables for setup, checks, proofs and the implementer.
    #[serde(deserialize_with = "values::variables")]
    #[schemars(schema_with = "values::variables_schema")]
    pub env: BTreeMap<String, String>,
    /// Paths that the implementer may not write. Replaces the default list.
    pub protected_paths: Globs,
    /// The agent programs and the validator.
    #[serde(deserialize_with = "or_default")]
    pub agents: Agents,
    /// The gate before any code is written.
    #[serde(deserialize_with = "or_default")]
    pub spec: SpecSettings,
    /// Ceilings for a whole ticket.
    #[serde(deserialize_with = "or_default")]
    pub orchestration: Orchestration,
    /// What the programs that caf starts may reach.
    #[serde(deserialize_with = "or_default")]
    pub sandbox: SandboxSettings,
    /// Where issues and pull requests live.
    #[serde(deserialize_with = "or_default")]
    pub forge: ForgeSettings,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            base_branch: None,
            ticket_prefix: "GH".to_owned(),
            setup: Vec::new(),
            checks: Vec::new(),
            env: BTreeMap::new(),
            protected_paths: Globs::new(PROTECTED_PATHS).expect("the default patterns are valid"),
            agents: Agents::default(),
            spec: SpecSettings::default(),
            orchestration: Orchestration::default(),
            sandbox: SandboxSettings::default(),
            forge: ForgeSettings::default(),
        }
    }
}

impl Config {
    /// `name` is the file's name, for messages. Empty text gives the defaults.
    pub fn parse(name: &str, text: &str) -> anyhow::Result<Self> {
        let text = &typography::plain(text);
        limits::check(name, text)?;
        typography::refuse_curly_quotes(name, text)?;
        let parsed: Option<Self> =
            serde_yaml::from_str(text).map_err(|error| explain::yaml_error(name, text, &error))?;
        let config = parsed.unwrap_or_default();
        for role in Role::ALL {
            let agent = config.agent(role);
            if agent.runner == RunnerKind::Command && agent.command.is_none() {
                return Err(hinted(
                    format!("{name}: the {role} has `runner: command` but no `command`"),
                    "put the program and its arguments beside `runner`, such as `command: [\"./agent.sh\"]`",
                ));
            }
        }
        Ok(config)
    }

    /// The role's settings, with the shared ones filled in.
    pub fn agent(&self, role: Role) -> AgentSettings {
        match role {
            Role::Planner => self.agents.planner.over(&self.agents),
            Role::Implementer => self.agents.implementer.over(&self.agents),
            Role::Reviewer => self.agents.reviewer.over(&self.agents),
        }
    }
}
