//! What every command starts from: the repository and the global options.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::sys::config::{CONFIG_FILE, Config, Reader};
use crate::sys::error::{WithHint, hinted};
use crate::sys::files;
use crate::sys::git::{Oid, Repo};
use crate::sys::progress::Progress;

pub struct Context {
    pub repo: Repo,
    pub progress: Progress,
    /// `--config`, made absolute.
    pub config_file: Option<PathBuf>,
    /// Where to keep a bundle of the ticket's unpushed commits.
    pub bundle: Option<PathBuf>,
    /// Stands in for the current branch in a new work tree, which is on none.
    pub default_base: Option<String>,
}

impl Context {
    pub fn open(dir: &Path, config_file: Option<&Path>, progress: Progress) -> Result<Self> {
        let repo = Repo::discover(dir)?;
        let find = |file: &Path| {
            let found = dir
                .join(file)
                .canonicalize()
                .with_context(|| format!("cannot read {}", file.display()));
            found.hint("check `--config` and CAF_CONFIG")
        };
        Ok(Self {
            repo,
            progress,
            config_file: config_file.map(find).transpose()?,
            bundle: None,
            default_base: None,
        })
    }

    /// The same options, with the repository at `root` as it is now.
    pub fn reopened(&self, root: &Path) -> Result<Self> {
        let (config_file, bundle) = (self.config_file.clone(), self.bundle.clone());
        Ok(Self {
            repo: Repo::discover(root)?,
            progress: Progress::stderr(),
            config_file,
            bundle,
            default_base: None,
        })
    }

    /// The file that `--config` names, or else the work tree's.
    pub fn config(&self) -> Result<Config> {
        let path = self
            .config_file
            .clone()
            .unwrap_or_else(|| self.home_of(CONFIG_FILE).join(CONFIG_FILE));
        read_config(&self.repo.shown(&path), &path, &|shared| {
            self.work_tree_file(shared)
        })
    }

    /// The file that `--config` names, or else that of `commit`, if it has one. Messages call that one `name`.
    pub fn config_at(&self, commit: Oid, name: &str) -> Result<Option<Config>> {
        if self.config_file.is_some() {
            return self.config().map(Some);
        }
        self.committed_config(commit, name)
    }

    fn committed_config(&self, commit: Oid, name: &str) -> Result<Option<Config>> {
        let read = |path: &str| self.repo.submodules.text_at(commit, path);
        let text = self.repo.trees.text_at(commit, CONFIG_FILE)?;
        text.map(|text| Config::load(name, &text, &read))
            .transpose()
    }

    /// The same for two commits with the same `caf.yaml`, and the same settings in the files that it extends.
    pub fn rules_at(&self, commit: Oid) -> Option<(Oid, Option<Config>)> {
        let file = self.repo.trees.id_at(commit, CONFIG_FILE)?;
        Some((
            file,
            self.committed_config(commit, CONFIG_FILE).ok().flatten(),
        ))
    }

    /// Whether `path`, from the repository root, is caf's configuration.
    pub fn is_config(&self, path: &str) -> bool {
        path.eq_ignore_ascii_case(CONFIG_FILE)
            || self
                .config_file
                .as_ref()
                .is_some_and(|file| *file == self.repo.root().join(path))
    }

    pub fn work_tree_file(&self, path: &str) -> Result<Option<String>> {
        files::read_regular(&self.home_of(path), path)
    }

    /// The root of this work tree, unless that is a linked one and only the main one has the file, untracked.
    pub fn home_of(&self, path: &str) -> PathBuf {
        let is_untracked = |main: &Repo| {
            main.head()
                .is_ok_and(|head| main.trees.id_at(head, path).is_none())
        };
        let main = self
            .repo
            .main_checkout()
            .filter(|main| !self.repo.root().join(path).exists() && is_untracked(main));
        main.as_ref().unwrap_or(&self.repo).root().to_owned()
    }
}

/// The defaults if there is no such file. Messages call it `name`.
pub fn read_config(name: &str, path: &Path, read: Reader) -> Result<Config> {
    let text = match path.exists() {
        true if !path.is_file() => {
            return Err(hinted(
                format!("{name} is not a plain file"),
                "replace it with one",
            ));
        }
        true => files::decode(
            name,
            File::open(path).with_context(|| format!("cannot read {name}"))?,
        )?,
        false => String::new(),
    };
    Config::load(name, &text, read)
}
