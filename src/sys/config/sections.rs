//! The `services`, `spec`, `orchestration`, `sandbox`, `forge` and `tracker` sections.

use schemars::JsonSchema;

use super::values::{self, or_default};

#[derive(Clone, Debug, PartialEq, serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "`run` and `ready`")]
pub struct Service {
    /// The shell command that runs the server. It must stay in the foreground.
    #[serde(deserialize_with = "values::command_line")]
    pub run: String,
    /// A shell command that exits 0 once the server can be used, and not before.
    #[serde(default)]
    pub ready: Option<String>,
}

section!(SpecSettings {
    /// When a person must approve the spec: if the ticket has `forge.specGateLabel`, or always.
    pub approval: Approval = Approval::Label,
    /// How often a rejected or malformed spec may go back to the planner.
    pub max_rework: u32 = 2,
});

spelled!(#[derive(JsonSchema)] Approval { Label = "label", Always = "always" });

section!(Orchestration {
    /// How often a stopped ticket may be resumed.
    pub max_orchestration_retries: u32 = 2,
    /// How often a person may send a finished pull request back with notes.
    pub max_review_rounds: u32 = 5,
    /// Attempts in all when an agent crashes or hangs.
    #[serde(deserialize_with = "values::attempts")]
    #[schemars(range(min = 1))]
    pub job_attempts: u32 = 3,
    /// Whether such a retry repeats the whole job or only the failed step.
    pub restart_from: RestartFrom = RestartFrom::Job,
    /// A ticket escalates once its agents have cost more than this, in US dollars.
    #[serde(deserialize_with = "values::dollars")]
    pub max_cost_usd: Option<f64>,
    /// The same in tokens, read and written together.
    pub max_tokens: Option<std::num::NonZeroU64>,
    /// Whether the implementer gets the logs of a finished pull request's failed CI unasked.
    pub fix_ci: bool,
});

spelled!(#[derive(JsonSchema)] RestartFrom { Job = "job", Step = "step" });

section!(SandboxSettings {
    /// Where no sandbox works, `auto` runs only your own tests and `require` stops. `off` confines nothing.
    pub mode: SandboxMode = SandboxMode::Auto,
    /// Hosts that commands and agents may connect to, such as `api.example.com` or `localhost:5432`. `*` opens all.
    #[serde(deserialize_with = "or_default")]
    pub network: Vec<String>,
    /// Paths outside the repository that may be read.
    #[serde(deserialize_with = "or_default")]
    pub readable: Vec<String>,
    /// Untracked files and folders of your checkout that the lab gets a copy of.
    #[serde(deserialize_with = "or_default")]
    pub copy: Vec<String>,
    /// Paths outside the repository that may be read, and are really written.
    #[serde(deserialize_with = "or_default")]
    pub writable: Vec<String>,
    /// Paths of the system or of a toolchain that may not be read.
    #[serde(deserialize_with = "or_default")]
    pub hidden: Vec<String>,
    /// Variables to keep although they look like secrets.
    #[serde(deserialize_with = "or_default")]
    pub pass_env: Vec<String>,
});

spelled!(#[derive(JsonSchema)] SandboxMode { Auto = "auto", Require = "require", Off = "off" });

section!(ForgeSettings {
    /// `auto` decides from the remote and CI variables.
    pub kind: ForgeKind = ForgeKind::Auto,
    /// The root of the forge's API. Default: the CI job's, else derived from the remote.
    pub api_url: Option<String>,
    /// `owner/name`, or on GitLab the path with all its groups. Default: derived from the remote.
    pub repository: Option<String>,
    /// The issue label that starts a ticket.
    pub ready_label: String = "ready-for-ai".to_owned(),
    /// The issue label that makes a spec wait for approval.
    pub spec_gate_label: String = "spec-approval".to_owned(),
});

spelled!(#[derive(JsonSchema)] ForgeKind { Auto = "auto", Github = "github", Gitea = "gitea", Gitlab = "gitlab", Local = "local" });

section!(TrackerSettings {
    /// Where an issue with a key such as `ENG-12` lives.
    pub kind: TrackerKind = TrackerKind::Forge,
    /// For Jira, the site, such as `https://acme.atlassian.net`.
    pub api_url: Option<String>,
    /// The keys of the teams or projects that belong to this repository.
    #[serde(deserialize_with = "or_default")]
    pub projects: Vec<String>,
    /// A ticket in the state of this name starts, as does one with `forge.readyLabel`.
    pub ready_state: Option<String>,
});

spelled!(#[derive(JsonSchema)] TrackerKind { Forge = "forge", Linear = "linear", Jira = "jira" });

impl TrackerSettings {
    /// As the trackers spell them.
    pub fn project_keys(&self) -> Vec<String> {
        self.projects
            .iter()
            .map(|key| key.trim().to_uppercase())
            .collect()
    }
}

impl TrackerKind {
    /// The variables that hold its login.
    pub fn variables(self) -> &'static [&'static str] {
        match self {
            Self::Forge => &[],
            Self::Linear => &["LINEAR_API_KEY"],
            Self::Jira => &["JIRA_EMAIL", "JIRA_API_TOKEN"],
        }
    }
}
