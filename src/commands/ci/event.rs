//! `event`: finds the ticket that woke a CI run, re-reads the forge, and arms the next step.

use anyhow::Result;

use super::subject::{Label, Subject};
use crate::commands::context::Context;
use crate::commands::conversation::commands::Scope;
use crate::commands::opening::start::Source;
use crate::commands::session::Session;
use crate::commands::settings::Settings;
use crate::commands::summary::{Reply, Signal};
use crate::error::hinted;
use crate::forge::Alarm;
use crate::pipeline::verifiers::SpecReading;
use crate::pipeline::{Status, Step};

pub fn event(context: &Context, dry_run: bool) -> Result<Reply> {
    let no_event = || hinted("there is no event: GITHUB_EVENT_PATH is not set", "outside CI, use `caf run --issue N`");
    let alarm = Alarm::of_this_run()?.ok_or_else(no_event)?;
    let settings = context.settings()?;
    let (mut reply, armed) = match context.subject(&settings, &alarm)? {
        Err(why) => (Reply::idle(None, why), false),
        Ok(subject) if dry_run => (Reply::idle(Some(&subject.key), "The event is about this ticket."), false),
        Ok(subject) => {
            settings.forge.require_token()?;
            let _lock = context.take_over()?;
            context.with_history(&settings, &subject.key)?.arm(settings, &subject)?
        }
    };
    reply.summary.armed = Some(armed);
    Ok(reply)
}

impl Context {
    fn arm(&self, settings: Settings, subject: &Subject) -> Result<(Reply, bool)> {
        let key = &subject.key;
        let edited = self.require_clean(key)?;
        let (mut session, started) = match (self.bring_up_to_date(key)?, subject.issue) {
            (Some((tip, state)), _) => (self.resume_session(settings, tip, state, &edited)?, false),
            (None, None) => return Err(self.unknown_ticket(key)),
            (None, Some(issue)) => {
                let mut session = self.start(settings, key.clone(), &Source::Issue(issue), &[])?;
                match subject.label(&session.settings)? {
                    Label::Valid { at } => session.state.inbox.labelled_at = Some(at),
                    Label::Refused { why, .. } => return Ok((Reply::idle(Some(key), &why), false)),
                    Label::Absent => return Ok((Reply::idle(Some(key), "No label has started this ticket."), false)),
                }
                (session, true)
            }
        };
        let unchanged = session.draft();
        let armed = session.wake()? || started;
        if armed {
            session.save(if started { "start" } else { "take in what people did" })?;
        } else {
            session.restore(unchanged);
            session.land()?;
        }
        Ok((session.reply(Signal::Fine)?, armed))
    }
}

impl Session<'_> {
    /// Returns whether there is work to do that a person has asked for.
    fn wake(&mut self) -> Result<bool> {
        // A push to a finished ticket only makes its summary stale.
        if self.state.status() != Status::Done {
            self.catch_up()?;
        }
        let was_stopped = self.state.stop().is_some();
        let acted = self.take_commands(Scope::All)?;
        self.rearm_on_status()?;
        if let Some(wait) = self.state.waiting_for()
            && !matches!(self.read_spec()?, SpecReading::Wait(still) if still == wait)
        {
            let (now, stamp) = (self.observe()?, self.stamp("a person"));
            self.state.take_verdict(&now, "The spec or the ticket's labels have changed", stamp);
            return Ok(true);
        }
        let rearmed = was_stopped && self.state.next() == Some(Step::Gate);
        Ok(std::mem::take(&mut self.state.inbox.carry_on) || acted || rearmed)
    }
}
