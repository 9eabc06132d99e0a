//! Merging the base into a ticket's branch. Nothing is rebased, and no push is forced.

use anyhow::Result;

use super::calling::write_limit::is_guarded;
use crate::judge::warning::WarningKind;
use crate::sys::config::CONFIG_FILE;
use crate::sys::error::hinted;
use crate::sys::git::Oid;
use crate::sys::git::merge::Merged;
use crate::sys::text::list;
use crate::tickets::opening::rules::current_settings;
use crate::tickets::opening::session::Session;
use crate::tickets::opening::sync::{Fetch, fetch, fetch_large_files};
use crate::tickets::pipeline::{Cause, Gate, Outcome, Step, Verdict};

/// The base's tip, unless the branch holds it.
fn news_of_base(session: &Session) -> Option<Oid> {
    session.base_tip().filter(|base| !session.repo.commits.contains(session.folder.head, *base))
}

/// The files in which a merge of the base would conflict, as far as this clone can tell.
pub fn conflicts_with_base(session: &Session) -> Vec<String> {
    let is_open = |base: &Oid| !crate::tickets::store::state_file::exists(session.repo, *base, &session.key);
    let base = news_of_base(session).filter(is_open);
    base.and_then(|base| session.repo.commits.conflicts(session.folder.head, base).ok()).unwrap_or_default()
}

/// For `caf sync` and `/caf-sync`. Returns whether there was anything to merge. The caller saves.
pub fn merge_base_in(session: &mut Session, by: &str) -> Result<bool> {
    let (key, name) = (session.key.clone(), session.state.base.branch.clone());
    let Some(base) = news_of_base(session) else { return Ok(false) };
    if let Some(Verdict { reason, .. }) = unresolved_conflict(session)? {
        return Err(hinted(format!("an earlier merge is not finished. {reason}"), "resolve those conflicts first"));
    }
    session.merge_base()?;
    session.commit("note a person's change")?;
    let Merged { tree, conflicts, mut unmarked } = session.repo.commits.merge_trees(session.folder.head, base)?;
    unmarked.extend(conflicts.iter().filter(|path| is_guarded(session, path)).cloned());
    let (before, stamp) = (session.folder.observe()?, session.stamp(by));
    let Some(tree) = tree.filter(|_| unmarked.is_empty()) else {
        let reason =
            format!("{name} conflicts in {}, which no agent can resolve, so nothing is merged", list(&unmarked));
        if session.state.pass(Gate::Spec, &before.revision).is_none() {
            return Err(hinted(reason, format!("merge {name} into {} yourself", key.branch())));
        }
        session.state.judge_final(
            Step::Validate,
            Verdict::new(Outcome::Escalate, reason).because(Cause::Conflict),
            stamp,
        );
        return session.commit("stop at a conflict").map(|()| true);
    };
    let what = if conflicts.is_empty() { "merge the base" } else { "merge the base, with conflict markers" };
    session.folder.merge(base, tree);
    session.state.sync(base.to_string(), [&before, &session.folder.observe()?], conflicts, stamp);
    session.commit(what).map(|()| true)
}

/// A ticket with no code yet starts from the base as it is now.
pub fn start_from_latest_base(session: &mut Session) -> Result<()> {
    let Ok(fork) = session.merge_base() else { return Ok(()) };
    if session.state.work.calls.unverified || !session.code_is_the_bases()? {
        return Ok(());
    }
    fetch(session.context, &session.settings, &session.key, Fetch::Always);
    let Some(base) = news_of_base(session).filter(|base| session.repo.commits.contains(*base, fork)) else {
        return Ok(());
    };
    session.save_findings()?;
    let Merged { tree, conflicts, .. } = session.repo.commits.merge_trees(session.folder.head, base)?;
    let (Some(tree), true) = (tree, conflicts.is_empty()) else { return Ok(()) };
    let (draft, stamp) = (session.draft(), session.stamp("caf"));
    session.folder.merge(base, tree);
    let now = session.folder.observe()?;
    // The base may hold a hand-written spec, and an edit to it is for the spec gate to read.
    if now.revision.spec != session.state.seen.revision.spec {
        session.restore(draft);
        return Ok(());
    }
    session.state.start_from(base.to_string(), now, stamp);
    session.commit("merge the base")?;
    session.note(&session.state.reason);
    land_merge(session)
}

/// Checks the branch out, with the large files and the settings that a merge brings.
pub fn land_merge(session: &mut Session) -> Result<()> {
    if !session.folder.has_merged {
        return session.land();
    }
    let settings_id = |commit| session.repo.trees.id_at(commit, CONFIG_FILE);
    let has_new_settings = settings_id(session.repo.head()?) != settings_id(session.folder.head);
    fetch_large_files(session.context, &session.settings, session.folder.head, &session.state.base);
    session.land()?;
    if has_new_settings {
        session.settings = current_settings(session.context)?;
    }
    Ok(())
}

/// Stops the ticket while a file of the last merge still has its markers.
pub fn unresolved_conflict(session: &Session) -> Result<Option<Verdict>> {
    let marked = session.marked_files()?;
    let reason = format!("The conflict with {} is not resolved in {}", session.state.base.branch, list(&marked));
    Ok((!marked.is_empty()).then(|| Verdict::new(Outcome::Escalate, reason).because(Cause::Conflict)))
}

pub fn warn_of_resolution(session: &mut Session) {
    let (paths, base) = (&session.state.work.conflicts, &session.state.base.branch);
    if !paths.is_empty() {
        let message = format!(
            "The implementer resolved a conflict with {base} in {}. Check that both sides survived.",
            list(paths)
        );
        session.warn(WarningKind::ConflictResolved, message);
    }
}
