//! What every command starts from: the repository, its remote and its base branch.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::settings::Settings;
use crate::config::Config;
use crate::error::{WithHint, hinted};
use crate::files;
use crate::git::{Oid, Remote, Repo};
use crate::pipeline::{Base, Key};
use crate::progress::Progress;

pub struct Context {
    pub repo: Repo,
    pub progress: Progress,
    /// `--config`, made absolute.
    pub(super) config_file: Option<PathBuf>,
    /// Where to keep a bundle of the ticket's unpushed commits.
    pub bundle: Option<PathBuf>,
    /// Stands in for the current branch in a new work tree, which is on none.
    pub default_base: Option<String>,
}

impl Context {
    pub fn open(dir: &Path, config_file: Option<&Path>, progress: Progress) -> Result<Self> {
        let repo = Repo::discover(dir)?;
        let find = |file: &Path| {
            let found = dir.join(file).canonicalize().with_context(|| format!("cannot read {}", file.display()));
            found.hint("check `--config` and CAF_CONFIG")
        };
        Ok(Self { repo, progress, config_file: config_file.map(find).transpose()?, bundle: None, default_base: None })
    }

    /// The same options, with the repository at `root` as it is now.
    pub fn reopened(&self, root: &Path) -> Result<Self> {
        let (config_file, bundle) = (self.config_file.clone(), self.bundle.clone());
        Ok(Self { repo: Repo::discover(root)?, progress: Progress::stderr(), config_file, bundle, default_base: None })
    }

    /// Fetches the base branch if this clone lacks it.
    pub fn base_tip(&self, base: &Base) -> Result<Oid> {
        let (repo, branch) = (&self.repo, &base.branch);
        if repo.branches.newest_tip(branch).is_none()
            && let Some(remote) = self.remote(&self.connect(Config::default())?)
        {
            remote.fetch(&[branch])?;
        }
        repo.branches.newest_tip(branch).or_else(|| repo.commits.find(&base.commit).ok()).ok_or_else(|| {
            hinted(format!("the base branch {branch} is not in this clone"), "fetch it, then repeat the command")
        })
    }

    /// A file as the base branch has it now, or else an untracked one.
    pub fn base_file(&self, base: &Base, path: &str) -> Result<Option<String>> {
        match self.repo.trees.text_at(self.base_tip(base)?, path)? {
            None if self.repo.trees.id_at(self.repo.head()?, path).is_none() => self.work_tree_file(path),
            text => Ok(text),
        }
    }

    pub fn work_tree_file(&self, path: &str) -> Result<Option<String>> {
        files::read_regular(&self.home_of(path), path)
    }

    /// The root of this work tree, unless that is a linked one and only the main one has the file, untracked.
    pub fn home_of(&self, path: &str) -> PathBuf {
        let is_untracked = |main: &Repo| main.head().is_ok_and(|head| main.trees.id_at(head, path).is_none());
        let main = self.repo.main_checkout().filter(|main| !self.repo.root().join(path).exists() && is_untracked(main));
        main.as_ref().unwrap_or(&self.repo).root().to_owned()
    }

    pub fn remote(&self, settings: &Settings) -> Option<Remote<'_>> {
        Remote::of(&self.repo, settings.forge.git_credentials())
    }

    /// The ticket that was named, else the current branch's.
    pub fn key(&self, named: Option<&str>) -> Result<Key> {
        match named {
            Some(text) => Key::parse(text),
            None => self.repo.branches.current().and_then(|branch| Key::of_branch(&branch)).ok_or_else(|| {
                let hint =
                    "name its KEY, as in `caf status SHOP-12`, or start one with `caf run SHOP-12 --title \"…\"`";
                let hint = self.known_tickets().map_or(hint.to_owned(), |known| format!("name its KEY: {known}"));
                hinted("no ticket was named, and this is no ticket's branch", hint)
            }),
        }
    }
}
