//! What differs between agent programs: how to start one, and how to read what it prints.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::events::Entry;
use super::roles::Duties;
use crate::sys::config::{Role, RunnerKind};
use crate::sys::process::Ending;
use crate::sys::sandbox::AgentNeeds;
use crate::tickets::pipeline::{Key, Usage};

pub struct Program {
    pub runner: RunnerKind,
    /// As on PATH.
    pub name: &'static str,
    /// As its makers call it.
    pub title: &'static str,
    /// On npm.
    pub package: &'static str,
    /// The version that `.ci/tools` installs.
    pub tested: &'static str,
    /// The variables that may hold its login. One is enough, and the first is the usual one.
    pub key_variables: &'static [&'static str],
    /// The person's files of which it gets a copy, spelled as in `sandbox/places.rs`.
    pub(super) settings: &'static [&'static str],
    /// The same for those that it may renew.
    pub(super) logins: &'static [&'static str],
    /// Where it finds its models and renews its login, unless the person names another place.
    pub(super) hosts: &'static [&'static str],
    pub(super) new: fn() -> Box<dyn Runner>,
}

impl Program {
    pub(super) fn needs(&self, variables: Vec<&'static str>) -> AgentNeeds {
        let Self {
            settings,
            logins,
            hosts,
            ..
        } = *self;
        AgentNeeds {
            variables,
            settings: settings.into(),
            logins: logins.into(),
            hosts: hosts.into(),
            ..AgentNeeds::default()
        }
    }

    /// The command that installs the tested version. From version 12, npm runs no install script unasked.
    pub fn install(&self) -> String {
        format!(
            "npm install --global --allow-scripts={0} {0}@{1}",
            self.package, self.tested
        )
    }
}

/// One value serves one call.
pub trait Runner {
    /// What the sandbox opens to this program alone.
    fn needs(&self) -> AgentNeeds;
    /// Fails if the work tree holds something that the program cannot be kept from running.
    fn check(&self, _root: &Path) -> Result<()> {
        Ok(())
    }
    fn launch(&self, job: &Job) -> Result<Launch>;
    /// What an event shows a person.
    fn entries(&self, event: &Value) -> Vec<Entry>;
    /// Keeps of an event what [`Self::report`] needs.
    fn read(&mut self, event: Value);
    /// A fault in this line of output that the program would go on retrying in vain.
    fn futile_retry(&self, _line: &str) -> Option<AgentExit> {
        None
    }
    /// What the output said, once the program has ended. `other_output` is the output that was no event.
    fn report(&self, ending: Ending, other_output: &str) -> Report;
}

pub struct Job<'a> {
    pub role: Role,
    pub root: &'a Path,
    pub key: &'a Key,
    pub prompt: &'a str,
    pub model: Option<&'a str>,
    pub budget_usd: Option<f64>,
    /// caf's sandbox is active.
    pub sandboxed: bool,
    /// The program's private folder.
    pub temp: &'a Path,
}

impl Job<'_> {
    pub fn runs_project(&self) -> bool {
        Duties::of(self.role).runs_project()
    }

    /// From the repository's root.
    pub fn own_files(&self) -> impl Iterator<Item = String> {
        Duties::of(self.role)
            .own_files
            .iter()
            .map(|name| self.key.file(name))
    }
}

/// What a role that only reads may run, where the program has no such list of its own.
pub const READING_COMMANDS: [&str; 4] = ["git diff", "git log", "git show", "git status"];

/// For a program that may call any model.
pub const MODEL_KEYS: &[&str] = &[
    "ANTHROPIC_*",
    "CLAUDE_CODE_*",
    "OPENAI_*",
    "AZURE_OPENAI_*",
    "CODEX_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "OPENROUTER_API_KEY",
    "DEEPSEEK_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "XAI_API_KEY",
];

#[derive(Default)]
pub struct Launch {
    pub arguments: Vec<String>,
    pub env: Vec<(String, String)>,
    /// What to send in place of the prompt.
    pub stdin: Option<String>,
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

pub fn variables(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect()
}

#[derive(Default)]
pub struct Report {
    pub usage: Usage,
    /// A failure that the output shows, whatever the exit code.
    pub failure: Option<AgentExit>,
    /// The program never said that it was done, as it always does when it is.
    pub broke_off: bool,
}

/// Each failure carries one sentence that names the cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AgentExit {
    Finished,
    Crashed(String),
    Hung(String),
    /// Repeating cannot cure it: not logged in, out of quota, an unknown model.
    Unusable(String),
    /// It stopped itself at the budget that it was given.
    OverBudget,
}
