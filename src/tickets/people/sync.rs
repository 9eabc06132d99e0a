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
    let mut session = existing(context, &named_key(context, key)?, Fetch::Always)?;
    session.catch_up()?;
    session.save_findings()?;
    let (base, person) = (session.state.base.branch.clone(), session.person());
    let has_merged = merge_base_in(&mut session, &person)?;
    land_merge(&mut session)?;
    if !has_merged {
        session.note(&format!("{} already holds all of {base}.", session.key.branch()));
    } else if let Some(merge) =
        session.state.history.last().filter(|last| then_run || last.reason != session.state.reason)
    {
        session.note(&merge.reason);
    }
    let local =
        session.repo.branches.local_tip(&base).filter(|tip| !session.repo.commits.contains(session.folder.head, *tip));
    if local.zip(session.base_tip()).is_some_and(|(local, pushed)| !session.repo.commits.contains(pushed, local)) {
        session.note(&format!("Your {base} has commits that are not pushed, and those are left out."));
    }
    if then_run {
        return run_on(&mut session, None);
    }
    reply_of(&session, if has_merged && session.state.stop().is_some() { Signal::ByStatus } else { Signal::Fine })
}
