//! The configuration by which a change is judged. The change itself has no say in it.

use std::path::Path;

use anyhow::Result;

use super::subject::Subject;
use crate::commands::{Context, read_config};
use crate::config::{CONFIG_FILE, Config, SandboxMode};
use crate::ecosystems::shared_install;
use crate::error::{WithHint, hinted};
use crate::init;
use crate::sandbox::missing_sandbox;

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

/// A stranger's code runs only in the sandbox, with no secret, and cannot read the checkout's files, such as `.env`.
pub fn for_a_stranger(mut config: Config, checkout: &Path) -> Result<Config> {
    const INSTEAD: &str = "use the workflow of `caf init --check`, or a throwaway machine";
    let refusal = |why: &str| {
        hinted(
            format!("the pull request comes from a fork, and caf runs a stranger's code only in its sandbox: {why}"),
            INSTEAD,
        )
    };
    let is_off = config.sandbox.mode == SandboxMode::Off;
    if let Some(why) = missing_sandbox(if is_off { SandboxMode::Off } else { SandboxMode::Auto })? {
        return Err(refusal(why));
    }
    shared_install(&config).map_or(Ok(()), |why| Err(refusal(why)))?;
    config.sandbox.pass_env.clear();
    // The lab reads its objects from git's folder.
    let files = checkout
        .read_dir()
        .hint(INSTEAD)?
        .flatten()
        .filter(|entry| entry.file_name() != ".git" && !entry.path().is_symlink());
    config.sandbox.hidden.extend(files.map(|entry| entry.path().display().to_string()));
    Ok(config)
}
