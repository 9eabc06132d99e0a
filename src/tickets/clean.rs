//! `clean`: removes what caf keeps on disk for a repository, but nothing that could be a person's.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::opening::lookup::{find_ticket, is_history};
use crate::sys::context::Context;
use crate::sys::git::Repo;
use crate::sys::lab::remove_labs;
use crate::sys::text::list;
use crate::tickets::pipeline::{Key, Status};
use crate::tickets::store::{Lock, remove_work_tree, work_tree_place};

/// The object of `clean --json`.
#[derive(Default, Serialize)]
pub struct Cleaned {
    pub removed: Vec<PathBuf>,
    pub kept: Vec<Kept>,
}

#[derive(Serialize)]
pub struct Kept {
    pub path: PathBuf,
    pub reason: String,
}

const IN_USE: &str = "another caf is using it";

pub fn clean(context: &Context) -> Result<Cleaned> {
    let (repo, mut cleaned) = (&context.repo, Cleaned::default());
    let mut note = |path, reason: Option<String>| match reason {
        None => cleaned.removed.push(path),
        Some(reason) => cleaned.kept.push(Kept { path, reason }),
    };
    remove_labs(repo)?
        .into_iter()
        .for_each(|(path, is_gone)| note(path, (!is_gone).then(|| IN_USE.to_owned())));
    for tree in repo.other_checkouts() {
        let key = tree
            .branches
            .current()
            .and_then(|branch| Key::of_branch(&branch));
        let Some(key) = key.filter(|key| tree.root() == work_tree_place(repo, key)) else {
            continue;
        };
        let lock = Lock::work_tree(&tree);
        let reason = if lock.is_ok() {
            reason_to_keep(context, &tree, &key)?
        } else {
            Some(IN_USE.to_owned())
        };
        if reason.is_none() {
            remove_work_tree(repo, tree.root())?;
        }
        note(tree.root().to_owned(), reason);
    }
    Ok(cleaned)
}

fn reason_to_keep(context: &Context, tree: &Repo, key: &Key) -> Result<Option<String>> {
    let is_finished = find_ticket(context, key)?.is_some_and(|(tip, state)| {
        state.status() == Status::Done || is_history(context, key, &state.base.branch, Some(tip))
    });
    if !is_finished {
        return Ok(Some(format!("{key} is not finished")));
    }
    let scan = tree.work_tree.scan(false)?;
    // Nothing is installed or built there by caf, so even what git ignores is a person's.
    let own = [
        scan.changed,
        scan.untracked,
        scan.ignored,
        tree.work_tree.unwatched()?,
    ]
    .concat();
    let anyway = "`git worktree remove --force` removes it all the same";
    Ok((!own.is_empty()).then(|| {
        format!(
            "it has files that no commit holds: {}; {anyway}",
            list(&own)
        )
    }))
}
