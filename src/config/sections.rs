//! The `spec`, `orchestration`, `sandbox` and `forge` sections.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{self, or_default};

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "keys with values")]
pub struct SpecSettings {
    /// When a person must approve the spec: if the ticket has `forge.specGateLabel`, or always.
    pub approval: Approval,
    /// How often a rejected or malformed spec may go back to the planner.
    pub max_rework: u32,
}

impl Default for SpecSettings {
    fn default() -> Self {
        Self { approval: Approval::Label, max_rework: 2 }
    }
}

spelled!(#[derive(JsonSchema)] Approval { Label = "label", Always = "always" });

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "keys with values")]
pub struct Orchestration {
    /// How often a stopped ticket may be resumed.
    pub max_orchestration_retries: u32,
    /// Attempts in all when an agent crashes or hangs.
    #[serde(deserialize_with = "values::attempts")]
    #[schemars(range(min = 1))]
    pub job_attempts: u32,
    /// Whether such a retry repeats the whole job or only the failed step.
    pub restart_from: RestartFrom,
    /// A ticket escalates once its agents have cost more than this, in US dollars.
    #[serde(deserialize_with = "values::dollars")]
    pub max_cost_usd: Option<f64>,
}

impl Default for Orchestration {
    fn default() -> Self {
        Self { max_orchestration_retries: 2, job_attempts: 3, restart_from: RestartFrom::Job, max_cost_usd: None }
    }
}

spelled!(#[derive(JsonSchema)] RestartFrom { Job = "job", Step = "step" });

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "keys with values")]
pub struct SandboxSettings {
    /// `auto` warns where the system has no sandbox, and `require` stops there.
    pub mode: SandboxMode,
    /// Writable paths beyond the work tree, a private temp folder and tool caches.
    #[serde(deserialize_with = "or_default")]
    pub writable: Vec<String>,
    /// Unreadable paths beyond the usual credential files.
    #[serde(deserialize_with = "or_default")]
    pub hidden: Vec<String>,
    /// Variables to keep although they look like secrets.
    #[serde(deserialize_with = "or_default")]
    pub pass_env: Vec<String>,
}

spelled!(#[derive(Default, JsonSchema)] SandboxMode { #[default] Auto = "auto", Require = "require", Off = "off" });

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "keys with values")]
pub struct ForgeSettings {
    /// `auto` decides from the remote and CI variables.
    pub kind: ForgeKind,
    /// The root of the forge's API. Default: `GITHUB_API_URL`, else derived from the remote.
    pub api_url: Option<String>,
    /// `owner/name`. Default: derived from the remote.
    pub repository: Option<String>,
    /// The issue label that starts a ticket.
    pub ready_label: String,
    /// The issue label that makes a spec wait for approval.
    pub spec_gate_label: String,
}

impl Default for ForgeSettings {
    fn default() -> Self {
        Self {
            kind: ForgeKind::Auto,
            api_url: None,
            repository: None,
            ready_label: "ready-for-ai".to_owned(),
            spec_gate_label: "spec-approval".to_owned(),
        }
    }
}

spelled!(#[derive(JsonSchema)] ForgeKind { Auto = "auto", Github = "github", Gitea = "gitea", Local = "local" });
