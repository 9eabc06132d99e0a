//! `resume`: re-arms a stopped ticket.

use anyhow::Result;

use super::context::Context;
use super::conversation::commands::{Scope, take_commands};
use super::opening::existing::existing;
use super::opening::lookup::named_key;
use super::opening::recovery::take_over;
use super::opening::sync::Fetch;
use super::run::{require_tools, run_on, take};
use super::session::Session;
use super::summary::{Reply, Signal, reply_of};
use crate::pipeline::{Gate, Resumed, Status, Step};
use crate::ticket::LocalNote;

pub fn resume(context: &Context, key: Option<&str>, from: Option<Gate>, then_run: bool) -> Result<Reply> {
    let _lock = take_over(context)?;
    let mut session = existing(context, &named_key(context, key)?, Fetch::Always)?;
    if then_run && repeats_a_resume(&session)? {
        return run_on(&mut session, None);
    }
    // A command on the forge that re-arms the ticket is the same wish, and must not cost a second resume.
    let has_ended = session.state.stop().is_some() || session.state.status() == Status::Done;
    let resumed = if has_ended && take_commands(&mut session, Scope::All)? {
        Resumed::Armed
    } else {
        let (now, stamp) = (session.observe_person()?, session.stamp(&session.person()));
        session.state.resume(&now, from, session.limits(), stamp)
    };
    let signal = match resumed {
        Resumed::Refused(why) => {
            let mut reply = reply_of(&session, Signal::Refused)?;
            reply.summary.reason = why;
            return Ok(reply);
        }
        Resumed::Armed => {
            if then_run {
                require_tools(&session, session.state.next(), None)?;
                session.note(&session.state.reason);
            }
            session.commit("resume")?;
            match then_run {
                true => {
                    LocalNote::Resuming.write(&context.repo, &format!("{} {}", session.key, session.folder.head))?
                }
                false => LocalNote::Resuming.clear(&context.repo)?,
            }
            session.land()?;
            Signal::Fine
        }
        Resumed::NotStopped if then_run => Signal::Fine,
        Resumed::NotStopped => {
            session.catch_up()?;
            match session.state.status() {
                Status::Waiting => take(&mut session, Step::Gate)?,
                _ => Signal::Fine,
            }
        }
    };
    if then_run { run_on(&mut session, None) } else { reply_of(&session, signal) }
}

/// Whether a `resume --run` was cut short before it could tell where the ticket had come to, untouched since.
fn repeats_a_resume(session: &Session) -> Result<bool> {
    let note = LocalNote::Resuming.read(session.repo).unwrap_or_default();
    let resume = note.strip_prefix(&format!("{} ", session.key)).and_then(|id| session.repo.commits.find(id).ok());
    Ok(resume.is_some_and(|resume| session.repo.commits.contains(session.folder.head, resume))
        && session.folder.observe()? == session.state.seen)
}
