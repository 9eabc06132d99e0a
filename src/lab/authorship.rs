//! Whether a change is provably a child's. caf undoes no other.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::git::{Oid, Repo};

/// What an agent's git signs its moves with, in the reflog.
pub fn agent_address(owner: &str) -> String {
    format!("{owner}@caf.invalid")
}

/// Whether the agent made every move of `reference` since it was at `start`, or since it did not exist.
pub fn agent_moved(repo: &Repo, owner: &str, reference: &str, start: Option<Oid>) -> bool {
    let is_first = |entry: &git2::ReflogEntry| start.map_or(entry.id_old().is_zero(), |start| entry.id_old() == start);
    let target = repo.store.git.refname_to_id(reference).ok();
    let Ok(log) = repo.store.git.reflog(reference) else { return false };
    log.get(0).map(|newest| newest.id_new()) == target
        && log.iter().take_while(|entry| is_agents(entry, owner)).any(|entry| is_first(&entry))
}

/// Whether it was the agent that left `branch`, and that has moved HEAD since.
pub fn agent_left(repo: &Repo, owner: &str, branch: &str) -> bool {
    let (Ok(log), leaving) = (repo.store.git.reflog("HEAD"), format!("checkout: moving from {branch} to ")) else {
        return false;
    };
    // A rebase says only what it checks out.
    let leaves = |message: &[u8]| message.starts_with(leaving.as_bytes()) || message.starts_with(b"rebase (start)");
    log.iter().take_while(|entry| is_agents(entry, owner)).any(|entry| entry.message_bytes().is_some_and(leaves))
}

fn is_agents(entry: &git2::ReflogEntry, owner: &str) -> bool {
    entry.committer().email_bytes() == agent_address(owner).as_bytes()
}

/// For a file that is gone, its nearest folder tells. No program can set this time.
pub fn changed_after(path: &Path, time: SystemTime) -> bool {
    path.ancestors().find_map(|path| path.symlink_metadata().ok()).is_some_and(|found| {
        SystemTime::UNIX_EPOCH + Duration::new(found.ctime().unsigned_abs(), found.ctime_nsec() as u32) > time
    })
}
