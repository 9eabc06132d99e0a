//! One caf at a time in a work tree. The kernel drops the lock with its process, so it is never stale.
//!
//! The file names its holder, who empties it at the end. Whoever finds a name in it clears up after that caf.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::sys::config::BRANCH_PREFIX;
use crate::sys::error::hinted;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::process::{Watchdog, end_survivors};
use crate::tickets::pipeline::Key;

/// Long enough for the watchdog of a killed caf to do its work.
const PATIENCE: Duration = Duration::from_secs(2);
/// A living git lets go of a lock file sooner than this, or keeps it open.
const GIT_LOCK_LIFE: Duration = Duration::from_millis(500);
const REFTABLE_LOCK: &str = "reftable/tables.list.lock";
const PAUSE: Duration = Duration::from_millis(10);

pub struct Lock {
    file: File,
    _watchdog: Watchdog,
}

impl Lock {
    pub fn work_tree(repo: &Repo) -> Result<Lock> {
        let own = ["index.lock", "HEAD.lock", "ORIG_HEAD.lock", REFTABLE_LOCK]
            .map(|name| repo.store.git.path().join(name));
        lock_at(repo, &lock_file(repo), &own)
    }

    /// For fetching a ticket and making its work tree, which leaves this one free.
    pub fn ticket(repo: &Repo, key: &Key) -> Result<Lock> {
        lock_at(
            repo,
            &repo
                .store
                .git
                .commondir()
                .join("caf/locks")
                .join(key.as_str()),
            &[],
        )
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // At worst the next caf waits a moment, and finds nothing to clear up.
        let _ = self.file.set_len(0);
        let _ = self.file.unlock();
    }
}

fn lock_file(repo: &Repo) -> PathBuf {
    repo.store.local_dir().join("lock")
}

/// Those of the work trees in which a caf is at work now.
pub fn busy_branches(repo: &Repo) -> Vec<String> {
    let others = repo.other_checkouts();
    let busy = others.iter().chain([repo]).filter(|tree| is_locked(tree));
    busy.filter_map(|tree| tree.branches.current()).collect()
}

/// Whether a caf is at work in this work tree now.
fn is_locked(repo: &Repo) -> bool {
    File::open(lock_file(repo))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The command that was killed in this work tree, if no caf has cleared up after it yet.
pub fn killed_command(repo: &Repo) -> Option<String> {
    let file = File::open(lock_file(repo))
        .ok()
        .filter(|file| file.try_lock_shared().is_ok())?;
    std::io::read_to_string(file)
        .ok()
        .map(|holder| holder.trim_end().to_owned())
        .filter(|holder| !holder.is_empty())
}

fn lock_at(repo: &Repo, path: &Path, own_git_locks: &[PathBuf]) -> Result<Lock> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let opened = folder.and_then(|()| File::options().append(true).create(true).open(path));
    let mut file = opened.with_context(|| format!("cannot open {}", path.display()))?;
    acquire(&file, path)?;
    let watchdog = Watchdog::start(&file).context("could not start `/bin/sh`")?;
    if file.metadata()?.len() > 0 {
        end_survivors();
    }
    if !own_git_locks.is_empty() {
        require_no_commit_under_way(repo)?;
    }
    if file.metadata()?.len() > 0 {
        own_git_locks
            .iter()
            .chain(&shared_git_locks(repo))
            .try_for_each(|lock| remove_if_stale(lock))?;
    }
    let arguments: Vec<_> = std::env::args_os()
        .skip(1)
        .take(3)
        .map(|word| word.display().to_string())
        .collect();
    let more = if std::env::args_os().len() > 4 {
        " …"
    } else {
        ""
    };
    let holder = format!(
        "`caf {}{more}`, process {}",
        arguments.join(" "),
        std::process::id()
    );
    file.set_len(0)?;
    file.write_all(holder.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Lock {
        file,
        _watchdog: watchdog,
    })
}

/// It would fail if its branch moved, and the person's message would be lost.
pub(super) fn require_no_commit_under_way(repo: &Repo) -> Result<()> {
    if repo.store.is_committing() {
        return Err(hinted(
            "a `git commit` is under way in this work tree",
            "finish it, then repeat the command",
        ));
    }
    Ok(())
}

/// Those that caf's fetches, pushes and branches take.
fn shared_git_locks(repo: &Repo) -> Vec<PathBuf> {
    let common = repo.store.git.commondir();
    let mut locks = ["packed-refs.lock", "shallow.lock", REFTABLE_LOCK]
        .map(|name| common.join(name))
        .to_vec();
    let mut folders = vec![
        common.join("refs/heads").join(BRANCH_PREFIX),
        common.join("refs/remotes"),
    ];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.path() {
                path if entry.file_type().is_ok_and(|kind| kind.is_dir()) => folders.push(path),
                path if path.extension().is_some_and(|end| end == "lock") => locks.push(path),
                _ => {}
            }
        }
    }
    locks
}

fn acquire(file: &File, path: &Path) -> Result<()> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => {
                std::thread::sleep(PAUSE)
            }
            Err(TryLockError::WouldBlock) => {
                let first = fs::read_to_string(path).unwrap_or_default();
                return Err(hinted(
                    format!("another caf is working in this work tree: {first}"),
                    "wait for it to end; `caf status` works meanwhile",
                ));
            }
            Err(TryLockError::Error(error)) => {
                return Err(error).context(format!("cannot lock {}", path.display()));
            }
        }
    }
}

fn remove_if_stale(lock: &Path) -> Result<()> {
    let Some(first_seen) = files::FileStamp::of(lock) else {
        return Ok(());
    };
    std::thread::sleep(GIT_LOCK_LIFE);
    if files::FileStamp::of(lock) == Some(first_seen) && !files::is_open(lock) {
        files::remove(lock)
    } else {
        Ok(())
    }
}
