//! A repository's objects and settings, through libgit2 and through the `git` program.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::Oid;

use super::program::Git;
use crate::sys::error::{WithHint, hinted};
use crate::sys::files::names;

pub struct Store {
    pub git: git2::Repository,
    pub root: PathBuf,
    /// Opened once a shallow clone has its history: libgit2 reads the shallow boundary only on opening.
    pub(super) deepened: OnceCell<git2::Repository>,
    /// What the remote said of its default branch, so that it is asked once.
    pub(super) remote_head: OnceCell<String>,
    settings: OnceCell<Settings>,
}

/// The last value of each of git's settings, whose key is in lower case.
pub(super) type Settings = BTreeMap<String, String>;

/// libgit2 keeps no tree above 4 kB, so it would read a large folder again for each file that is looked up in it.
fn keep_large_trees() {
    const LARGEST: usize = 64 << 20;
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        // SAFETY: it sets a global of libgit2's, once, and no repository is opened until that is done.
        _ = unsafe { git2::opts::set_cache_object_limit(git2::ObjectType::Tree, LARGEST) }
    });
}

impl Store {
    pub fn open(dir: &Path) -> Result<Self> {
        keep_large_trees();
        let git = git2::Repository::discover(dir).map_err(|error| match error.code() {
            git2::ErrorCode::NotFound => hinted(
                format!("{} is not in a git repository", dir.display()),
                "go to your repository or name it with `-C DIR`; `caf demo` needs none",
            ),
            git2::ErrorCode::Owner => hinted(
                format!(
                    "the repository belongs to another user: {}",
                    error.message()
                ),
                "if you trust it, `git config --global --add safe.directory PATH` with that path",
            ),
            _ => hinted(
                format!("cannot open the repository: {}", error.message()),
                "see what `git status` says",
            ),
        })?;
        let bare = || {
            hinted(
                "this repository has no work tree",
                "run caf in a clone of it",
            )
        };
        let root = git
            .workdir()
            .ok_or_else(bare)?
            .canonicalize()
            .context("cannot find the work tree")?;
        if let Some(path) = [&root, git.commondir()]
            .into_iter()
            .find(|path| path.to_str().is_none())
        {
            return Err(hinted(
                format!("the path {} is not UTF-8", path.display()),
                "rename the folder",
            ));
        }
        // libgit2 would read the index for line-ending rules, and cannot read a split or a sparse one.
        git.set_index(&mut git2::Index::new_ext(git.object_format())?)?;
        Ok(Self {
            git,
            root,
            deepened: OnceCell::new(),
            remote_head: OnceCell::new(),
            settings: OnceCell::new(),
        })
    }

    pub fn command(&self, subcommand: &'static str) -> Git {
        self.command_with(&[], subcommand)
    }

    /// `options` are git's own, which go before the subcommand.
    pub fn command_with(&self, options: &[&str], subcommand: &'static str) -> Git {
        Git::new(&self.root, options, subcommand)
    }

    /// Asks git, since libgit2 reads no variable such as `GIT_CONFIG_GLOBAL`, and may judge a condition otherwise.
    pub(super) fn settings(&self) -> Result<&Settings> {
        if let Some(known) = self.settings.get() {
            return Ok(known);
        }
        let listed = self.command("config").args(["--list", "-z"]).run()?;
        let entries = listed
            .split('\0')
            .map(|entry| entry.split_once('\n').unwrap_or((entry, "true")))
            .map(|(key, value)| (key.to_owned(), value.to_owned()));
        Ok(self.settings.get_or_init(|| entries.collect()))
    }

    /// Where `path`, as git lists it, is in the work tree.
    pub fn file(&self, path: &str) -> PathBuf {
        self.root.join(names::path(path))
    }

    /// caf's own files for this work tree. Inside git's folder, they are never committed.
    pub fn local_dir(&self) -> PathBuf {
        self.git.path().join("caf")
    }

    /// Whether a `git commit` holds the index while it waits for an editor or a hook. It has closed the lock file
    /// by then, but names it to what it starts. Only Linux can tell.
    pub fn is_committing(&self) -> bool {
        let is_own_lock = |setting: &[u8]| {
            let file = setting
                .strip_prefix(b"GIT_INDEX_FILE=")
                .map(|file| Path::new(OsStr::from_bytes(file)));
            file.is_some_and(|file| {
                file.extension() == Some("lock".as_ref()) && file.parent() == Some(self.git.path())
            })
        };
        let processes = || fs::read_dir("/proc").into_iter().flatten().flatten();
        let environments =
            || processes().filter_map(|process| fs::read(process.path().join("environ")).ok());
        self.git.path().join("index.lock").exists()
            && environments()
                .any(|environment| environment.split(|byte| *byte == 0).any(is_own_lock))
    }

    pub fn history(&self) -> &git2::Repository {
        self.deepened.get().unwrap_or(&self.git)
    }

    /// `origin`, else the first remote that a branch tracks, else the first by name.
    pub fn remote_name(&self) -> Option<String> {
        let config = self.git.config().ok()?;
        let exists = |name: &String| config.get_entry(&format!("remote.{name}.url")).is_ok();
        Some("origin".to_owned()).filter(exists).or_else(|| {
            let (mut names, text) = (Vec::new(), |name: &[u8]| {
                String::from_utf8_lossy(name).into_owned()
            });
            let tracked = config.entries(Some(r"^branch\..*\.remote$")).ok()?;
            tracked
                .for_each(|entry| {
                    names.extend(entry.has_value().then(|| text(entry.value_bytes())))
                })
                .ok()?;
            names
                .into_iter()
                .chain(self.git.remotes().ok()?.iter_bytes().map(text))
                .find(exists)
        })
    }

    /// As configured, before any `insteadOf`.
    pub fn remote_url(&self) -> Option<String> {
        self.git
            .config()
            .ok()?
            .get_string(&format!("remote.{}.url", self.remote_name()?))
            .ok()
    }

    /// The remote that owes this clone objects, and the filter that left them out.
    pub(super) fn promisor(&self) -> Option<(String, String)> {
        let remote = self.remote_name()?;
        let filter = self
            .git
            .config()
            .ok()?
            .get_string(&format!("remote.{remote}.partialclonefilter"))
            .ok()?;
        Some((remote, filter))
    }

    /// A folder that is missing would read as one that is empty.
    pub fn require_trees(&self) -> Result<()> {
        let Some((remote, filter)) = self
            .promisor()
            .filter(|(_, filter)| filter.contains("tree"))
        else {
            return Ok(());
        };
        Err(hinted(
            format!(
                "this clone was made with `--filter={filter}`, so it lacks folders that caf reads"
            ),
            format!(
                "`git config remote.{remote}.partialCloneFilter blob:none && git fetch --refetch {remote}`"
            ),
        ))
    }

    /// git fetches what a partial clone lacks when it meets it; libgit2 does not, so caf asks first.
    pub fn fetch_blobs(&self, ids: impl IntoIterator<Item = Oid>) -> Result<()> {
        let objects = self.git.odb()?;
        let missing: String = ids
            .into_iter()
            .filter(|id| !objects.exists(*id))
            .map(|id| format!("{id}\n"))
            .collect();
        if !missing.is_empty()
            && let Some((remote, _)) = self.promisor()
        {
            let options = [
                "--progress",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--stdin",
            ];
            let fetch = Git::new(
                &self.root,
                &["-c", "fetch.negotiationAlgorithm=noop"],
                "fetch",
            )
            .args(options);
            let fetched = fetch
                .args(["--filter=blob:none", &remote])
                .input(missing)
                .transfer();
            fetched.hint("this partial clone needs its remote; make `git fetch` work, then repeat the command")?;
        }
        Ok(())
    }
}
