//! `resume`: re-arms a stopped ticket.

use anyhow::Result;

use super::conversation::commands::{Scope, take_commands};
use super::red_ci::fix_ci;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::process::redact;
use crate::tickets::opening::existing::existing;
use crate::tickets::opening::lookup::named_key;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::recovery::take_over;
use crate::tickets::opening::sync::Fetch;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Gate, Resumed, Status, Step};
use crate::tickets::steps::publish::hold;
use crate::tickets::steps::run::{require_tools, run_on, take};
use crate::tickets::steps::syncing::land_merge;
use crate::tickets::store::LocalNote;
use crate::tickets::summary::{Reply, Signal, reply_of};

pub fn resume(
    context: &Context,
    key: Option<&str>,
    from: Option<Gate>,
    notes: Option<&str>,
    from_ci: bool,
    then_run: bool,
) -> Result<Reply> {
    let notes = notes.map(|notes| redact(notes.trim()));
    if notes.as_ref().is_some_and(String::is_empty) {
        return Err(hinted(
            "the notes are empty",
            "say what the implementer should do, or leave `-m` out",
        ));
    }
    let _lock = take_over(context)?;
    let (mut ticket, mut settings) = existing(context, &named_key(context, key)?, Fetch::Always)?;
    let is_passed_on = |notes: &String| ticket.state.has_open_note(notes);
    if then_run && notes.as_ref().is_none_or(is_passed_on) && repeats_a_resume(&ticket)? {
        return run_on(&mut ticket, &mut settings, None);
    }
    // A command on the forge that re-arms the ticket is the same wish, and must not cost a second resume.
    let has_ended = ticket.state.stop().is_some() || ticket.state.status() == Status::Done;
    let has_acted = has_ended && take_commands(&mut ticket, &settings, Scope::All)?;
    let mut is_armed = has_acted && ticket.state.stop().is_none();
    if from_ci && !is_armed {
        let person = ticket.person();
        match fix_ci(&mut ticket, &settings, &person)? {
            Ok(said) => ticket.note(&said),
            Err(why) => {
                return Err(hinted(
                    why,
                    format!("`caf status {}` says where the ticket stands", ticket.key),
                ));
            }
        }
        is_armed = true;
    }
    let resumed = if is_armed && notes.is_none() {
        Resumed::Armed
    } else {
        if notes.is_some() {
            ticket.catch_up()?;
        }
        let (now, stamp, limits) = (
            ticket.observe_person()?,
            ticket.stamp(&ticket.person()),
            Limits::of(&settings.config),
        );
        match &notes {
            Some(notes) => ticket.state.send_back(
                &now,
                &[(ticket.person(), notes.clone())],
                from,
                limits,
                stamp,
            ),
            None => ticket.state.resume(&now, from, limits, stamp),
        }
    };
    let signal = match resumed {
        Resumed::Refused(why) => {
            let mut reply = reply_of(&ticket, &settings, Signal::Refused)?;
            reply.summary.reason = why;
            return Ok(reply);
        }
        Resumed::Armed => {
            if notes.is_some() {
                ticket.note("Your notes are kept for the implementer's next turn.");
            }
            if then_run {
                require_tools(
                    &ticket.state,
                    ticket.repo,
                    &settings,
                    ticket.state.next(),
                    None,
                )?;
                ticket.note(&ticket.state.reason);
            }
            ticket.commit("resume")?;
            match then_run {
                true => LocalNote::Resuming.write(
                    &context.repo,
                    &format!(
                        "{} {} {}",
                        ticket.key,
                        ticket.folder.lasting_head(),
                        ticket.state.history.len()
                    ),
                )?,
                false => LocalNote::Resuming.clear(&context.repo)?,
            }
            land_merge(&mut ticket, &mut settings)?;
            if !then_run {
                hold(&ticket, &settings);
            }
            Signal::Fine
        }
        Resumed::NotStopped if then_run => Signal::Fine,
        Resumed::NotStopped => {
            ticket.catch_up()?;
            match ticket.state.status() {
                Status::Waiting => take(&mut ticket, &mut settings, Step::Gate)?,
                _ => Signal::Fine,
            }
        }
    };
    if then_run {
        run_on(&mut ticket, &mut settings, None)
    } else {
        reply_of(&ticket, &settings, signal)
    }
}

/// Whether a `resume --run` was cut short before it could tell where the ticket had come to, untouched since.
fn repeats_a_resume(ticket: &OpenTicket) -> Result<bool> {
    let note = LocalNote::Resuming.read(ticket.repo).unwrap_or_default();
    let [key, commit, decisions] = Vec::from_iter(note.split_whitespace())[..] else {
        return Ok(false);
    };
    // The commit may be one from before the resume, so only the history tells whether that reached the branch.
    let has_landed = key == ticket.key.as_str()
        && ticket
            .repo
            .commits
            .find(commit)
            .is_ok_and(|commit| ticket.repo.commits.contains(ticket.folder.head, commit))
        && decisions
            .parse()
            .is_ok_and(|count: usize| ticket.state.history.len() >= count);
    Ok(has_landed && ticket.folder.observe()? == ticket.state.seen)
}
