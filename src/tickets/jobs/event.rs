//! `event`: finds the ticket that woke a CI run, re-reads the forge, and arms the next step.

use anyhow::Result;

use super::schedule::{NONE_IS_DUE, due_tickets};
use super::subject::{Label, Subject, event_of_this_run, subject_of, with_history};
use super::waking::{unsaved, wake};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::text::list;
use crate::tickets::ci::Event;
use crate::tickets::opening::existing::{require_clean, resume_session};
use crate::tickets::opening::lookup::{find_ticket, unknown_ticket};
use crate::tickets::opening::recovery::take_over;
use crate::tickets::opening::rules::current_settings;
use crate::tickets::opening::source::Source;
use crate::tickets::opening::start::{Request, start};
use crate::tickets::opening::sync::bring_up_to_date;
use crate::tickets::opening::work_tree::elsewhere;
use crate::tickets::pipeline::Key;
use crate::tickets::remote::settings::Settings;
use crate::tickets::steps::publish::hold;
use crate::tickets::steps::syncing::land_merge;
use crate::tickets::steps::tracking::keep_reading;
use crate::tickets::summary::{Reply, Signal, reply_of};

#[derive(Clone, Copy, PartialEq)]
pub enum EventMode {
    Find,
    /// For a job that may write to the forge, and so checks nothing out.
    Hold,
    Arm,
}

/// Where the event is about several tickets, `named` picks one. Otherwise it is the first.
pub fn event(context: &Context, named: Option<&str>, mode: EventMode) -> Result<Reply> {
    let dry_run = mode == EventMode::Find;
    let no_event = || {
        hinted(
            "there is no event: GITHUB_EVENT_PATH is not set, and no schedule of GitLab's has started this",
            "outside CI, use `caf run --issue N`",
        )
    };
    let settings = current_settings(context)?;
    let (mut subjects, why_none) =
        match event_of_this_run(&settings, named)?.ok_or_else(no_event)? {
            Event::Schedule => (due_tickets(context, &settings)?, NONE_IS_DUE),
            event => subject_of(context, &settings, &event)?
                .map_or_else(|why| (Vec::new(), why), |one| (vec![one], "")),
        };
    let keys = Vec::from_iter(subjects.iter().map(|subject| subject.key.clone()));
    let (mut reply, armed) = match subjects.drain(..).next() {
        None => (Reply::idle(None, why_none), false),
        Some(subject) if dry_run && keys.len() == 1 => (
            Reply::idle(Some(&subject.key), "The event is about this ticket."),
            false,
        ),
        Some(subject) if dry_run => {
            let all = list(&Vec::from_iter(keys.iter().map(Key::as_str)));
            (
                Reply::idle(Some(&subject.key), &format!("The event is about {all}.")),
                false,
            )
        }
        Some(subject) if mode == EventMode::Hold => (
            hold_if_woken(
                &with_history(context, &settings, &subject.key)?,
                &subject.key,
            )?,
            false,
        ),
        Some(subject) => {
            settings.require_tokens(subject.issue.as_ref())?;
            let there = elsewhere(
                context,
                &Request {
                    key: Some(subject.key.to_string()),
                    ..Request::default()
                },
            )?;
            let context = there.as_ref().unwrap_or(context);
            let _lock = take_over(context)?;
            arm(
                &with_history(context, &settings, &subject.key)?,
                settings,
                &subject,
            )?
        }
    };
    (reply.summary.armed, reply.summary.tickets) = (Some(armed), dry_run.then_some(keys));
    Ok(reply)
}

fn arm(context: &Context, settings: Settings, subject: &Subject) -> Result<(Reply, bool)> {
    let key = &subject.key;
    let edited = require_clean(context, key)?;
    let ((mut ticket, mut settings), started) =
        match (bring_up_to_date(context, key)?, subject.issue.clone()) {
            (Some((tip, state)), _) => (
                resume_session(context, settings, tip, state, &edited)?,
                false,
            ),
            (None, None) => return Err(unknown_ticket(context, key)),
            (None, Some(issue)) => {
                let (mut ticket, settings) =
                    start(context, settings, key.clone(), &Source::Issue(issue), &[])?;
                match subject.label(&settings)? {
                    Label::Valid { at } => ticket.state.mark_labelled(at),
                    Label::Refused { why, .. } => return Ok((Reply::idle(Some(key), &why), false)),
                    Label::Absent => {
                        return Ok((
                            Reply::idle(Some(key), "No label has started this ticket."),
                            false,
                        ));
                    }
                }
                ((ticket, settings), true)
            }
        };
    let unchanged = ticket.draft();
    let armed = wake(&mut ticket, &settings)? || started;
    if armed {
        keep_reading(&mut ticket.state, &settings)?;
        ticket.commit(if started {
            "start"
        } else {
            "take in what people did"
        })?;
        land_merge(&mut ticket, &mut settings)?;
    } else {
        ticket.restore(unchanged);
        ticket.land()?;
    }
    Ok((reply_of(&ticket, &settings, Signal::Fine)?, armed))
}

/// Saves nothing: the agent's job reads the same commands, and acts on them.
fn hold_if_woken(context: &Context, key: &Key) -> Result<Reply> {
    let Some((tip, state)) = find_ticket(context, key)? else {
        return Ok(Reply::idle(
            Some(key),
            "The ticket has no pull request yet.",
        ));
    };
    let (mut ticket, settings) = unsaved(context, tip, state)?;
    if wake(&mut ticket, &settings)? {
        hold(&ticket, &settings);
    }
    reply_of(&ticket, &settings, Signal::Fine)
}
