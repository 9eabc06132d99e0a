//! `status`: where a ticket stands. It switches no branch and writes nothing.

use anyhow::Result;

use crate::sys::context::Context;
use crate::tickets::opening::lookup::{find_ticket, has_no_pipeline, named_key, unknown_ticket};
use crate::tickets::opening::migration::state_at;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::recovery::warn_of_killed_command;
use crate::tickets::opening::rules::{current_settings, settings_at};
use crate::tickets::pipeline::{Key, Status};
use crate::tickets::remote::settings::Settings;
use crate::tickets::steps::standalone;
use crate::tickets::store::busy_branches;
use crate::tickets::summary::{Reply, Signal, reply_of};

pub fn status(context: &Context, key: Option<&str>) -> Result<Reply> {
    warn_of_killed_command(context);
    let key = named_key(context, key)?;
    if has_no_pipeline(context, &key) && find_ticket(context, &key)?.is_none() {
        return standalone::status(context, &key);
    }
    let (ticket, settings) = look_at(context, &key)?;
    let is_idle = ticket.state.status() == Status::Running
        && !busy_branches(&context.repo).contains(&key.branch());
    Ok(Reply {
        is_idle,
        ..reply_of(&ticket, &settings, Signal::Fine)?
    })
}

/// The ticket as the next step would find it. It is never saved.
pub fn look_at<'a>(context: &'a Context, key: &Key) -> Result<(OpenTicket<'a>, Settings)> {
    let head = context.repo.head()?;
    let at =
        |tip, merged| anyhow::Ok(state_at(context, tip, key)?.map(|state| (tip, state, merged)));
    let found = match context
        .repo
        .branches
        .newest_tip(&key.branch())
        .map_or(Ok(None), |tip| at(tip, false))?
    {
        None => at(head, true)?,
        found => found,
    };
    let (tip, state, merged) = found.ok_or_else(|| unknown_ticket(context, key))?;
    let settings = if tip == head {
        current_settings(context)?
    } else {
        settings_at(context, tip, &state.base, current_settings(context)?)?
    };
    let (mut ticket, settings) = OpenTicket::at(context, settings, tip, state)?;
    if !merged {
        ticket.catch_up()?;
    }
    Ok((ticket, settings))
}
