//! Bringing the remote's work on a ticket into this clone.

use anyhow::Result;

use super::base::base_branch;
use super::lookup::find_ticket;
use super::rewritten::{follow_remote, require_no_rewrite};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::Oid;
use crate::sys::text::list;
use crate::tickets::pipeline::{Base, Key, State};
use crate::tickets::remote::settings::Settings;

#[derive(Clone, Copy, PartialEq)]
pub enum Fetch {
    Always,
    /// Only for a branch that this clone does not know.
    IfUnknown,
}

/// An unreachable remote is noted, and the work goes on: only publishing needs it.
pub fn fetch(context: &Context, settings: &Settings, key: &Key, when: Fetch) {
    let branch = key.branch();
    let is_wanted = when == Fetch::Always || context.repo.branches.own_tip(&branch).is_none();
    let Some(remote) = is_wanted.then(|| settings.remote(&context.repo)).flatten() else {
        return;
    };
    let recorded = find_ticket(context, key)
        .ok()
        .flatten()
        .map(|(_, state)| state.base.branch.clone());
    let base = recorded.or_else(|| base_branch(context, settings).ok());
    let prefixes: Vec<_> = [Some(branch.as_str()), base.as_deref()]
        .into_iter()
        .flatten()
        .collect();
    if let Err(error) = remote.fetch(&prefixes) {
        context
            .progress
            .note(&format!("Going on without the remote: {error}"));
    }
}

pub fn fetch_large_files(context: &Context, settings: &Settings, tip: Oid, base: &Base) {
    let fork = context
        .repo
        .branches
        .merge_base(tip, &base.branch, &base.commit)
        .unwrap_or(tip);
    if let Some(Err(error)) = settings
        .remote(&context.repo)
        .map(|remote| remote.fetch_large_files(tip, fork))
    {
        context
            .progress
            .note(&format!("Going on without some large files: {error}"));
    }
}

/// Brings what was fetched into the local branch. A branch that diverged is merged, unless it was rewritten.
pub fn bring_up_to_date(context: &Context, key: &Key) -> Result<Option<(Oid, State)>> {
    let (repo, branch) = (&context.repo, key.branch());
    if let (Some(local), Some(remote)) = (
        repo.branches.local_tip(&branch),
        repo.branches.remote_tip(&branch),
    ) && !follow_remote(context, key, local, remote)?
    {
        require_no_rewrite(context, key, local)?;
        if !repo.commits.contains(local, remote) {
            let joined = if repo.commits.contains(remote, local) {
                remote
            } else {
                join_remote(context, key, local, remote)?
            };
            repo.checkout.fast_forward(&branch, joined)?;
        }
    }
    find_ticket(context, key)
}

/// A commit that merges the remote's work into ours.
pub fn join_remote(context: &Context, key: &Key, ours: Oid, remote: Oid) -> Result<Oid> {
    let branch = key.branch();
    context
        .repo
        .commits
        .merge(ours, remote, &format!("{key}: merge the remote's work\n"))?
        .map_err(|paths| {
            hinted(
                format!(
                    "{branch} has moved on the remote, and conflicts with caf's work in {}",
                    list(&paths)
                ),
                format!(
                    "`git switch {branch} && git merge {remote}`, resolve, then repeat the command"
                ),
            )
        })
}
