//! `status --all`: every ticket that this clone has a branch for. It fetches nothing and writes nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;

use crate::sys::context::Context;
use crate::sys::git::Oid;
use crate::tickets::opening::migration::state_at;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::recovery::warn_of_killed_command;
use crate::tickets::pipeline::{Key, State, Status};
use crate::tickets::remote::settings::Settings;
use crate::tickets::store::{busy_branches, merged_into, ticket_keys};
use crate::tickets::summary::{Reply, Signal, reply_of};

pub struct Listed {
    /// With no state if the ticket cannot be read, and then the reason says why.
    pub reply: Reply,
    /// When its branch last moved.
    pub changed: Option<Timestamp>,
    /// A caf is at work on it in this clone.
    pub is_at_work: bool,
}

/// Those that need a person come first, and the newest of each kind. Merged tickets are left out.
pub fn overview(context: &Context) -> Result<Vec<Listed>> {
    warn_of_killed_command(context);
    let repo = &context.repo;

    // A fault in the configuration is no fault of each ticket.
    Settings::of_work_tree(context)?;
    let (mut found, mut by_base) = (BTreeMap::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
    for key in ticket_keys(repo) {
        let Some(tip) = repo.branches.newest_tip(&key.branch()) else {
            continue;
        };
        let Some(state) = state_at(context, tip, &key).transpose() else {
            continue;
        };
        if let Ok(state) = &state {
            by_base
                .entry(state.base.branch.clone())
                .or_default()
                .insert(key.clone(), tip);
        }
        found.insert(key, (tip, state));
    }
    for (base, tips) in &by_base {
        for key in merged_into(repo, base, tips)? {
            found.remove(&key);
        }
    }
    let busy = busy_branches(repo);
    let list = |(key, (tip, state)): (Key, _)| Listed {
        reply: reply(context, &key, tip, state),
        changed: repo.commits.time(tip),
        is_at_work: busy.contains(&key.branch()),
    };
    let mut listed: Vec<_> = found.into_iter().map(list).collect();
    listed.sort_by_key(|ticket| (rank(ticket.reply.summary.status), Reverse(ticket.changed)));
    Ok(listed)
}

fn reply(context: &Context, key: &Key, tip: Oid, state: Result<State>) -> Reply {
    let reply = state.and_then(|state| {
        let (mut ticket, settings) =
            OpenTicket::at(context, Settings::of_work_tree(context)?, tip, state)?;
        ticket.catch_up()?;
        reply_of(&ticket, &settings, Signal::Fine)
    });
    reply.unwrap_or_else(|error| Reply::idle(Some(key), &format!("{error:#}")))
}

fn rank(status: Option<Status>) -> u8 {
    match status {
        Some(Status::Waiting) => 0,
        Some(Status::Escalated) => 1,
        Some(Status::Halted) => 2,
        None => 3,
        Some(Status::Running) => 4,
        Some(Status::Done) => 5,
    }
}
