//! Git: the repository, its work tree and the task folders.
//!
//! libgit2 reads, and writes objects and refs. The `git` program touches the work tree and the remote, because only
//! it runs LFS filters, credential helpers and the user's SSH set-up. `task_checkout` is the one exception.

mod branches;
mod bundle;
mod changes;
mod checkout;
mod commit_settings;
mod commits;
mod differences;
mod files;
mod git_guard;
mod landing;
mod lfs;
mod listing;
mod lock;
mod memo;
mod names;
mod partial;
mod program;
mod remote;
mod scan;
mod scratch;
mod seal;
mod snapshot;
mod sparse;
pub mod state_file;
mod stored_credentials;
mod submodules;
mod survey;
mod task_checkout;
mod trees;
mod watch;
mod work_trees;

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use files::{decode, read_regular, remove, remove_special_files, write_regular};
pub use git2::Oid;
pub use lock::Lock;
pub use memo::Memo;
pub use remote::Remote;
pub use scratch::Scratch;
pub use trees::digest;
pub use watch::{Change, Kind, Restored, Watch};

use crate::error::hinted;
use crate::pipeline::Key;

pub struct Repo {
    git: git2::Repository,
    /// Opened once a shallow clone has its history: libgit2 reads the shallow boundary only on opening.
    deepened: OnceCell<git2::Repository>,
    root: PathBuf,
    /// The scan of the dirty-tree check, which spares the first watch its own.
    recent_scan: RefCell<Option<scan::Scan>>,
    /// What the remote said of its default branch, so that it is asked once.
    remote_head: OnceCell<String>,
    commit_settings: OnceCell<commit_settings::CommitSettings>,
    sandboxed: Cell<bool>,
}

impl Repo {
    pub fn discover(dir: &Path) -> Result<Self> {
        let repo = Self::discover_even_if_empty(dir)?;
        repo.head()?;
        repo.require_trees()?;
        Ok(repo)
    }

    /// Also a repository with no commit yet.
    pub fn discover_even_if_empty(dir: &Path) -> Result<Self> {
        let git = git2::Repository::discover(dir).map_err(|error| match error.code() {
            git2::ErrorCode::NotFound => hinted(
                format!("{} is not in a git repository", dir.display()),
                "go to your repository or name it with `-C DIR`; `caf demo` needs none",
            ),
            git2::ErrorCode::Owner => hinted(
                format!("the repository belongs to another user: {}", error.message()),
                "if you trust it, `git config --global --add safe.directory PATH` with that path",
            ),
            _ => hinted(format!("cannot open the repository: {}", error.message()), "see what `git status` says"),
        })?;
        let bare = || hinted("this repository has no work tree", "run caf in a clone of it");
        let root = git.workdir().ok_or_else(bare)?.canonicalize().context("cannot find the work tree")?;
        if let Some(path) = [&root, git.commondir()].into_iter().find(|path| path.to_str().is_none()) {
            return Err(hinted(format!("the path {} is not UTF-8", path.display()), "rename the folder"));
        }
        // libgit2 would read the index for line-ending rules, and cannot read a split or a sparse one.
        git.set_index(&mut git2::Index::new_ext(git.object_format())?)?;
        Ok(Self {
            git,
            deepened: OnceCell::new(),
            root,
            recent_scan: RefCell::default(),
            remote_head: OnceCell::new(),
            commit_settings: OnceCell::new(),
            sandboxed: Cell::default(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where `path`, as git lists it, is in the work tree.
    fn file(&self, path: &str) -> PathBuf {
        self.root.join(names::path(path))
    }

    /// caf's own files for this work tree. Inside git's folder, they are never committed.
    pub fn local_dir(&self) -> PathBuf {
        self.git.path().join("caf")
    }

    /// Transcripts, command output and undone writes, shared by all work trees.
    pub fn log_dir(&self, key: &Key) -> PathBuf {
        self.git.commondir().join("caf/logs").join(key.as_str())
    }

    /// A path for the ticket's next log, numbered so that the folder reads in order.
    pub fn new_log(&self, key: &Key, name: &str) -> Result<PathBuf> {
        let dir = self.log_dir(key);
        std::fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let number = std::fs::read_dir(&dir)?.count() + 1;
        Ok(dir.join(format!("{number:03}-{name}")))
    }

    /// `path` as a person in the repository would type it. The logs of a linked work tree are named from the main one,
    /// since a pull request must not show where that lies.
    pub fn shown(&self, path: &Path) -> String {
        let in_main = || {
            path.strip_prefix(self.git.commondir().parent()?).ok().filter(|_| path.starts_with(self.git.commondir()))
        };
        path.strip_prefix(&self.root).ok().or_else(in_main).unwrap_or(path).display().to_string()
    }

    /// The name that git would commit under.
    pub fn user_name(&self) -> Option<String> {
        self.git.config().ok()?.get_string("user.name").ok()
    }
}
