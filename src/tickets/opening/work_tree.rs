//! Taking a ticket to a work tree of its own, and finding a ticket that is checked out elsewhere.

use std::path::Path;

use anyhow::Result;

use super::base::{base_branch, base_of_own_work};
use super::lookup::{find_ticket, has_no_pipeline};
use super::rules::current_settings;
use super::start::{ADOPTED_FILES, Request, requested_key, unspent_key};
use super::sync::{Fetch, fetch};
use crate::sys::ci::CiRun;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::tickets::pipeline::Key;
use crate::tickets::store::{
    Lock, add_work_tree, clear_unfinished_work_tree, remove_work_tree, work_tree_place,
};
use crate::tickets::summary::Reply;

/// Whether `worktree: true` holds for this command. A person who is on the ticket's branch works on it there.
pub fn wants_work_tree(context: &Context, request: &Request, is_validate: bool) -> Result<bool> {
    if CiRun::is_under_way() || context.bundle.is_some() {
        return Ok(false);
    }
    // The command itself says what is wrong with either.
    let Some(settings) = current_settings(context)
        .ok()
        .filter(|settings| settings.config.worktree)
    else {
        return Ok(false);
    };
    let Ok(key) = requested_key(context, &settings, request) else {
        return Ok(false);
    };
    let is_checked_out = context
        .repo
        .other_checkouts()
        .iter()
        .chain([&context.repo])
        .any(|tree| tree.branches.is_on(&key.branch()));
    Ok(!(is_checked_out && request.source.is_none()
        || context.repo.branches.is_on(&key.branch())
        || is_validate && has_no_pipeline(context, &key)))
}

/// Calls `run` in the ticket's own work tree, which is made if there is none.
pub fn in_work_tree(
    context: &Context,
    request: &Request,
    run: impl FnOnce(&Context, &Request) -> Result<Reply>,
) -> Result<Reply> {
    let settings = current_settings(context)?;
    let first = requested_key(context, &settings, request)?;
    let lock = Lock::ticket(&context.repo, &first)?;
    clear_unfinished_work_tree(&context.repo, &first)?;
    fetch(context, &settings, &first, Fetch::Always);
    let key = if request.source.is_some() {
        unspent_key(context, &settings, &first)?.0
    } else {
        first.clone()
    };
    let request = Request {
        key: Some(key.to_string()),
        ..request.clone()
    };

    let (repo, others) = (&context.repo, context.repo.other_checkouts());
    if let Some(home) = others
        .iter()
        .chain([repo])
        .find(|tree| tree.branches.is_on(&key.branch()))
    {
        if !home.is_linked() {
            let message = format!(
                "{} is checked out in {}",
                key.branch(),
                home.root().display()
            );
            return Err(hinted(
                message,
                "`git switch` to another branch there, or leave `--worktree` out",
            ));
        }
        drop(lock);
        return run(&moved_to(context, home.root())?, &request);
    }

    let is_hand_written = has_no_pipeline(context, &key) && find_ticket(context, &key)?.is_none();
    let base = if is_hand_written {
        base_of_own_work(context, &settings)
    } else {
        base_branch(context, &settings)
    }?;
    let place = work_tree_place(repo, &key);
    let is_new = !others.iter().any(|tree| tree.root() == place);
    if is_new {
        let start = repo
            .branches
            .own_tip(&key.branch())
            .or(repo.branches.newest_tip(&base).filter(|_| !is_hand_written));
        add_work_tree(repo, &first, &place, start.map_or_else(|| repo.head(), Ok)?)?;
    }
    drop(lock);
    let mut there = moved_to(context, &place)?;
    there.default_base = Some(base);
    if is_hand_written {
        copy_spec(repo, &place, &key)?;
    }
    let reply = run(&there, &request);
    if is_new && there.repo.branches.current().is_none() {
        remove_work_tree(repo, &place)?;
    }
    reply
}

fn copy_spec(from: &Repo, to: &Path, key: &Key) -> Result<()> {
    for path in ADOPTED_FILES.map(|name| key.file(name)) {
        if let Some(text) = files::read_regular(from.root(), &path)? {
            files::write_regular(to, &path, &text)?;
        }
    }
    Ok(())
}

/// The context of the work tree that has the ticket's branch checked out, if that is another one.
pub fn elsewhere(context: &Context, request: &Request) -> Result<Option<Context>> {
    let others = context.repo.other_checkouts();
    if others.is_empty() || (request.key.is_none() && request.source.is_none()) {
        return Ok(None);
    }
    let settings = current_settings(context)?;
    let mut key = requested_key(context, &settings, request)?;
    if request.source.is_some() {
        key = unspent_key(context, &settings, &key)?.0;
    }
    others
        .iter()
        .find(|tree| tree.branches.is_on(&key.branch()))
        .map(|tree| moved_to(context, tree.root()))
        .transpose()
}

fn moved_to(context: &Context, root: &Path) -> Result<Context> {
    context
        .progress
        .note(&format!("Working in {}", root.display()));
    context.reopened(root)
}
