//! Calls to the `git` program.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::error::WithHint;
use crate::files::names;
use crate::process::{redact, tool};

/// An agent may have written to git's folder, so nothing there may run code or rewrite history for caf.
const GUARDS: [&str; 8] = [
    "--literal-pathspecs",
    "--no-replace-objects",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "maintenance.auto=false",
];

pub struct Git {
    command: Command,
    name: &'static str,
    input: Vec<u8>,
}

impl Git {
    /// `options` are git's own, which go before the subcommand.
    pub fn new(dir: &Path, options: &[&str], subcommand: &'static str) -> Self {
        let mut command = tool::command("git");
        command.current_dir(dir).args(GUARDS).args(options).arg(subcommand).env("GIT_TERMINAL_PROMPT", "0");
        // Set when caf is started from a hook or an alias, and then meant for another command.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            command.env_remove(name);
        }
        Self { command, name: subcommand, input: Vec::new() }
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.command.envs(variables);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Sends the items on stdin, each ended by a NUL.
    pub fn list(self, items: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.input(
            items.into_iter().flat_map(|item| names::bytes(item.as_ref()).into_iter().chain([0])).collect::<Vec<_>>(),
        )
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = tool::output(&mut self.command, &self.input).hint("install git and put it on PATH")?;
        if !output.status.success() {
            let said = [output.stderr, output.stdout].concat();
            bail!("`git {}` failed: {}", self.name, redact(String::from_utf8_lossy(&said).trim()));
        }
        Ok(output.stdout)
    }

    pub fn run(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}
