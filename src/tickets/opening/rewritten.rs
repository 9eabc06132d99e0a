//! History that a person rewrote, here or on the remote. caf neither brings it back nor forces a push.

use anyhow::Result;

use super::lookup::find_ticket;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::Oid;
use crate::sys::git::rewrites::{Dropped, dropped, have_copies};
use crate::tickets::pipeline::Key;

/// The commits of `ours` that a force-push took off the remote's branch.
pub fn dropped_by_remote(context: &Context, key: &Key, ours: Oid) -> Option<Dropped> {
    context
        .repo
        .branches
        .remote_tip(&key.branch())
        .filter(|remote| *remote != ours)?;
    let reference = format!("refs/remotes/{}/{}", remote_name(context), key.branch());
    dropped(&context.repo, &reference, ours, base_tip(context, key))
}

/// Moves the local branch to the remote's rewritten one, if it has no work of its own. Returns whether it did.
pub fn follow_remote(context: &Context, key: &Key, local: Oid, remote: Oid) -> Result<bool> {
    if dropped_by_remote(context, key, local).is_none_or(|dropped| dropped.built_on) {
        return Ok(false);
    }
    let (branch, kept) = (key.branch(), format!("refs/caf/replaced/{key}/{local}"));
    context
        .repo
        .store
        .git
        .reference(&kept, local, true, "caf: keep what the remote replaced")?;
    context.repo.checkout.replace(&branch, remote)?;
    context.progress.note(&format!(
        "{branch} was rewritten on the remote, and caf follows it. The old commits are kept as {kept}."
    ));
    Ok(true)
}

/// Refuses if joining `ours` with the remote's branch, or pushing it, would bring back what a person took away.
pub fn require_no_rewrite(context: &Context, key: &Key, ours: Oid) -> Result<()> {
    let (repo, branch, name) = (&context.repo, key.branch(), remote_name(context));
    let Some(remote) = repo.branches.remote_tip(&branch) else {
        return Ok(());
    };
    if let Some(Dropped { last, .. }) = dropped_by_remote(context, key, ours) {
        return Err(hinted(
            format!(
                "{branch} was rewritten on the remote, and the work here builds on commits that were removed"
            ),
            format!(
                "`git rebase --onto {name}/{branch} {last} {branch}` moves that work over; then repeat the command"
            ),
        ));
    }
    if repo.commits.contains(ours, remote) {
        return Ok(());
    }
    let force = format!("`git push --force-with-lease {name} {branch}`");
    if let Some(Dropped { last, built_on }) = dropped(
        repo,
        &format!("refs/heads/{branch}"),
        remote,
        base_tip(context, key),
    ) {
        let first = if built_on {
            format!("`git cherry-pick {last}..{remote}` for the remote's new commits, and ")
        } else {
            String::new()
        };
        return Err(hinted(
            format!(
                "{branch} was rewritten here, the remote still has the old commits, and caf never forces a push"
            ),
            format!(
                "on {branch}, {first}{force}; or `git merge {remote}` to have them back. Then repeat the command"
            ),
        ));
    }
    if have_copies(repo, ours, remote)? {
        return Err(hinted(
            format!(
                "{branch} was rewritten, so that here and on the remote it has copies of the same commits"
            ),
            format!(
                "`git rebase {name}/{branch} {branch}` goes on from the remote's, or {force} replaces them; then repeat the command"
            ),
        ));
    }
    Ok(())
}

fn remote_name(context: &Context) -> String {
    context.repo.store.remote_name().unwrap_or_default()
}

fn base_tip(context: &Context, key: &Key) -> Option<Oid> {
    context
        .repo
        .branches
        .remote_tip(&find_ticket(context, key).ok()??.1.base.branch)
}
