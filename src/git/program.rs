//! Calls to the `git` program.

use std::ffi::OsStr;
use std::process::Command;

use anyhow::{Result, bail};

use super::{Repo, names};
use crate::error::WithHint;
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

pub(super) struct Git {
    command: Command,
    name: &'static str,
    input: Vec<u8>,
}

impl Repo {
    pub(super) fn git(&self, subcommand: &'static str) -> Git {
        self.git_with(&[], subcommand)
    }

    /// `options` are git's own, which go before the subcommand.
    pub(super) fn git_with(&self, options: &[&str], subcommand: &'static str) -> Git {
        let mut command = tool::command("git");
        command.current_dir(&self.root).args(GUARDS).args(options).arg(subcommand).env("GIT_TERMINAL_PROMPT", "0");
        // Set when caf is started from a hook or an alias, and then meant for another command.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            command.env_remove(name);
        }
        Git { command, name: subcommand, input: Vec::new() }
    }
}

impl Git {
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

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.bytes_beside(|| ()).0
    }

    /// Does `meanwhile` while git works.
    pub fn bytes_beside<T>(mut self, meanwhile: impl FnOnce() -> T) -> (Result<Vec<u8>>, T) {
        let (output, done) = tool::output_beside(&mut self.command, &self.input, meanwhile);
        let printed = output.hint("install git and put it on PATH").and_then(|output| {
            if !output.status.success() {
                let said = [output.stderr, output.stdout].concat();
                bail!("`git {}` failed: {}", self.name, redact(String::from_utf8_lossy(&said).trim()));
            }
            Ok(output.stdout)
        });
        (printed, done)
    }

    pub fn run(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}
