//! Opening a ticket that exists, with its branch ready for a step.

use anyhow::Result;

use super::lookup::{already_merged, is_history, unknown_ticket};
use super::open_ticket::OpenTicket;
use super::rules::{current_settings, settings_at};
use super::sync::{Fetch, bring_up_to_date, fetch, fetch_large_files};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::files;
use crate::sys::git::Oid;
use crate::sys::text::list;
use crate::tickets::pipeline::{Key, State};
use crate::tickets::remote::settings::Settings;
use crate::tickets::store::SPEC_FILES;

/// Opens a ticket that must exist.
pub fn existing<'a>(
    context: &'a Context,
    key: &Key,
    when: Fetch,
) -> Result<(OpenTicket<'a>, Settings)> {
    let settings = current_settings(context)?;
    let edited = require_clean(context, key)?;
    fetch(context, &settings, key, when);
    match bring_up_to_date(context, key)? {
        Some((tip, state)) => resume_session(context, settings, tip, state, &edited),
        None => Err(unknown_ticket(context, key)),
    }
}

/// Refuses uncommitted changes, but for those to the ticket's spec, whose names it returns.
pub fn require_clean(context: &Context, key: &Key) -> Result<Vec<&'static str>> {
    context.repo.work_tree.require_no_operation()?;
    let mut changed = context.repo.work_tree.scan(true)?.changed;
    let (root, head) = (context.repo.root(), context.repo.head()?);
    let is_new = |path: &str| {
        context.repo.trees.id_at(head, path).is_none() && root.join(path).symlink_metadata().is_ok()
    };
    let edited = SPEC_FILES
        .into_iter()
        .filter(|name| changed.contains(&key.file(name)) || is_new(&key.file(name)));
    let edited: Vec<_> = edited.collect();
    changed.retain(|path| !edited.iter().any(|name| *path == key.file(name)));
    if changed.is_empty() {
        return Ok(edited);
    }
    let submodule = changed
        .iter()
        .find(|path| root.join(path).join(".git").exists());
    let also = submodule
        .map(|path| format!(", also inside the submodule {path}"))
        .unwrap_or_default();
    let hint = if context.repo.is_linked() {
        format!(
            "commit them or `git stash` them in {}{also}, then repeat the command",
            root.display()
        )
    } else {
        format!(
            "commit them or `git stash` them{also}, then repeat the command; or `caf run --worktree` leaves them alone"
        )
    };
    Err(hinted(
        format!("the work tree has uncommitted changes: {}", list(&changed)),
        hint,
    ))
}

/// `edited` are the spec files with a person's uncommitted changes.
pub fn resume_session<'a>(
    context: &'a Context,
    settings: Settings,
    tip: Oid,
    state: State,
    edited: &[&str],
) -> Result<(OpenTicket<'a>, Settings)> {
    let key = state.ticket.key.clone();
    if !context.repo.branches.knows_fork(tip, &state.base.branch)
        && let Some(Err(error)) = settings
            .remote(&context.repo)
            .map(|remote| remote.deepen(&[&key.branch(), &state.base.branch]))
    {
        context.progress.note(&format!(
            "Going on without the history of {}: {error}",
            state.base.branch
        ));
    }
    if is_history(context, &key, &state.base.branch, Some(tip)) {
        return Err(already_merged(&key));
    }
    context.repo.commits.require_signer(tip)?;
    fetch_large_files(context, &settings, tip, &state.base);
    let (mut ticket, settings) = OpenTicket::at(
        context,
        settings_at(context, tip, &state.base, settings)?,
        tip,
        state,
    )?;
    if context.repo.branches.is_on(&key.branch()) && !edited.is_empty() {
        for name in edited {
            ticket.folder.write(
                name,
                files::read_regular(context.repo.root(), &key.file(name))?,
            );
        }
        ticket.folder.commit("keep a person's edit to the spec")?;
    }
    Ok((ticket, settings))
}
