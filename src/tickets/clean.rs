//! `clean`: removes what caf keeps on disk for a repository, but nothing that could be a person's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::opening::base::base_and_tip;
use super::opening::lookup::{find_ticket, is_history};
use crate::sys::config::TASKS_DIR;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::lab::remove_labs;
use crate::sys::text::list;
use crate::tickets::pipeline::{Key, Status};
use crate::tickets::remote::settings::Settings;
use crate::tickets::store::{Lock, remove_work_tree, state_file, work_tree_place};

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

/// `clean --tasks`: removes the folders of merged tickets from the work tree, for the person to commit.
pub fn clean_tasks(context: &Context) -> Result<Cleaned> {
    let repo = &context.repo;
    if let Some(key) = repo
        .branches
        .current()
        .and_then(|branch| Key::of_branch(&branch))
    {
        return Err(hinted(
            format!("this is the branch of {key}"),
            "switch to the base, or to a branch of your own",
        ));
    }
    let _lock = Lock::work_tree(repo)?;
    let (_, base) = base_and_tip(context, &Settings::of_work_tree(context)?)?;
    let scan = repo.work_tree.scan(false)?;
    let own = [
        scan.changed,
        scan.untracked,
        scan.ignored,
        repo.work_tree.unwatched()?,
    ]
    .concat();
    let folders = repo
        .root()
        .join(TASKS_DIR)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let keys = BTreeSet::from_iter(
        folders.filter_map(|folder| Key::parse(folder.file_name().to_str()?).ok()),
    );
    let mut cleaned = Cleaned::default();
    for key in keys
        .iter()
        .filter(|key| state_file::exists(repo, base, key))
    {
        let path = repo.root().join(key.dir());
        let is_as_merged = repo.trees.id_at(repo.head()?, &key.dir())
            == repo.trees.id_at(base, &key.dir())
            && !own.iter().any(|file| file.starts_with(&key.file("")));
        if is_as_merged && !files::is_behind_link(repo.root(), &key.dir()) {
            files::remove(&path)?;
            cleaned.removed.push(path);
        } else {
            cleaned.kept.push(Kept {
                path,
                reason: "it has changed since it was merged".into(),
            });
        }
    }
    if !cleaned.removed.is_empty() {
        context
            .progress
            .note("Commit the removal. The folders stay in git's history.");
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
