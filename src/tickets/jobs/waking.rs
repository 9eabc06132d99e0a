//! Whether what people did gives a ticket work to do.

use anyhow::Result;

use crate::sys::context::Context;
use crate::sys::git::Oid;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::rules::settings_of_base;
use crate::tickets::people::conversation::commands::{Scope, take_commands};
use crate::tickets::people::red_ci::fix_ci_unasked;
use crate::tickets::pipeline::{SpecReading, State, Status, Step};
use crate::tickets::remote::settings::Settings;
use crate::tickets::steps::gate::{rearm_on_status, spec_reading};

/// The ticket at `tip`, whose commits never reach the work tree.
pub fn unsaved(context: &Context, tip: Oid, state: State) -> Result<(OpenTicket<'_>, Settings)> {
    let (mut ticket, settings) =
        OpenTicket::at(context, settings_of_base(context, &state.base)?, tip, state)?;
    ticket.checks_out = false;
    Ok((ticket, settings))
}

/// Returns whether there is work to do that a person has asked for.
pub fn wake(ticket: &mut OpenTicket, settings: &Settings) -> Result<bool> {
    // A push to a finished ticket only makes its summary stale.
    if ticket.state.status() != Status::Done {
        ticket.catch_up()?;
    }
    let was_stopped = ticket.state.stop().is_some();
    let acted = take_commands(ticket, settings, Scope::All)? || fix_ci_unasked(ticket, settings)?;
    rearm_on_status(ticket)?;
    if let Some(wait) = ticket.state.waiting_for()
        && !matches!(spec_reading(&ticket.state, &ticket.folder, settings)?, SpecReading::Wait(still) if still == wait)
    {
        let (now, stamp) = (ticket.folder.observe()?, ticket.stamp("a person"));
        ticket
            .state
            .take_verdict(&now, "The spec or the ticket's labels have changed", stamp);
        return Ok(true);
    }
    let rearmed = was_stopped && ticket.state.next() == Some(Step::Gate);
    Ok(ticket.state.carry_on(false) || acted || rearmed)
}

/// Whether someone has pushed to a ready pull request, and no event has told caf so.
pub fn has_missed_a_push(ticket: &OpenTicket, settings: &Settings) -> Result<bool> {
    let (host, state, branch) = (&settings.host, &ticket.state, ticket.key.branch());
    let Some(tip) = ticket.repo.branches.remote_tip(&branch) else {
        return Ok(false);
    };
    Ok(state.is_ready()
        && ticket.folder.observe()? != state.seen
        && host.has_missed(&tip.to_string())?
        && host
            .pull_request(&branch, &state.base.branch)?
            .is_some_and(|pull| !pull.draft))
}
