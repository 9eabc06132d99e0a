//! `sync`: merges the base into the ticket's branch, and makes the gates next.

use anyhow::Result;

use crate::sys::context::Context;
use crate::tickets::opening::existing::existing;
use crate::tickets::opening::lookup::named_key;
use crate::tickets::opening::recovery::take_over;
use crate::tickets::opening::sync::Fetch;
use crate::tickets::steps::run::run_on;
use crate::tickets::steps::syncing::{land_merge, merge_base_in};
use crate::tickets::summary::{Reply, Signal, reply_of};

pub fn sync(context: &Context, key: Option<&str>, then_run: bool) -> Result<Reply> {
    let _lock = take_over(context)?;
    let (mut ticket, mut settings) = existing(context, &named_key(context, key)?, Fetch::Always)?;
    ticket.catch_up()?;
    ticket.save_findings()?;
    let (base, person) = (ticket.state.base.branch.clone(), ticket.person());
    let has_merged = merge_base_in(&mut ticket, &settings, &person)?;
    land_merge(&mut ticket, &mut settings)?;
    if !has_merged {
        ticket.note(&format!(
            "{} already holds all of {base}.",
            ticket.key.branch()
        ));
    } else if let Some(merge) = ticket
        .state
        .history
        .last()
        .filter(|last| then_run || last.reason != ticket.state.reason)
    {
        ticket.note(&merge.reason);
    }
    let local = ticket
        .repo
        .branches
        .local_tip(&base)
        .filter(|tip| !ticket.repo.commits.contains(ticket.folder.head, *tip));
    if local
        .zip(ticket.base_tip())
        .is_some_and(|(local, pushed)| !ticket.repo.commits.contains(pushed, local))
    {
        ticket.note(&format!(
            "Your {base} has commits that are not pushed, and those are left out."
        ));
    }
    if then_run {
        return run_on(&mut ticket, &mut settings, None);
    }
    reply_of(
        &ticket,
        &settings,
        if has_merged && ticket.state.stop().is_some() {
            Signal::ByStatus
        } else {
            Signal::Fine
        },
    )
}
