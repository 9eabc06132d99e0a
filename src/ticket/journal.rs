//! Moving a checked-out branch and its files to a new commit, so that a kill at any moment is made good later.
//!
//! caf builds its commits in the object store, notes the move in a journal, and only then touches the branch and the
//! work tree. Whoever finds the journal finishes the move.

use std::path::PathBuf;

use anyhow::{Context, Result};
use git2::Oid;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::git::Repo;
use crate::lab::end_watch;
use crate::process::refuse_after_machine_fault;

#[derive(Serialize, Deserialize)]
struct Landing {
    branch: String,
    from: String,
    to: String,
    /// Where the index or the work tree does not yet match `to`.
    paths: Vec<String>,
}

fn landing_file(repo: &Repo) -> PathBuf {
    repo.store.local_dir().join("landing.json")
}

/// Checks `branch` out, moves it, and ends any watch: what it saw has been dealt with.
pub fn land(repo: &Repo, branch: &str, from: Oid, to: Oid, paths: Vec<String>) -> Result<()> {
    let landing = Landing { branch: branch.to_owned(), from: from.to_string(), to: to.to_string(), paths };
    refuse_after_machine_fault()?;
    files::write_atomically(&landing_file(repo), &serde_json::to_vec(&landing)?)?;
    // After the journal, or a kill could leave a new branch checked out with no ticket on it.
    if let Err(error) = repo.checkout.switch(branch, from) {
        if !repo.branches.is_on(branch) {
            files::remove(&landing_file(repo))?;
        }
        return Err(error);
    }
    repo.checkout.paths(move_branch(repo, &landing)?, &landing.paths)?;
    files::remove(&landing_file(repo))
}

/// Finishes the move that a killed caf began, unless someone has gone on from there.
pub fn finish_interrupted(repo: &Repo) -> Result<()> {
    let Some(journal) = files::absent_as_none(std::fs::read(landing_file(repo)))? else { return Ok(()) };
    let current = |landing: &Landing| {
        let head = repo.head().map(|head| head.to_string());
        repo.branches.is_on(&landing.branch) && head.is_ok_and(|head| head == landing.from || head == landing.to)
    };
    if let Some(landing) = serde_json::from_slice(&journal).ok().filter(current) {
        repo.checkout.remove_git_locks(&landing.branch)?;
        let (from, to) = (repo.commits.find(&landing.from)?, move_branch(repo, &landing)?);
        repo.checkout.finish_paths(from, to, &landing.paths, &landing_file(repo))?;
    }
    files::remove(&landing_file(repo))
}

/// Returns the new tip.
fn move_branch(repo: &Repo, landing: &Landing) -> Result<Oid> {
    let (from, to) = (repo.commits.find(&landing.from)?, repo.commits.find(&landing.to)?);
    if repo.branches.local_tip(&landing.branch) != Some(to) {
        let name = format!("refs/heads/{}", landing.branch);
        let moved = repo.store.git.reference_matching(&name, to, true, from, "caf");
        moved.with_context(|| format!("cannot move {}", landing.branch))?;
    }
    end_watch(repo).map(|()| to)
}
