//! Where a repository's labs are kept, who holds each, and when one is thrown away.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::agent_note::is_reserved;
use crate::sys::files;
use crate::sys::files::access::PrivateFolder;
use crate::sys::git::{Repo, digest};
use crate::sys::process::{Watchdog, end_survivors, interrupted, variable};
use crate::sys::progress::Progress;

/// This many labs of one repository are in use at once. A further caf waits.
const SLOTS: usize = 32;
const LONGEST_UNUSED: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const PAUSE: Duration = Duration::from_millis(200);
/// Names the repository that a folder of slots belongs to.
const OWNER: &str = "repository";

/// A folder that only this process uses until it is dropped.
pub struct Slot {
    pub dir: PathBuf,
    lock: File,
    _watchdog: Watchdog,
    temporary: Option<PrivateFolder>,
}

impl Slot {
    /// A further one beside this, if one is free now.
    pub fn take_another(&self) -> Result<Option<Self>> {
        first_free(&self.dir.with_file_name(""))?
            .map(|(dir, lock)| Self::hold(dir, lock, None))
            .transpose()
    }

    /// With a store of its own. Both are removed when it is dropped.
    pub fn for_one_use(repo: &Repo) -> Result<Self> {
        let labs = kept_home(repo).and_then(|home| Some(home.parent()?.to_owned()));
        let labs = labs
            .filter(|labs| fs::create_dir_all(labs).is_ok())
            .unwrap_or_else(std::env::temp_dir);
        let folder = PrivateFolder::new_in(&labs, "caf-lab-").context("cannot make a lab")?;
        let (dir, lock) =
            first_free(&folder.path().canonicalize()?)?.context("cannot lock a new lab")?;
        // So that it is cleared away if caf is killed.
        std::os::unix::fs::symlink("gone", folder.path().join(OWNER))?;
        Self::hold(dir, lock, Some(folder))
    }

    /// One that is reserved. The caf that held it has gone, but its watchdog may still be at work.
    pub fn take_again(dir: &Path) -> Result<Self> {
        loop {
            match try_lock(dir)? {
                Some(lock) => return Self::hold(dir.to_owned(), lock, None),
                None => interrupted().map_or(Ok(()), Err)?,
            }
            std::thread::sleep(PAUSE);
        }
    }

    pub fn take(repo: &Repo, progress: &Progress) -> Result<Self> {
        let Some(home) = kept_home(repo).filter(|home| claim(home, repo).is_ok()) else {
            progress.note("There is no place to keep the lab, so it starts empty. Set XDG_STATE_HOME to give it one.");
            return Self::for_one_use(repo);
        };
        let home = home.canonicalize()?;
        let mut has_said = false;
        let (dir, lock) = loop {
            if let Some(free) = first_free(&home)? {
                break free;
            }
            if !std::mem::replace(&mut has_said, true) {
                progress.note(&format!(
                    "Waiting for one of this repository's {SLOTS} labs."
                ));
            }
            interrupted().map_or(Ok(()), Err)?;
            std::thread::sleep(PAUSE);
        };
        let slot = Self::hold(dir, lock, None)?;
        remove_abandoned(&home);
        Ok(slot)
    }

    fn hold(dir: PathBuf, mut lock: File, temporary: Option<PrivateFolder>) -> Result<Self> {
        let watchdog = Watchdog::start(&lock).context("could not start `/bin/sh`")?;
        // A holder empties the file when it is done, so this one was killed.
        if lock.metadata()?.len() > 0 {
            end_survivors();
        }
        lock.write_all(b"in use\n")?;
        Ok(Self {
            dir,
            lock,
            _watchdog: watchdog,
            temporary,
        })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.lock.set_len(0);
        let _ = self.lock.unlock();
        if is_reserved(&self.dir) {
            // An agent's work is still in it.
            std::mem::forget(self.temporary.take());
        }
    }
}

/// Removes the repository's labs. Returns each with whether it is gone: one that is in use stays.
pub fn remove_labs(repo: &Repo) -> Result<Vec<(PathBuf, bool)>> {
    let Some(home) = kept_home(repo).and_then(|home| home.canonicalize().ok()) else {
        return Ok(Vec::new());
    };
    let labs = slots(&home)
        .filter(|dir| dir.exists())
        .map(|dir| Ok((dir.clone(), remove(&dir)?)));
    let labs = labs.collect::<Result<_>>()?;
    remove_unused_store(&home).map(|()| labs)
}

/// It goes with the last lab.
fn remove_unused_store(home: &Path) -> Result<()> {
    let lock = File::open(home.join("store/lock"))
        .ok()
        .filter(|lock| lock.try_lock().is_ok());
    if lock.is_some() && !slots(home).any(|dir| dir.exists()) {
        files::remove(&home.join("store"))
    } else {
        Ok(())
    }
}

/// Not in a hidden folder such as `~/.local`: file servers and globs pass over any path that has one, so tests would fail.
fn kept_home(repo: &Repo) -> Option<PathBuf> {
    let absolute = |name| {
        variable(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let is_visible = |path: &PathBuf| {
        !path
            .iter()
            .any(|part| part.as_encoded_bytes().starts_with(b"."))
    };
    let labs = absolute("XDG_STATE_HOME")
        .filter(is_visible)
        .map(|state| state.join("caf/labs"));
    let labs = labs.or_else(|| Some(absolute("HOME")?.join("caf-labs")))?;
    let owner = repo.store.git.commondir().canonicalize().ok()?;
    let home = labs.join(&digest(owner.as_os_str().as_encoded_bytes())[..12]);
    // Tools look for packages and settings in the folders above them.
    Some(home).filter(|home| !home.starts_with(repo.root()))
}

fn claim(home: &Path, repo: &Repo) -> std::io::Result<()> {
    // It holds copies of the repository's files.
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(home)?;
    if home.join(OWNER).is_symlink() {
        Ok(())
    } else {
        std::os::unix::fs::symlink(repo.store.git.commondir(), home.join(OWNER))
    }
    .or_else(|error| {
        if home.join(OWNER).is_symlink() {
            Ok(())
        } else {
            Err(error)
        }
    })
}

fn slots(home: &Path) -> impl Iterator<Item = PathBuf> {
    // All have names of one length, so that a file which names one can be made to name another.
    (1..=SLOTS).map(|number| home.join(format!("{number:02}")))
}

fn first_free(home: &Path) -> Result<Option<(PathBuf, File)>> {
    slots(home)
        .find_map(|dir| {
            try_lock(&dir)
                .map(|lock| lock.filter(|_| !is_reserved(&dir)).map(|lock| (dir, lock)))
                .transpose()
        })
        .transpose()
}

fn try_lock(dir: &Path) -> Result<Option<File>> {
    let path = dir.with_extension("lock");
    let file = File::options().append(true).create(true).open(&path);
    let file = file.with_context(|| format!("cannot open {}", path.display()))?;
    Ok(file.try_lock().is_ok().then_some(file))
}

fn is_held(dir: &Path) -> bool {
    File::open(dir.with_extension("lock")).is_ok_and(|lock| lock.try_lock().is_err())
}

fn remove(dir: &Path) -> Result<bool> {
    let Some(_lock) = try_lock(dir)?.filter(|_| !is_reserved(dir)) else {
        return Ok(false);
    };
    files::remove(dir).map(|()| true)
}

/// The labs of any repository that is gone, and those that nobody has used for long.
fn remove_abandoned(own_home: &Path) {
    for home in own_home
        .parent()
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .map(|entry| entry.path())
    {
        let is_orphan = home.join(OWNER).is_symlink() && !home.join(OWNER).exists();
        let is_unused = |dir: &PathBuf| {
            let used = fs::metadata(dir.with_extension("lock")).and_then(|lock| lock.modified());
            is_orphan || used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > LONGEST_UNUSED))
        };
        // What cannot be removed now is in nobody's way.
        slots(&home)
            .filter(|dir| dir.exists())
            .filter(is_unused)
            .for_each(|dir| _ = remove(&dir));
        let _ = remove_unused_store(&home);
        if is_orphan && slots(&home).all(|dir| !dir.exists() && !is_held(&dir)) {
            let _ = files::remove(&home);
        }
    }
}
