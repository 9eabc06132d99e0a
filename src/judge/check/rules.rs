//! The configuration by which a change is judged. The change itself has no say in it.

use anyhow::Result;

use super::subject::Subject;
use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::context::Context;
use crate::sys::git::{Oid, Repo};
use crate::sys::sandbox::require_sandbox;

pub struct Rules {
    pub config: Config,
    /// They are what `caf init` would write, for want of a file.
    pub is_guess: bool,
}

impl Rules {
    /// Those of the base. `guess` gives what `caf init` would write at a commit.
    pub fn of(
        context: &Context,
        subject: &Subject,
        guess: fn(&Repo, Oid) -> Result<Config>,
    ) -> Result<Self> {
        let written = context.config_at(
            subject.base_tip,
            &format!("{CONFIG_FILE} of {}", subject.base_name),
        )?;
        let is_guess = written.is_none();
        let config = written.map_or_else(|| guess(&context.repo, subject.fork), Ok)?;
        Ok(Self { config, is_guess })
    }
}

/// A stranger's code runs only in the sandbox, and with no secret.
pub fn for_a_stranger(mut config: Config) -> Result<Config> {
    require_sandbox(
        config.sandbox.mode,
        "the code of a pull request from a fork",
    )?;
    config.sandbox.pass_env.clear();
    Ok(config)
}
