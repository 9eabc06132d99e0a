//! The configuration by which a change is judged. The change has no say in its checks.

use std::collections::BTreeSet;

use anyhow::Result;

use super::subject::Subject;
use crate::judge::guess::{Way, with_folder};
use crate::judge::languages::{Folder, Toolchain};
use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::context::Context;
use crate::sys::sandbox::require_sandbox;

/// Gives what `caf init` would write for a repository's files, and what it has that from.
pub type Guesser = fn(&Folder, Way) -> Result<(Config, Toolchain)>;

#[derive(Clone)]
pub struct Rules {
    pub config: Config,
    /// For want of a file, they are what `caf init` would write.
    pub guess: Option<Guess>,
}

#[derive(Clone)]
pub struct Guess {
    guesser: Guesser,
    /// The commands without which the tests may well run.
    pub optional: BTreeSet<String>,
    /// Some of its tests run as the project's own automation has it.
    pub is_learned: bool,
}

impl Rules {
    /// Those of the base.
    pub fn of(context: &Context, subject: &Subject, guesser: Guesser) -> Result<Self> {
        let name = format!("{CONFIG_FILE} of {}", subject.base_name);
        match context.config_at(subject.base_tip, &name)? {
            Some(config) => Ok(Self {
                config,
                guess: None,
            }),
            None => Self::guessed(context, subject, guesser, Way::Exact),
        }
    }

    /// A second guess, for when the first cannot run the tests.
    pub fn lenient(&self, context: &Context, subject: &Subject) -> Result<Option<Self>> {
        let other = self
            .guess
            .as_ref()
            .map(|guess| Self::guessed(context, subject, guess.guesser, Way::Lenient));
        Ok(other
            .transpose()?
            .filter(|other| other.config != self.config && !other.config.checks.is_empty()))
    }

    /// Each side is installed as its own files say, since a change may well add a dependency there.
    fn guessed(context: &Context, subject: &Subject, guesser: Guesser, way: Way) -> Result<Self> {
        let guess_at = |commit| with_folder(&context.repo, commit, |root| guesser(root, way))?;
        let (mut config, mut of_base) = guess_at(Some(subject.fork))?;
        let (own, mut of_change) = guess_at(subject.head)?;
        if !own.install_and_setup().is_empty() && !config.checks.is_empty() {
            config.install.use_for_change(own.install);
            config.setup.use_for_change(own.setup);
            // Otherwise a change could call the base's tests a linter.
            of_change
                .optional
                .retain(|line| !config.checks.contains(line));
            of_base.optional.append(&mut of_change.optional);
        }
        let guess = Guess {
            guesser,
            optional: of_base.optional,
            is_learned: of_base.is_learned,
        };
        Ok(Self {
            config,
            guess: Some(guess),
        })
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
