//! Which `caf.yaml` holds: the work tree's, a commit's, or in CI the base branch's.

use std::fs::File;
use std::path::Path;

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::config::{CONFIG_FILE, Config};
use crate::error::hinted;
use crate::files;
use crate::forge::{self, CiRun, Forge};
use crate::git::Oid;
use crate::pipeline::{Base, Key};

/// The defaults if there is no such file. Messages call it `name`.
pub fn read_config(name: &str, path: &Path) -> Result<Config> {
    let text = match path.exists() {
        true if !path.is_file() => return Err(hinted(format!("{name} is not a plain file"), "replace it with one")),
        true => files::decode(name, File::open(path).with_context(|| format!("cannot read {name}"))?)?,
        false => String::new(),
    };
    Config::parse(name, &text)
}

pub struct Settings {
    pub config: Config,
    pub forge: Box<dyn Forge>,
}

impl Settings {
    pub fn issue_key(&self, issue: u64) -> Result<Key> {
        Key::parse(&format!("{}-{issue}", self.config.ticket_prefix))
    }
}

impl Context {
    /// Whether `path`, from the repository root, is caf's configuration.
    pub fn is_config(&self, path: &str) -> bool {
        path.eq_ignore_ascii_case(CONFIG_FILE)
            || self.config_file.as_ref().is_some_and(|file| *file == self.repo.root().join(path))
    }

    /// The settings of the work tree as it is. In CI, a ticket's branch has no say in them.
    pub fn settings(&self) -> Result<Settings> {
        let key = self.repo.branches.current().and_then(|branch| Key::of_branch(&branch));
        match key.filter(|_| CiRun::is_under_way()).map(|key| self.find(&key)).transpose()?.flatten() {
            Some((_, state)) => self.settings_of_base(&state.base),
            None => self.settings_of_work_tree(),
        }
    }

    pub fn settings_of_base(&self, base: &Base) -> Result<Settings> {
        if self.config_file.is_some() {
            return self.settings_of_work_tree();
        }
        self.connect(Config::parse(CONFIG_FILE, &self.base_file(base, CONFIG_FILE)?.unwrap_or_default())?)
    }

    pub fn settings_of_work_tree(&self) -> Result<Settings> {
        let path = self.config_file.clone().unwrap_or_else(|| self.home_of(CONFIG_FILE).join(CONFIG_FILE));
        self.connect(read_config(&self.repo.shown(&path), &path)?)
    }

    /// The settings that hold once `commit` is checked out, given the `present` ones.
    pub fn settings_at(&self, commit: Oid, base: &Base, present: Settings) -> Result<Settings> {
        if CiRun::is_under_way() {
            return self.settings_of_base(base);
        }
        let id = |at| self.repo.trees.id_at(at, CONFIG_FILE);
        if self.config_file.is_some() {
            return Ok(present);
        }
        if id(commit) == id(self.repo.head()?) {
            // Read again, since bringing the branch up to date may have changed the file.
            return self.settings();
        }
        match self.repo.trees.text_at(commit, CONFIG_FILE)? {
            Some(text) => self.connect(Config::parse(CONFIG_FILE, &text)?),
            None => Ok(present),
        }
    }

    pub(super) fn connect(&self, config: Config) -> Result<Settings> {
        let forge = forge::connect(&config.forge, self.repo.store.remote_url().as_deref())?;
        Ok(Settings { config, forge })
    }
}
