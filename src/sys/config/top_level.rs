//! The keys at the top of `caf.yaml`.

use std::collections::BTreeMap;

use super::agents::{AgentSettings, Agents, Role};
use super::commands::Commands;
use super::globs::Globs;
use super::sections::{
    ForgeSettings, Orchestration, SandboxSettings, Service, SpecSettings, TrackerSettings,
};
use super::values::{self, or_default};

/// Files that decide what CI or an agent program runs.
const PROTECTED_PATHS: [&str; 21] = [
    ".github/workflows/**",
    ".gitea/workflows/**",
    ".forgejo/workflows/**",
    ".gitlab-ci.yml",
    ".gitlab/**/*.{yml,yaml}",
    ".circleci/**",
    ".buildkite/**",
    ".woodpecker/**",
    ".woodpecker.{yml,yaml}",
    ".drone.yml",
    ".travis.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "Jenkinsfile",
    ".claude/**",
    ".mcp.json",
    ".codex/**",
    ".gemini/**",
    ".opencode/**",
    "opencode.json",
    "opencode.jsonc",
];

section!(#[doc = "The settings of caf for one repository."] Config {
    /// A shared file in the repository or a submodule, on whose settings these build.
    pub extends: Option<String>,
    /// An older caf refuses to read this file.
    pub minimum_version: Option<String>,
    /// The files that `extends` has led to, from the repository's root.
    #[serde(skip)]
    pub shared_files: Vec<String>,
    /// The branch that tickets start from. Default: the remote's default branch, else the current one.
    pub base_branch: Option<String>,
    /// `--issue 42` gives the ticket key `<ticketPrefix>-42`.
    #[serde(deserialize_with = "values::ticket_prefix")]
    pub ticket_prefix: String = "GH".to_owned(),
    /// Shell commands that only fetch dependencies. They run again when anything that they read changes.
    #[serde(deserialize_with = "or_default")]
    pub install: Commands,
    /// Shell commands that build. They run after `install`, for each version of the code.
    #[serde(deserialize_with = "or_default")]
    pub setup: Commands,
    /// Shell commands that lint and test. Each must exit 0.
    #[serde(deserialize_with = "or_default")]
    pub checks: Commands,
    /// Servers that the tests need. caf starts them before checks, proofs and the implementer, and ends them.
    #[serde(deserialize_with = "or_default")]
    pub services: Vec<Service>,
    /// Variables for setup, checks, proofs, the implementer and the tester.
    #[serde(deserialize_with = "values::variables")]
    #[schemars(schema_with = "values::variables_schema")]
    pub env: BTreeMap<String, String>,
    /// Run each ticket in a work tree of its own, as `caf run --worktree` does. It has no effect in CI.
    pub worktree: bool,
    /// Paths that the implementer may not write. Replaces the default list.
    #[schemars(with = "Vec<String>")]
    pub protected_paths: Globs = Globs::in_any_case(PROTECTED_PATHS).expect("the default patterns are valid"),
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
    /// Where tickets live, if not on the forge.
    #[serde(deserialize_with = "or_default")]
    pub tracker: TrackerSettings,
});

impl Config {
    /// `install`, then `setup`.
    pub fn install_and_setup(&self) -> Vec<String> {
        [&self.install[..], &self.setup[..]].concat()
    }

    /// Those that are turned on.
    pub fn roles(&self) -> impl Iterator<Item = Role> {
        Role::ALL
            .into_iter()
            .filter(|role| *role != Role::Tester || self.agents.tester.enabled)
    }

    /// The role's settings, with the shared ones filled in.
    pub fn agent(&self, role: Role) -> AgentSettings {
        match role {
            Role::Planner => self.agents.planner.over(&self.agents),
            Role::Implementer => self.agents.implementer.over(&self.agents),
            Role::Tester => self.agents.tester.over(&self.agents),
            Role::Reviewer => self.agents.reviewer.over(&self.agents),
        }
    }
}
