//! `runner: command`: any program that takes a prompt on stdin. Its exit code is all that it reports.

use anyhow::Result;
use serde_json::Value;

use super::runner::{Account, Job, Launch, Runner};
use crate::process::Ending;
use crate::sandbox::{AGENT_STATE, AgentPaths};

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

pub struct Command;

impl Runner for Command {
    fn credentials(&self) -> Vec<&'static str> {
        MODEL_KEYS.into()
    }

    /// It may be a wrapper around any of the known agents.
    fn state(&self) -> AgentPaths {
        AgentPaths { writable: AGENT_STATE.into(), ..AgentPaths::default() }
    }

    fn launch(&self, _: &Job) -> Result<Launch> {
        Ok(Launch::default())
    }

    fn read(&mut self, _: Value) {}

    fn account(&self, _: Ending, _: &str) -> Account {
        Account::default()
    }
}
