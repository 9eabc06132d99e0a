//! The agent programs that caf knows, and their versions.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use regex::Regex;

use crate::config::RunnerKind;
use crate::error::hinted;
use crate::process::{Child, Ending, redact};
use crate::progress::plain;
use crate::sandbox::Confinement;
use crate::text::shorten;

const VERSION_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, PartialEq)]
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
    /// The variable that usually holds its model's key.
    pub key_variable: &'static str,
}

pub const PROGRAMS: &[Program] = &[CLAUDE, CODEX, OPENCODE, GEMINI];

pub(super) const CLAUDE: Program = Program {
    runner: RunnerKind::Claude,
    name: "claude",
    title: "Claude Code",
    package: "@anthropic-ai/claude-code",
    tested: "2.1.358",
    key_variable: "ANTHROPIC_API_KEY",
};

pub(super) const CODEX: Program = Program {
    runner: RunnerKind::Codex,
    name: "codex",
    title: "Codex",
    package: "@openai/codex",
    tested: "0.177.3",
    key_variable: "CODEX_API_KEY",
};

pub(super) const OPENCODE: Program = Program {
    runner: RunnerKind::Opencode,
    name: "opencode",
    title: "opencode",
    package: "opencode-ai",
    tested: "1.19.5",
    key_variable: "ANTHROPIC_API_KEY",
};

pub(super) const GEMINI: Program = Program {
    runner: RunnerKind::Gemini,
    name: "gemini",
    title: "Gemini CLI",
    package: "@google/gemini-cli",
    tested: "0.72.0",
    key_variable: "GEMINI_API_KEY",
};

#[derive(Debug, PartialEq)]
pub struct Version {
    pub found: String,
    pub tested: &'static str,
}

impl Program {
    /// `None` for `runner: command`.
    pub fn of(runner: RunnerKind) -> Option<&'static Self> {
        PROGRAMS.iter().find(|program| program.runner == runner)
    }

    /// The command that installs the tested version.
    pub fn install(&self) -> String {
        format!("npm install -g {}@{}", self.package, self.tested)
    }

    pub(super) fn version(&self, argv: &[String], dir: &Path, confinement: &Confinement) -> Result<Version> {
        let argv = [argv, &["--version".into()]].concat();
        let child = Child { argv, dir, confinement, env: Vec::new(), stdin: &[], timeout: VERSION_TIMEOUT, log: None };
        let finished = child.run(&mut |_, _| {})?;
        // The last, since a warning with a version of its own may come first.
        match Regex::new(r"\d+\.\d+\.\d+[\w.+-]*")?.find_iter(&finished.output).last() {
            Some(found) if finished.ending == Ending::Exit(0) => {
                Ok(Version { found: found.as_str().into(), tested: self.tested })
            }
            _ => {
                let output = shorten(&plain(&redact(&finished.output)), 200);
                let fact = format!("`{} --version` gave no version ({}): {output}", self.name, finished.ending);
                Err(hinted(fact, format!("install {} with `{}`", self.title, self.install())))
            }
        }
    }
}
