//! Moving a checked-out branch and its files to a new commit, so that a kill at any moment is made good later.
//!
//! caf builds its commits in the object store, notes the move in a journal, and only then touches the branch and the
//! work tree. Whoever finds the journal finishes the move.

use std::path::PathBuf;

use anyhow::{Context, Result};
use git2::Oid;
use serde::{Deserialize, Serialize};

use super::lock::require_no_commit_under_way;
use crate::sys::error::hinted;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::lab::AgentNote;
use crate::sys::process::refuse_after_machine_fault;

#[derive(Serialize, Deserialize)]
struct Landing {
    branch: String,
    from: String,
    to: String,
    /// Where the index or the work tree does not yet match `to`.
    paths: Vec<String>,
    /// Those of them that a person has edited, and that change only in the index.
    #[serde(default)]
    spared: Vec<String>,
}

fn landing_file(repo: &Repo) -> PathBuf {
    repo.store.local_dir().join("landing.json")
}

/// Checks `branch` out, and moves it. An agent's work is in it by then, so its lab is free again.
pub fn land(
    repo: &Repo,
    branch: &str,
    from: Oid,
    to: Oid,
    paths: Vec<String>,
    spared: Vec<String>,
) -> Result<()> {
    let landing = Landing {
        branch: branch.to_owned(),
        from: from.to_string(),
        to: to.to_string(),
        paths,
        spared,
    };
    refuse_after_machine_fault()?;
    require_unmoved(repo, branch, from)?;
    require_no_commit_under_way(repo)?;
    if repo.branches.is_on(branch) {
        repo.checkout
            .require_no_ignored_in_the_way(to, &landing.paths)?;
    }
    files::write_atomically(&landing_file(repo), &serde_json::to_vec(&landing)?)?;
    // After the journal, or a kill could leave a new branch checked out with no ticket on it.
    if let Err(error) = repo.checkout.switch(branch, from) {
        if !repo.branches.is_on(branch) {
            files::remove(&landing_file(repo))?;
        }
        return Err(error);
    }
    repo.checkout
        .paths_sparing(move_branch(repo, &landing)?, &landing.paths, &|path| {
            landing.spared.iter().any(|other| other == path)
        })?;
    files::remove(&landing_file(repo))
}

/// Moves a branch that is not checked out here.
pub fn land_elsewhere(repo: &Repo, branch: &str, from: Oid, to: Oid) -> Result<()> {
    refuse_after_machine_fault()?;
    require_unmoved(repo, branch, from)?;
    repo.checkout.fast_forward(branch, to)?;
    AgentNote::remove(repo)
}

pub fn require_unmoved(repo: &Repo, branch: &str, from: Oid) -> Result<()> {
    if repo
        .branches
        .local_tip(branch)
        .is_none_or(|tip| tip == from)
    {
        return Ok(());
    }
    Err(hinted(
        format!(
            "{branch} was moved while caf worked on it, so caf has stopped, and left every commit and file as it is"
        ),
        "repeat the command: it goes on from there, with whatever an agent has written",
    ))
}

/// Finishes the move that a killed caf began, unless someone has gone on from there.
pub fn finish_interrupted(repo: &Repo) -> Result<()> {
    let Some(journal) = files::absent_as_none(std::fs::read(landing_file(repo)))? else {
        return Ok(());
    };
    let current = |landing: &Landing| {
        let head = repo.head().map(|head| head.to_string());
        repo.branches.is_on(&landing.branch)
            && head.is_ok_and(|head| head == landing.from || head == landing.to)
    };
    if let Some(landing) = serde_json::from_slice(&journal).ok().filter(current) {
        repo.checkout.remove_git_locks(&landing.branch)?;
        let (from, to) = (
            repo.commits.find(&landing.from)?,
            move_branch(repo, &landing)?,
        );
        repo.checkout.finish_paths(
            [from, to],
            &landing.paths,
            &landing.spared,
            &landing_file(repo),
        )?;
    }
    files::remove(&landing_file(repo))
}

/// Returns the new tip.
fn move_branch(repo: &Repo, landing: &Landing) -> Result<Oid> {
    let (from, to) = (
        repo.commits.find(&landing.from)?,
        repo.commits.find(&landing.to)?,
    );
    if repo.branches.local_tip(&landing.branch) != Some(to) {
        let name = format!("refs/heads/{}", landing.branch);
        let moved = repo
            .store
            .git
            .reference_matching(&name, to, true, from, "caf");
        moved.with_context(|| format!("cannot move {}", landing.branch))?;
    }
    AgentNote::remove(repo).map(|()| to)
}
