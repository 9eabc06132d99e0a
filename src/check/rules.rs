//! The configuration by which a change is judged. The change itself has no say in it.

use anyhow::Result;

use super::subject::Subject;
use crate::commands::{Context, read_config};
use crate::config::{CONFIG_FILE, Config};
use crate::init;
use crate::sandbox::require_sandbox;

pub struct Rules {
    pub config: Config,
    /// They are what `caf init` would write, for want of a file.
    pub is_guess: bool,
}

impl Rules {
    pub fn of(context: &Context, subject: &Subject) -> Result<Self> {
        let (repo, base) = (&context.repo, &subject.base_name);
        let written = match &context.config_file {
            Some(file) => Some(read_config(&repo.shown(file), file)?),
            None => {
                let text = repo.trees.text_at(subject.base_tip, CONFIG_FILE)?;
                text.map(|text| Config::parse(&format!("{CONFIG_FILE} of {base}"), &text)).transpose()?
            }
        };
        let is_guess = written.is_none();
        let config = written.map_or_else(|| init::config_for(repo, subject.fork), Ok)?;
        Ok(Self { config, is_guess })
    }
}

/// A stranger's code runs only in the sandbox, and with no secret.
pub fn for_a_stranger(mut config: Config) -> Result<Config> {
    require_sandbox(config.sandbox.mode, "the code of a pull request from a fork")?;
    config.sandbox.pass_env.clear();
    Ok(config)
}
