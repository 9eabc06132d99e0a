//! `runner: command`: any program that takes a prompt on stdin. Its exit code is all that it reports.

use anyhow::Result;
use serde_json::Value;

use super::events::Entry;
use super::programs::PROGRAMS;
use super::runner::{Job, Launch, MODEL_KEYS, Report, Runner};
use crate::sys::process::Ending;
use crate::sys::sandbox::AgentNeeds;

pub struct Command;

impl Runner for Command {
    /// It may be a wrapper around any of the known agents.
    fn needs(&self) -> AgentNeeds {
        AgentNeeds {
            variables: MODEL_KEYS.into(),
            settings: PROGRAMS
                .iter()
                .flat_map(|program| program.settings)
                .copied()
                .collect(),
            logins: PROGRAMS
                .iter()
                .flat_map(|program| program.logins)
                .copied()
                .collect(),
            hosts: PROGRAMS
                .iter()
                .flat_map(|program| program.hosts)
                .copied()
                .collect(),
            ..AgentNeeds::default()
        }
    }

    fn launch(&self, _: &Job) -> Result<Launch> {
        Ok(Launch::default())
    }

    fn entries(&self, _: &Value) -> Vec<Entry> {
        Vec::new()
    }

    fn read(&mut self, _: Value) {}

    fn report(&self, _: Ending, _: &str) -> Report {
        Report::default()
    }
}
