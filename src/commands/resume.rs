//! `resume`: re-arms a stopped ticket.

use anyhow::Result;

use super::context::Context;
use super::conversation::commands::Scope;
use super::opening::locate::Fetch;
use super::session::Session;
use super::summary::{Reply, Signal};
use crate::pipeline::{Gate, Resumed, Status, Step};
use crate::ticket::LocalNote;

pub fn resume(context: &Context, key: Option<&str>, from: Option<Gate>, then_run: bool) -> Result<Reply> {
    let _lock = context.take_over()?;
    let mut session = context.existing(&context.key(key)?, Fetch::Always)?;
    if then_run && session.repeats_a_resume()? {
        return session.run_on(None);
    }
    // A command on the forge that re-arms the ticket is the same wish, and must not cost a second resume.
    let has_ended = session.state.stop().is_some() || session.state.status() == Status::Done;
    let resumed = if has_ended && session.take_commands(Scope::All)? {
        Resumed::Armed
    } else {
        let (now, stamp) = (session.observe_person()?, session.stamp(&session.person()));
        session.state.resume(&now, from, session.limits(), stamp)
    };
    let signal = match resumed {
        Resumed::Refused(why) => {
            let mut reply = session.reply(Signal::Refused)?;
            reply.summary.reason = why;
            return Ok(reply);
        }
        Resumed::Armed => {
            if then_run {
                session.require_tools(session.state.next(), None)?;
                session.note(&session.state.reason);
            }
            session.commit("resume")?;
            match then_run {
                true => LocalNote::Resuming.write(&context.repo, &format!("{} {}", session.key, session.head))?,
                false => LocalNote::Resuming.clear(&context.repo)?,
            }
            session.land()?;
            Signal::Fine
        }
        Resumed::NotStopped if then_run => Signal::Fine,
        Resumed::NotStopped => {
            session.catch_up()?;
            match session.state.status() {
                Status::Waiting => session.take(Step::Gate)?,
                _ => Signal::Fine,
            }
        }
    };
    if then_run { session.run_on(None) } else { session.reply(signal) }
}

impl Session<'_> {
    /// Whether a `resume --run` was cut short before it could tell where the ticket had come to, untouched since.
    fn repeats_a_resume(&self) -> Result<bool> {
        let note = LocalNote::Resuming.read(self.repo).unwrap_or_default();
        let resume = note.strip_prefix(&format!("{} ", self.key)).and_then(|id| self.repo.commits.find(id).ok());
        Ok(resume.is_some_and(|resume| self.repo.commits.contains(self.head, resume))
            && self.observe()? == self.state.seen)
    }
}
