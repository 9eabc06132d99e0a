//! `event`: finds the ticket that woke a CI run, re-reads the forge, and arms the next step.

use anyhow::Result;

use super::subject::{Label, Subject, subject_of, with_history};
use crate::ci::Event;
use crate::commands::context::Context;
use crate::commands::conversation::commands::{Scope, take_commands};
use crate::commands::gate::{rearm_on_status, spec_reading};
use crate::commands::opening::existing::{require_clean, resume_session};
use crate::commands::opening::lookup::unknown_ticket;
use crate::commands::opening::recovery::take_over;
use crate::commands::opening::rules::current_settings;
use crate::commands::opening::start::{Request, Source, start};
use crate::commands::opening::sync::bring_up_to_date;
use crate::commands::opening::work_tree::elsewhere;
use crate::commands::session::Session;
use crate::commands::settings::Settings;
use crate::commands::summary::{Reply, Signal, reply_of};
use crate::commands::syncing::land_merge;
use crate::error::hinted;
use crate::pipeline::{SpecReading, Status, Step};

pub fn event(context: &Context, dry_run: bool) -> Result<Reply> {
    let no_event = || hinted("there is no event: GITHUB_EVENT_PATH is not set", "outside CI, use `caf run --issue N`");
    let event = Event::of_this_run()?.ok_or_else(no_event)?;
    let settings = current_settings(context)?;
    let (mut reply, armed) = match subject_of(context, &settings, &event)? {
        Err(why) => (Reply::idle(None, why), false),
        Ok(subject) if dry_run => (Reply::idle(Some(&subject.key), "The event is about this ticket."), false),
        Ok(subject) => {
            settings.host.require_token()?;
            let there = elsewhere(context, &Request { key: Some(subject.key.to_string()), ..Request::default() })?;
            let context = there.as_ref().unwrap_or(context);
            let _lock = take_over(context)?;
            arm(&with_history(context, &settings, &subject.key)?, settings, &subject)?
        }
    };
    reply.summary.armed = Some(armed);
    Ok(reply)
}

fn arm(context: &Context, settings: Settings, subject: &Subject) -> Result<(Reply, bool)> {
    let key = &subject.key;
    let edited = require_clean(context, key)?;
    let (mut session, started) = match (bring_up_to_date(context, key)?, subject.issue.clone()) {
        (Some((tip, state)), _) => (resume_session(context, settings, tip, state, &edited)?, false),
        (None, None) => return Err(unknown_ticket(context, key)),
        (None, Some(issue)) => {
            let mut session = start(context, settings, key.clone(), &Source::Issue(issue), &[])?;
            match subject.label(&session.settings)? {
                Label::Valid { at } => session.state.mark_labelled(at),
                Label::Refused { why, .. } => return Ok((Reply::idle(Some(key), &why), false)),
                Label::Absent => return Ok((Reply::idle(Some(key), "No label has started this ticket."), false)),
            }
            (session, true)
        }
    };
    let unchanged = session.draft();
    let armed = wake(&mut session)? || started;
    if armed {
        session.commit(if started { "start" } else { "take in what people did" })?;
        land_merge(&mut session)?;
    } else {
        session.restore(unchanged);
        session.land()?;
    }
    Ok((reply_of(&session, Signal::Fine)?, armed))
}

/// Returns whether there is work to do that a person has asked for.
fn wake(session: &mut Session) -> Result<bool> {
    // A push to a finished ticket only makes its summary stale.
    if session.state.status() != Status::Done {
        session.catch_up()?;
    }
    let was_stopped = session.state.stop().is_some();
    let acted = take_commands(session, Scope::All)?;
    rearm_on_status(session)?;
    if let Some(wait) = session.state.waiting_for()
        && !matches!(spec_reading(session)?, SpecReading::Wait(still) if still == wait)
    {
        let (now, stamp) = (session.folder.observe()?, session.stamp("a person"));
        session.state.take_verdict(&now, "The spec or the ticket's labels have changed", stamp);
        return Ok(true);
    }
    let rearmed = was_stopped && session.state.next() == Some(Step::Gate);
    Ok(session.state.carry_on(false) || acted || rearmed)
}
