//! The `agents` section.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::globs::Globs;
use super::values::{self, or_default};

section!(Agents {
    /// The agent program.
    pub runner: RunnerKind = RunnerKind::Claude,
    /// An argument list: the agent itself for `runner: command`, else a replacement for the program's name.
    #[serde(deserialize_with = "values::arguments")]
    pub command: Option<Vec<String>>,
    /// The model, as the agent program names it. Default: the program's own choice.
    pub model: Option<String>,
    /// How long one agent call may take, such as `30m`.
    #[serde(deserialize_with = "values::duration")]
    #[schemars(with = "String")]
    pub timeout: Duration = Duration::from_mins(30),
    /// The agent that writes the spec.
    #[serde(deserialize_with = "or_default")]
    pub planner: PlannerSettings,
    /// The agent that writes the code.
    #[serde(deserialize_with = "or_default")]
    pub implementer: ImplementerSettings,
    /// The agent that writes tests from the spec, and never sees the change.
    #[serde(deserialize_with = "or_default")]
    pub tester: TesterSettings,
    /// The agent that reviews the change.
    #[serde(deserialize_with = "or_default")]
    pub reviewer: ReviewerSettings,
    /// The validation gate.
    #[serde(deserialize_with = "or_default")]
    pub qa: QaSettings,
    /// How caf runs the proofs of a spec.
    #[serde(deserialize_with = "or_default")]
    pub validator: ValidatorSettings,
});

/// What one role runs with.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentSettings {
    pub runner: RunnerKind,
    pub command: Option<Vec<String>>,
    pub model: Option<String>,
    pub timeout: Duration,
}

impl AgentSettings {
    pub fn name(&self) -> String {
        match &self.model {
            Some(model) => format!("{} ({model})", self.runner),
            None => self.runner.to_string(),
        }
    }
}

spelled!(#[derive(JsonSchema)] RunnerKind {
    Claude = "claude",
    Codex = "codex",
    Opencode = "opencode",
    Gemini = "gemini",
    Command = "command",
});

/// Declares a role's section. serde's `flatten` would share these fields too, but loses line numbers and unknown keys.
macro_rules! role_settings {
    ($name:ident { $($own:tt)* }) => {
        section!($name {
            /// This role's agent program. With one of its own, the role inherits neither `command` nor `model`.
            runner: Option<RunnerKind>,
            /// This role's argument list.
            #[serde(deserialize_with = "values::arguments")]
            command: Option<Vec<String>>,
            /// This role's model.
            model: Option<String>,
            /// How long one call of this role may take.
            #[serde(deserialize_with = "values::optional_duration")]
            #[schemars(with = "Option<String>")]
            timeout: Option<Duration>,
            $($own)*
        });

        impl $name {
            pub(super) fn over(&self, shared: &Agents) -> AgentSettings {
                let runner = self.runner.unwrap_or(shared.runner);
                let inherited = (runner == shared.runner).then_some(shared);
                AgentSettings {
                    runner,
                    command: self.command.clone().or_else(|| inherited?.command.clone()),
                    model: self.model.clone().or_else(|| inherited?.model.clone()),
                    timeout: self.timeout.unwrap_or(shared.timeout),
                }
            }
        }
    };
}

role_settings!(PlannerSettings {});
role_settings!(ImplementerSettings {
    /// Agent calls within one `implement`, until the checks pass.
    #[serde(deserialize_with = "values::attempts")]
    #[schemars(range(min = 1))]
    pub max_verify_attempts: u32 = 3,
});
role_settings!(TesterSettings {
    /// Whether it works at the start of `review`.
    pub enabled: bool,
});

role_settings!(ReviewerSettings {
    /// How often a review may send the code back.
    pub max_retries: u32 = 1,
});

section!(QaSettings {
    /// How often a failed validation may send the code back.
    pub max_retries: u32 = 1,
});

section!(ValidatorSettings {
    /// Run a spec's command only if it is allowed, and with no shell.
    pub restrict_bash: bool = true,
    /// Patterns of the commands that a spec may name. Replaces the default list.
    pub allowed_commands: Option<Vec<String>>,
    /// How to run a test file that a criterion names. The first match wins.
    #[serde(deserialize_with = "or_default")]
    pub tests: Vec<TestRule>,
    /// How long one command may take, such as `10m`.
    #[serde(deserialize_with = "values::duration")]
    #[schemars(with = "String")]
    pub timeout: Duration = Duration::from_mins(10),
    /// Whether proofs also run without the change.
    pub baseline: BaselineMode = BaselineMode::Report,
    /// Whether caf breaks the changed lines to see if the tests notice. With `improve`, the implementer gets what they miss.
    pub mutants: MutantMode = MutantMode::Report,
    /// How long all mutants together may take, such as `2m`.
    #[serde(deserialize_with = "values::duration")]
    #[schemars(with = "String")]
    pub mutant_budget: Duration = Duration::from_mins(2),
    /// Paths that get no mutants.
    #[schemars(with = "Vec<String>")]
    pub mutant_exclude: Globs = Globs::new([""; 0]).expect("there is no pattern to be wrong"),
});

spelled!(#[derive(JsonSchema)] MutantMode { Report = "report", Improve = "improve", Off = "off" });

spelled!(#[derive(Default, JsonSchema)] BaselineMode { #[default] Report = "report", Require = "require", Off = "off" });

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "`match` and `run`")]
pub struct TestRule {
    /// The test files that this rule is for.
    #[serde(rename = "match", deserialize_with = "Globs::deserialize_one")]
    #[schemars(with = "String")]
    pub pattern: Globs,
    /// The command, in which `{file}`, `{name}` and `{dir}` stand for the test, and `{junit}` for a report to write.
    #[serde(deserialize_with = "values::command_line")]
    pub run: String,
    /// The JUnit XML file, or folder of them, that the command writes, so that its tests can be counted.
    #[serde(default)]
    pub junit: Option<String>,
}

spelled!(Role { Planner = "planner", Implementer = "implementer", Tester = "tester", Reviewer = "reviewer" });

impl Role {
    pub const ALL: [Self; 4] = [
        Self::Planner,
        Self::Implementer,
        Self::Tester,
        Self::Reviewer,
    ];
}
