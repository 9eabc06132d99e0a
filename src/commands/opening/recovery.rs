//! Taking the work tree over, and clearing up after a caf that was killed in it.

use anyhow::Result;

use super::migration::state_at;
use super::rules::current_settings;
use crate::commands::calling::agent_call::{RECEIPT, settle_call};
use crate::commands::calling::write_limit::report_undone;
use crate::commands::context::Context;
use crate::commands::session::Session;
use crate::config::{Role, TASKS_DIR};
use crate::error::hinted;
use crate::lab::{Watch, end_watch, read_note};
use crate::pipeline::{Key, Step};
use crate::text::list;
use crate::ticket::{Lock, journal, killed_command, widen_sparse_checkout};

pub fn take_over(context: &Context) -> Result<Lock> {
    let lock = Lock::work_tree(&context.repo)?;
    context.repo.checkout.take_back()?;
    journal::finish_interrupted(&context.repo)?;

    if let Some(watch) = Watch::abandoned(&context.repo, lock.killed_at)? {
        let branch = Key::parse(watch.owner())?.branch();
        let has_moved =
            context.repo.branches.local_tip(&branch).is_some_and(|tip| watch.head().is_ok_and(|head| head != tip));
        match (watch.writer(), context.repo.branches.is_on(&branch)) {
            _ if !watch.began_on(&branch) => {}
            (Some(role), true) => recover_agent(context, &watch, role)?,

            (None, true) => recover_setup(context, &watch)?,
            (Some(role), false) if has_moved => {
                let message = format!("{branch} has commits that its {role} may have made before it was cut short");
                return Err(hinted(message, format!("`git switch {branch}`, then repeat the command")));
            }
            // What differs from the snapshot may well be a person's work.
            _ => {}
        }
        end_watch(&context.repo)?;
    }
    widen_sparse_checkout(&context.repo, None)?;
    Ok(lock)
}

pub fn warn_of_killed_command(context: &Context) {
    if let Some(command) = killed_command(&context.repo) {
        context.progress.note(&format!("{command}, was cut short. Repeat it to carry on."));
    }
}

/// All that happened until the kill counts as the agent's, never as a person's edit or approval.
fn recover_agent(context: &Context, watch: &Watch, role: Role) -> Result<()> {
    let head = watch.head()?;
    let Some(state) = state_at(context, head, &Key::parse(watch.owner())?)? else { return Ok(()) };
    context.progress.note(&format!("The {role} of {} was cut short; keeping its work.", watch.owner()));

    let undone_earlier = watch.undone();
    // The agent may have changed the very rules by which it is judged.
    let changes = watch.changes(&|path| context.is_config(path))?;
    // A task file that a person has only saved again may still hold the agent's approval.
    if watch.left_alone().iter().any(|path| !watch.knows_when_it_stopped() || path.starts_with(TASKS_DIR)) {
        end_watch(&context.repo)?;
        return Err(hinted(
            format!("caf cannot tell whether you or the {role} wrote these files: {}", list(&watch.left_alone())),
            "read them, and drop what you do not want, since caf will take the rest for yours; then repeat the command",
        ));
    }
    let rules: Vec<_> = changes.iter().filter(|change| context.is_config(&change.path)).collect();
    let patch = watch.undo(&rules)?;

    let mut session = Session::at(context, current_settings(context)?, head, state)?;
    report_undone(&mut session, watch, &rules, patch, &format!("The {role} may not write caf's configuration"));
    for (paths, saved) in undone_earlier {
        report_undone(&mut session, watch, &[], Some(saved), &format!("The {role} may not write {}", list(&paths)));
    }
    session.catch_up()?;
    session.state.begin(Step::of(role), &head.to_string(), session.limits());
    // A retry would wind the files back, and a person's with them.
    let receipt = read_note(&context.repo, RECEIPT).filter(|_| watch.left_alone().is_empty());
    if settle_call(&mut session, watch, role, receipt.unwrap_or_default())? {
        session.save(&session.subject(&format!("the {role}'s work"))?)?;
    }
    if !watch.left_alone().is_empty() {
        context
            .progress
            .note(&format!("What has changed since then is yours, and stays as it is: {}.", list(&watch.left_alone())));
    }
    Ok(())
}

fn recover_setup(context: &Context, watch: &Watch) -> Result<()> {
    let restored = watch.restore_tracked()?;
    if let Some(patch) = restored.patch {
        let (paths, patch) = (list(&restored.tracked), context.repo.shown(&patch));
        context
            .progress
            .note(&format!("`setup` was cut short. What it changed is undone, and saved as {patch}: {paths}."));
    }
    Ok(())
}
