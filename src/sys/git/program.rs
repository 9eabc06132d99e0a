//! Calls to the `git` program.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Result, bail};

use crate::sys::error::{WithHint, hinted};
use crate::sys::files::names;
use crate::sys::process::{redact, tool, transfer};
use crate::sys::progress::{elapsed, print_line};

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

const INSTALL: &str = "install git and put it on PATH";

pub struct Git {
    command: Command,
    name: &'static str,
    input: Vec<u8>,
}

impl Git {
    /// `options` are git's own, which go before the subcommand.
    pub fn new(dir: &Path, options: &[&str], subcommand: &'static str) -> Self {
        let mut command = tool::command("git");
        command
            .current_dir(dir)
            .args(GUARDS)
            .args(options)
            .arg(subcommand)
            .env("GIT_TERMINAL_PROMPT", "0");
        // Set when caf is started from a hook or an alias, and then meant for another command.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            command.env_remove(name);
        }
        Self {
            command,
            name: subcommand,
            input: Vec::new(),
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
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
            items
                .into_iter()
                .flat_map(|item| names::bytes(item.as_ref()).into_iter().chain([0]))
                .collect::<Vec<_>>(),
        )
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = tool::output(&mut self.command, &self.input).hint(INSTALL)?;
        self.stdout_of(output)
    }

    fn stdout_of(&self, output: Output) -> Result<Vec<u8>> {
        if !output.status.success() {
            let said = [output.stderr, output.stdout].concat();
            bail!(
                "`git {}` failed: {}",
                self.name,
                redact(String::from_utf8_lossy(&said).trim())
            );
        }
        Ok(output.stdout)
    }

    pub fn run(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// Runs a command that reaches the remote, and gives up if it falls silent. One that moves objects needs
    /// `--progress`, which is how a slow transfer shows that it is alive.
    pub fn transfer(mut self) -> Result<String> {
        let (name, limit) = (self.name, elapsed(transfer::longest_silence()));
        let waiting = || {
            print_line(&format!(
                "Waiting for the remote to answer `git {name}`, for up to {limit} ..."
            ))
        };
        let Some(mut output) =
            transfer::output(&mut self.command, &self.input, waiting).hint(INSTALL)?
        else {
            return Err(hinted(
                format!("`git {name}` timed out: the remote was silent for {limit}"),
                "check the network and the remote's address, then repeat the command",
            ));
        };
        output.stderr = without_progress(&String::from_utf8_lossy(&output.stderr)).into_bytes();
        Ok(String::from_utf8_lossy(&self.stdout_of(output)?).into_owned())
    }
}

fn without_progress(said: &str) -> String {
    let progress =
        regex!(r"\d+% \(\d+/\d+\)|: \d+, done\.|^(remote: )?Total \d|^Delta compression ");
    let last_drawn = said.lines().filter_map(|line| line.rsplit('\r').next());
    last_drawn
        .filter(|line| !progress.is_match(line))
        .map(|line| format!("{line}\n"))
        .collect()
}
