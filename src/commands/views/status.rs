//! `status`: where a ticket stands. It switches no branch and writes nothing.

use anyhow::Result;

use crate::commands::context::Context;
use crate::commands::session::Session;
use crate::commands::summary::{Reply, Signal};
use crate::commands::{has_no_pipeline, standalone};
use crate::pipeline::Key;

pub fn status(context: &Context, key: Option<&str>) -> Result<Reply> {
    context.warn_of_killed_command();
    let key = context.key(key)?;
    if has_no_pipeline(context, &key) && context.find(&key)?.is_none() {
        return standalone::status(context, &key);
    }
    context.look_at(&key)?.reply(Signal::Fine)
}

impl Context {
    /// The ticket as the next step would find it, in a session that is never saved.
    pub fn look_at(&self, key: &Key) -> Result<Session<'_>> {
        let head = self.repo.head()?;
        let at = |tip, merged| anyhow::Ok(self.state_at(tip, key)?.map(|state| (tip, state, merged)));
        let found = match self.repo.branches.newest_tip(&key.branch()).map_or(Ok(None), |tip| at(tip, false))? {
            None => at(head, true)?,
            found => found,
        };
        let (tip, state, merged) = found.ok_or_else(|| self.unknown_ticket(key))?;
        let settings =
            if tip == head { self.settings()? } else { self.settings_at(tip, &state.base, self.settings()?)? };
        let mut session = Session::new(self, settings, tip, state)?;
        if !merged {
            session.catch_up()?;
        }
        Ok(session)
    }
}
