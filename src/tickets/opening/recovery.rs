//! Taking the work tree over, and clearing up after a caf that was killed in it.

use anyhow::Result;

use super::lookup::find_ticket;
use super::open_ticket::OpenTicket;
use super::rules::{current_settings, settings_at};
use crate::sys::context::Context;
use crate::sys::git::Oid;
use crate::sys::lab::{AgentNote, AgentWork, Lab};
use crate::tickets::agent::Duties;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Key, State};
use crate::tickets::steps::calling::agent_call::settle_call;
use crate::tickets::store::{Lock, journal, killed_command, widen_sparse_checkout};

pub fn take_over(context: &Context) -> Result<Lock> {
    let lock = Lock::work_tree(&context.repo)?;
    context.repo.checkout.take_back()?;
    journal::finish_interrupted(&context.repo)?;
    if let Some(note) = AgentNote::find(&context.repo).filter(|note| note.lab.exists()) {
        recover_agent(context, note)?;
    }
    AgentNote::remove(&context.repo)?;
    widen_sparse_checkout(&context.repo, None)?;
    Ok(lock)
}

pub fn warn_of_killed_command(context: &Context) {
    if let Some(command) = killed_command(&context.repo) {
        context
            .progress
            .note(&format!("{command}, was cut short. Repeat it to carry on."));
    }
}

/// Its work is still in its lab.
fn recover_agent(context: &Context, note: AgentNote) -> Result<()> {
    let AgentNote { owner, role, .. } = &note;
    let repo = &context.repo;
    let Ok(start) = repo.commits.find(&note.head) else {
        return Ok(());
    };
    let lab = Lab::reopen(repo, &note.lab)?;
    let ticket = find_ticket(context, &Key::parse(owner)?)?;
    if let Some((tip, state)) =
        ticket.filter(|(_, state)| state.next() == Some(Duties::of(*role).step))
    {
        context.progress.note(&format!(
            "The {role} of {owner} was cut short; keeping its work."
        ));
        if take_into_ticket(context, &note, &lab, start, tip, state)? {
            return Ok(());
        }
    }
    let work = AgentWork::new(&lab, start, &[])?;
    if let Some(patch) = work.save(owner, &Vec::from_iter(&work.written(&|_| false)?))? {
        let patch = repo.shown(&patch);
        context.progress.note(&format!(
            "{owner} has gone on without its {role}, whose work is saved as {patch}."
        ));
    }
    Ok(())
}

/// Returns false if what a person has committed since makes it another step's turn.
fn take_into_ticket(
    context: &Context,
    note: &AgentNote,
    lab: &Lab,
    start: Oid,
    tip: Oid,
    state: State,
) -> Result<bool> {
    let step = Duties::of(note.role).step;
    let settings = settings_at(context, tip, &state.base, current_settings(context)?)?;
    let (mut ticket, settings) = OpenTicket::at(context, settings, tip, state)?;
    ticket.folder.was_checked_out = true;
    // caf has not read the work tree, so it overwrites no edit there, however old.
    ticket.folder.opened = std::time::UNIX_EPOCH;
    ticket.catch_up()?;
    if ticket.state.next() != Some(step) {
        return Ok(false);
    }
    ticket.state.begin(
        step,
        &ticket.folder.commit_for_retry().to_string(),
        Limits::of(&settings.config),
    );
    let receipt = note
        .receipt
        .clone()
        .and_then(|receipt| serde_json::from_value(receipt).ok());
    if settle_call(
        &mut ticket,
        &settings,
        lab,
        start,
        note.role,
        receipt.unwrap_or_default(),
    )? {
        ticket.save(&ticket.subject(&format!("the {}'s work", note.role))?)?;
    }
    Ok(true)
}
