//! The files in the work tree, and how they differ from HEAD.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::store::Store;
use super::submodules::Submodules;
use crate::sys::error::hinted;
use crate::sys::files::{self, names};

/// Paths from the root. An ignored folder or a nested repository is one entry that ends in `/`.
pub struct Scan {
    pub changed: Vec<String>,
    pub untracked: Vec<String>,
    pub ignored: Vec<String>,
}

#[derive(Clone)]
pub struct WorkTree {
    pub(super) store: Rc<Store>,
    pub(super) submodules: Submodules,
}

impl WorkTree {
    /// The files that `git add --all` would leave tracked, in order.
    pub fn project_files(&self) -> Result<Vec<String>> {
        let listed = self
            .store
            .command("ls-files")
            .args(["-z", "--cached", "--others", "--exclude-standard"])
            .run()?;
        let present: BTreeSet<_> = listed
            .split('\0')
            .filter(|path| files::is_reachable(&self.store.root, path))
            .collect();
        Ok(present.into_iter().map(str::to_owned).collect())
    }

    /// Lines of `git ls-files`.
    pub fn list(&self, option: &str) -> Result<Vec<String>> {
        let listed = names::text(
            &self
                .store
                .command("ls-files")
                .args(["-z", option])
                .bytes()?,
        );
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Tracked files that git has been told not to look at, with `--skip-worktree` or `--assume-unchanged`.
    pub fn unwatched(&self) -> Result<Vec<String>> {
        let marked = self
            .list("-v")?
            .into_iter()
            .filter(|line| line.starts_with(['S', 's', 'h']));
        Ok(marked
            .map(|line| line[2..].to_owned())
            .filter(|path| files::is_reachable(&self.store.root, path))
            .collect())
    }

    /// The path of a folder ends in `/`.
    pub fn would_ignore(&self, path: &str) -> Result<bool> {
        Ok(self.store.git.is_path_ignored(path)?)
    }

    /// A step would switch branches or commit in the middle of it.
    pub fn require_no_operation(&self) -> Result<()> {
        use git2::RepositoryState::*;
        let operation = match self.store.git.state() {
            Clean => return Ok(()),
            Merge => "merge",
            Revert | RevertSequence => "revert",
            CherryPick | CherryPickSequence => "cherry-pick",
            Bisect => "bisect",
            Rebase | RebaseInteractive | RebaseMerge => "rebase",
            ApplyMailbox | ApplyMailboxOrRebase => "am",
        };
        let end = if operation == "bisect" {
            "reset"
        } else {
            "--abort"
        };
        let instead = if self.store.git.is_worktree() {
            ""
        } else {
            "; or `caf run --worktree` leaves it alone"
        };
        Err(hinted(
            format!("a `git {operation}` is under way in this work tree"),
            format!("finish it or `git {operation} {end}`, then repeat the command{instead}"),
        ))
    }

    /// Ignored folders are listed file by file if `opened` says so.
    pub fn scan_opening(&self, opened: impl Fn(&str) -> bool) -> Result<Scan> {
        let scan = self.scan(false)?;
        let (folders, mut ignored): (Vec<_>, Vec<_>) = scan
            .ignored
            .into_iter()
            .partition(|path| path.ends_with('/') && opened(path));
        ignored.extend(self.ignored_inside(&folders)?);
        Ok(Scan {
            changed: scan.changed,
            untracked: scan.untracked,
            ignored,
        })
    }

    /// With `refresh`, git may rewrite the index so that later scans are quicker.
    pub fn scan(&self, refresh: bool) -> Result<Scan> {
        let mut scan = self.status(refresh, "--ignored=matching", &[])?;
        self.submodules
            .scan(&mut scan.changed, &mut scan.untracked)?;
        Ok(scan)
    }

    /// Every ignored file inside `folders`.
    fn ignored_inside(&self, folders: &[String]) -> Result<Vec<String>> {
        match folders {
            [] => Ok(Vec::new()),
            _ => Ok(self
                .status(false, "--ignored=traditional", folders)?
                .ignored),
        }
    }

    /// A folder that is ignored as a whole is one entry. This needs no commit.
    pub fn ignored(&self) -> Result<Vec<String>> {
        Ok(self.status(false, "--ignored=matching", &[])?.ignored)
    }

    fn status(&self, refresh: bool, ignored: &str, paths: &[String]) -> Result<Scan> {
        let options = [
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules=dirty",
        ];
        let status = self
            .store
            .command("status")
            .args(options)
            .args([ignored, "--"])
            .args(paths);
        let listed = status
            .envs([("GIT_OPTIONAL_LOCKS", if refresh { "1" } else { "0" })])
            .bytes()?;
        let mut scan = Scan {
            changed: Vec::new(),
            untracked: Vec::new(),
            ignored: Vec::new(),
        };
        for (code, path) in names::text(&listed)
            .split('\0')
            .filter_map(|entry| entry.split_at_checked(3))
        {
            match code {
                "?? " => scan.untracked.push(path.to_owned()),
                "!! " => scan.ignored.push(path.to_owned()),
                _ => scan.changed.push(path.to_owned()),
            }
        }
        Ok(scan)
    }
}
