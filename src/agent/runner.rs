//! What differs between agent programs: how to start one, and how to read what it prints.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::AgentExit;
use crate::config::Role;
use crate::pipeline::{Key, Usage};
use crate::process::Ending;
use crate::sandbox::AgentPaths;
use crate::spec::{BREAKDOWN, DESIGN, REQUIREMENTS, REVIEW_NOTES, TASKS, VERIFY_REPORT};

/// The files of the task folder that a role may write.
pub fn own_files(role: Role) -> &'static [&'static str] {
    match role {
        Role::Planner => &[REQUIREMENTS, TASKS, DESIGN, BREAKDOWN],
        Role::Implementer => &[VERIFY_REPORT],
        Role::Reviewer => &[REVIEW_NOTES],
    }
}

/// One value serves one call.
pub trait Runner {
    /// The secret variables that the program needs, such as `ANTHROPIC_*`.
    fn credentials(&self) -> Vec<&'static str>;
    /// Where the program keeps its login and its state, which the sandbox opens to it alone.
    fn state(&self) -> AgentPaths;
    /// Fails if the work tree holds something that the program cannot be kept from running.
    fn check(&self, _root: &Path) -> Result<()> {
        Ok(())
    }
    fn launch(&self, job: &Job) -> Result<Launch>;
    fn read(&mut self, event: Value);
    /// A fault in this line of output that the program would go on retrying in vain.
    fn futile_retry(&self, _line: &str) -> Option<AgentExit> {
        None
    }
    /// What the output said, once the program has ended. `remarks` is the output that was no event.
    fn account(&self, ending: Ending, remarks: &str) -> Account;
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
    /// From the repository's root.
    pub fn own_files(&self) -> impl Iterator<Item = String> {
        own_files(self.role).iter().map(|name| self.key.file(name))
    }
}

/// What a role that only reads may run, where the program has no such list of its own.
pub const READING_COMMANDS: [&str; 4] = ["git diff", "git log", "git show", "git status"];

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
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

#[derive(Default)]
pub struct Account {
    pub usage: Usage,
    /// A failure that the output shows, whatever the exit code.
    pub failure: Option<AgentExit>,
    /// The program never said that it was done, as it always does when it is.
    pub broke_off: bool,
}
