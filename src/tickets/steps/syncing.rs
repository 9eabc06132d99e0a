//! Merging the base into a ticket's branch. Nothing is rebased, and no push is forced.

use anyhow::Result;

use super::calling::write_limit::is_guarded;
use crate::judge::warning::WarningKind;
use crate::sys::config::ForgeKind;
use crate::sys::error::hinted;
use crate::sys::git::Oid;
use crate::sys::git::merge::Merged;
use crate::sys::text::list;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::rules::current_settings;
use crate::tickets::opening::sync::{Fetch, fetch, fetch_large_files};
use crate::tickets::pipeline::{Cause, Gate, Outcome, Step, Verdict};
use crate::tickets::remote::settings::Settings;

/// The base's tip, unless the branch holds it.
fn news_of_base(ticket: &OpenTicket) -> Option<Oid> {
    ticket
        .base_tip()
        .filter(|base| !ticket.repo.commits.contains(ticket.folder.head, *base))
}

/// The files in which a merge of the base would conflict, as far as this clone can tell.
pub fn conflicts_with_base(ticket: &OpenTicket) -> Vec<String> {
    let is_open =
        |base: &Oid| !crate::tickets::store::state_file::exists(ticket.repo, *base, &ticket.key);
    let base = news_of_base(ticket).filter(is_open);
    base.and_then(|base| ticket.repo.commits.conflicts(ticket.folder.head, base).ok())
        .unwrap_or_default()
}

/// For `caf sync` and `/caf-sync`. Returns whether there was anything to merge. The caller saves.
pub fn merge_base_in(ticket: &mut OpenTicket, settings: &Settings, by: &str) -> Result<bool> {
    let (key, name) = (ticket.key.clone(), ticket.state.base.branch.clone());
    let Some(base) = news_of_base(ticket) else {
        return Ok(false);
    };
    if let Some(Verdict { reason, .. }) = unresolved_conflict(ticket)? {
        return Err(hinted(
            format!("an earlier merge is not finished. {reason}"),
            "resolve those conflicts first",
        ));
    }
    ticket.merge_base(settings)?;
    ticket.commit("note a person's change")?;
    let Merged {
        tree,
        conflicts,
        mut unmarked,
    } = ticket.repo.commits.merge_trees(ticket.folder.head, base)?;
    unmarked.extend(
        conflicts
            .iter()
            .filter(|path| is_guarded(ticket.context, settings, path))
            .cloned(),
    );
    let (before, stamp) = (ticket.folder.observe()?, ticket.stamp(by));
    let Some(tree) = tree.filter(|_| unmarked.is_empty()) else {
        let reason = format!(
            "{name} conflicts in {}, which no agent can resolve, so nothing is merged",
            list(&unmarked)
        );
        if ticket.state.pass(Gate::Spec, &before.revision).is_none() {
            return Err(hinted(
                reason,
                format!("merge {name} into {} yourself", key.branch()),
            ));
        }
        ticket.state.judge_final(
            Step::Validate,
            Verdict::new(Outcome::Escalate, reason).because(Cause::Conflict),
            stamp,
        );
        return ticket.commit("stop at a conflict").map(|()| true);
    };
    let what = if conflicts.is_empty() {
        "merge the base"
    } else {
        "merge the base, with conflict markers"
    };
    ticket.folder.merge(base, tree);
    ticket.state.sync(
        base.to_string(),
        [&before, &ticket.folder.observe()?],
        conflicts,
        stamp,
    );
    ticket.commit(what).map(|()| true)
}

/// A ticket with no code yet starts from the base as it is now.
pub fn start_from_latest_base(ticket: &mut OpenTicket, settings: &mut Settings) -> Result<()> {
    let Ok(fork) = ticket.merge_base(settings) else {
        return Ok(());
    };
    if ticket.state.work.calls.unverified || !ticket.code_is_the_bases(settings)? {
        return Ok(());
    }
    fetch(ticket.context, settings, &ticket.key, Fetch::Always);
    let Some(base) = news_of_base(ticket).filter(|base| ticket.repo.commits.contains(*base, fork))
    else {
        return Ok(());
    };
    ticket.save_findings()?;
    let Merged {
        tree, conflicts, ..
    } = ticket.repo.commits.merge_trees(ticket.folder.head, base)?;
    let (Some(tree), true) = (tree, conflicts.is_empty()) else {
        return Ok(());
    };
    let (draft, stamp) = (ticket.draft(), ticket.stamp("caf"));
    ticket.folder.merge(base, tree);
    let now = ticket.folder.observe()?;
    // The base may hold a hand-written spec, and an edit to it is for the spec gate to read.
    if now.revision.spec != ticket.state.seen.revision.spec {
        ticket.restore(draft);
        return Ok(());
    }
    ticket.state.start_from(base.to_string(), now, stamp);
    ticket.commit("merge the base")?;
    ticket.note(&ticket.state.reason);
    land_merge(ticket, settings)
}

/// GitHub takes a new branch from a workflow's token only if it has the workflows that the base has now.
pub fn follow_workflows_of_base(ticket: &mut OpenTicket, settings: &mut Settings) -> Result<()> {
    let (repo, branch) = (ticket.repo, ticket.key.branch());
    let is_github = settings
        .host
        .inspect()
        .is_some_and(|forge| forge.kind() == ForgeKind::Github);
    if !is_github || ticket.context.bundle.is_none() || repo.branches.remote_tip(&branch).is_some()
    {
        return Ok(());
    }
    fetch(ticket.context, settings, &ticket.key, Fetch::Always);
    let workflows = |commit| repo.trees.id_at(commit, ".github/workflows");
    let is_behind =
        news_of_base(ticket).is_some_and(|base| workflows(base) != workflows(ticket.folder.head));
    if is_behind
        && conflicts_with_base(ticket).is_empty()
        && merge_base_in(ticket, settings, "caf")?
    {
        ticket.note(
            "A workflow has changed on the base, so the base is merged before the first push.",
        );
        land_merge(ticket, settings)?;
    }
    Ok(())
}

/// Checks the branch out, with the large files and the settings that a merge brings.
pub fn land_merge(ticket: &mut OpenTicket, settings: &mut Settings) -> Result<()> {
    if !ticket.folder.has_merged {
        return ticket.land();
    }
    let settings_id = |commit| ticket.context.rules_at(commit);
    let has_new_settings = settings_id(ticket.repo.head()?) != settings_id(ticket.folder.head);
    fetch_large_files(
        ticket.context,
        settings,
        ticket.folder.head,
        &ticket.state.base,
    );
    ticket.land()?;
    if has_new_settings {
        *settings = current_settings(ticket.context)?;
    }
    Ok(())
}

/// Stops the ticket while a file of the last merge still has its markers.
pub fn unresolved_conflict(ticket: &OpenTicket) -> Result<Option<Verdict>> {
    let marked = ticket.marked_files()?;
    let reason = format!(
        "The conflict with {} is not resolved in {}",
        ticket.state.base.branch,
        list(&marked)
    );
    Ok((!marked.is_empty())
        .then(|| Verdict::new(Outcome::Escalate, reason).because(Cause::Conflict)))
}

pub fn warn_of_resolution(ticket: &mut OpenTicket) {
    let (paths, base) = (&ticket.state.work.conflicts, &ticket.state.base.branch);
    if !paths.is_empty() {
        let message = format!(
            "The implementer resolved a conflict with {base} in {}. Check that both sides survived.",
            list(paths)
        );
        ticket.warn(WarningKind::ConflictResolved, message);
    }
}
