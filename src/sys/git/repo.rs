//! A repository with its work tree. Each part has one job, and knows only the parts above it in this list.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use git2::Oid;

use super::branches::Branches;
use super::checkout::Checkout;
use super::commits::Commits;
use super::store::Store;
use super::submodules::Submodules;
use super::trees::Trees;
use super::work_tree::WorkTree;

pub struct Repo {
    pub store: Rc<Store>,
    pub trees: Trees,
    pub commits: Commits,
    pub branches: Branches,
    pub submodules: Submodules,
    pub work_tree: WorkTree,
    pub checkout: Checkout,
}

impl Repo {
    pub fn discover(dir: &Path) -> Result<Self> {
        let repo = Self::discover_even_if_empty(dir)?;
        repo.head()?;
        repo.store.require_trees()?;
        Ok(repo)
    }

    /// Also a repository with no commit yet.
    pub fn discover_even_if_empty(dir: &Path) -> Result<Self> {
        let store = Rc::new(Store::open(dir)?);
        let trees = Trees {
            store: store.clone(),
        };
        let commits = Commits {
            store: store.clone(),
            trees: trees.clone(),
        };
        let branches = Branches {
            store: store.clone(),
            commits: commits.clone(),
        };
        let submodules = Submodules {
            store: store.clone(),
            trees: trees.clone(),
            branches: branches.clone(),
        };
        let work_tree = WorkTree {
            store: store.clone(),
            submodules: submodules.clone(),
        };
        let checkout = Checkout {
            store: store.clone(),
            trees: trees.clone(),
            commits: commits.clone(),
            branches: branches.clone(),
            submodules: submodules.clone(),
        };
        Ok(Self {
            store,
            trees,
            commits,
            branches,
            submodules,
            work_tree,
            checkout,
        })
    }

    pub fn root(&self) -> &Path {
        &self.store.root
    }

    pub fn head(&self) -> Result<Oid> {
        self.branches.head()
    }

    /// `path` as a person in the repository would type it. The logs of a linked work tree are named from the main one,
    /// since a pull request must not show where that lies.
    pub fn shown(&self, path: &Path) -> String {
        let in_main = || {
            path.strip_prefix(self.store.git.commondir().parent()?)
                .ok()
                .filter(|_| path.starts_with(self.store.git.commondir()))
        };
        path.strip_prefix(self.root())
            .ok()
            .or_else(in_main)
            .unwrap_or(path)
            .display()
            .to_string()
    }

    /// The name that git would commit under.
    pub fn user_name(&self) -> Option<String> {
        self.store.git.config().ok()?.get_string("user.name").ok()
    }

    /// The repository's own checkout, if this is a linked one.
    pub fn main_checkout(&self) -> Option<Self> {
        Self::discover(
            self.store
                .git
                .is_worktree()
                .then(|| self.store.git.commondir())?,
        )
        .ok()
    }

    /// The root of the repository's own checkout.
    pub fn main_root(&self) -> PathBuf {
        self.main_checkout()
            .as_ref()
            .unwrap_or(self)
            .root()
            .to_owned()
    }

    pub fn is_linked(&self) -> bool {
        self.store.git.is_worktree()
    }

    /// Every other work tree that still exists.
    pub fn other_checkouts(&self) -> Vec<Self> {
        let folders = std::fs::read_dir(self.store.git.commondir().join("worktrees"))
            .into_iter()
            .flatten()
            .flatten();
        let linked = folders.filter_map(|folder| {
            let tree = self
                .store
                .git
                .find_worktree(folder.file_name().to_str()?)
                .ok()?;
            Self::discover(tree.validate().ok().map(|()| tree.path())?).ok()
        });
        linked
            .chain(self.main_checkout())
            .filter(|other| other.root() != self.root())
            .collect()
    }
}
