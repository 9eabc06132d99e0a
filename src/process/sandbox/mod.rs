//! What a child may read and write, and having the kernel hold it to that. docs/security.md states the rules.

mod denial;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod kernel;
mod places;
mod policy;

use std::process::Command;
use std::sync::OnceLock;

use anyhow::Result;

pub use kernel::{hide_own_process, refused_entry};
pub use places::{AGENT_STATE, OwnState};
pub use policy::Policy;

use crate::config::SandboxMode;
use crate::error::hinted;

/// Why children run with no sandbox, if they do. That is an error where the configuration requires one.
pub fn missing_sandbox(mode: SandboxMode) -> Result<Option<&'static str>> {
    static FAULT: OnceLock<Option<String>> = OnceLock::new();
    if mode == SandboxMode::Off {
        return Ok(Some("`sandbox.mode` is `off`"));
    }
    match FAULT.get_or_init(|| kernel::probe().err().map(|error| format!("{error:#}"))) {
        Some(fault) if mode == SandboxMode::Require => Err(hinted(
            format!("`sandbox.mode` is `require`, but {fault}"),
            "run caf on Linux 5.19 or later with Landlock enabled, or set `sandbox.mode: auto` to go on without",
        )),
        fault => Ok(fault.as_deref()),
    }
}

pub struct Sandbox {
    pub policy: Policy,
    /// Made for the first child, and used for all.
    ruleset: OnceLock<kernel::Ruleset>,
}

impl Sandbox {
    pub fn new(policy: Policy) -> Self {
        Self { policy, ruleset: OnceLock::new() }
    }

    fn prepare(&self) -> Result<&kernel::Ruleset> {
        if let Some(ruleset) = self.ruleset.get() {
            return Ok(ruleset);
        }
        self.policy.check_settings()?;
        self.policy.create_caches();
        let ruleset = kernel::Ruleset::new(&self.policy.grants()?)?;
        Ok(self.ruleset.get_or_init(|| ruleset))
    }

    pub fn enclose(&self, command: &mut Command) -> Result<()> {
        self.prepare()?.enclose(command)
    }

    pub fn explain(&self, output: &str) -> Option<String> {
        let paths = denial::denied_paths(output);
        paths.into_iter().find_map(|path| self.policy.explain(path))
    }
}
