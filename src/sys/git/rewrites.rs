//! Commits that were taken off a branch, as its reflog tells, and commits that a rebase has copied.

use std::collections::BTreeSet;

use anyhow::Result;
use git2::Oid;

use super::Repo;

/// Commits that one side of a branch has given up, and the other side still holds.
pub struct Dropped {
    /// The latest of them.
    pub last: Oid,
    /// Whether the side that holds them has also gained commits that the other never had.
    pub built_on: bool,
}

/// What `reference` once held and no longer does, but `holder` does. The commits of `base` do not count.
pub fn dropped(repo: &Repo, reference: &str, holder: Oid, base: Option<Oid>) -> Option<Dropped> {
    let (tip, log) = (
        repo.store.git.refname_to_id(reference).ok()?,
        repo.store.git.reflog(reference).ok()?,
    );
    let is_kept = |commit| {
        [Some(tip), base]
            .into_iter()
            .flatten()
            .any(|tip| repo.commits.contains(tip, commit))
    };
    let earlier: BTreeSet<_> = log
        .iter()
        .flat_map(|entry| [entry.id_old(), entry.id_new()])
        .collect();
    let given_up = earlier
        .into_iter()
        .filter(|commit| !commit.is_zero() && !is_kept(*commit));
    let held = given_up.filter_map(|commit| repo.store.history().merge_base(commit, holder).ok());
    let later = |one, other| {
        if repo.commits.contains(one, other) {
            one
        } else {
            other
        }
    };
    let last = held.filter(|commit| !is_kept(*commit)).reduce(later)?;
    Some(Dropped {
        last,
        built_on: last != holder,
    })
}

/// Whether each side has its own copy of one commit, so that a merge would hold it twice.
pub fn have_copies(repo: &Repo, ours: Oid, theirs: Oid) -> Result<bool> {
    let git = repo.store.history();
    let only_in = |tip, other| -> Result<Vec<_>> {
        let mut walk = git.revwalk()?;
        walk.push(tip)?;
        walk.hide(other)?;
        let described = |id| -> Result<_> {
            let commit = git.find_commit(id)?;
            let (written, email) = (
                commit.author().when().seconds(),
                commit.author().email_bytes().to_vec(),
            );
            Ok((
                (written, email, commit.message_bytes().to_vec()),
                commit.time().seconds() != written,
            ))
        };
        walk.map(|id| described(id?)).collect()
    };
    let (ours, theirs) = (only_in(ours, theirs)?, only_in(theirs, ours)?);
    // Two runs of caf can make like commits in the same second, but neither is then dated later than it was written.
    Ok(ours.iter().any(|(one, redone)| {
        theirs
            .iter()
            .any(|(other, also)| one == other && (*redone || *also))
    }))
}
