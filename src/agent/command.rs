//! `runner: command`: any program that takes a prompt on stdin. Its exit code is all that it reports.

use anyhow::Result;
use serde_json::Value;

use super::events::Entry;
use super::programs::PROGRAMS;
use super::runner::{Job, Launch, MODEL_KEYS, Report, Runner};
use crate::process::Ending;
use crate::sandbox::AgentPaths;

pub struct Command;

impl Runner for Command {
    fn credentials(&self) -> Vec<&'static str> {
        MODEL_KEYS.into()
    }

    /// It may be a wrapper around any of the known agents.
    fn paths(&self) -> AgentPaths {
        // Without the last slash, a missing folder is not created.
        let places = PROGRAMS.iter().flat_map(|program| program.state).map(|place| place.trim_end_matches('/'));
        AgentPaths { writable: places.collect(), ..AgentPaths::default() }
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
