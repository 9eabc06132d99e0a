//! A ticket in Linear or Jira: what caf keeps of it for steps with no token, and what it tells it.

use anyhow::Result;

use super::calling::comments::{self, MOST_COMMENTS};
use crate::sys::git::digest;
use crate::sys::process::redact;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::{Id, State, TrackerReading};
use crate::tickets::remote::settings::Settings;
use crate::tickets::summary::with_view;

/// Reads the tracker now, if there is a token for it.
pub fn keep_reading(state: &mut State, settings: &Settings) -> Result<()> {
    let in_reach = |issue: &Id| issue.is_in_tracker() && !settings.is_out_of_reach(issue);
    let Some(issue) = state.ticket.issue.clone().filter(in_reach) else {
        return Ok(());
    };
    let (mut comments, strangers) = comments::read(settings, &issue)?;
    comments.drain(..comments.len().saturating_sub(MOST_COMMENTS));
    let asks_approval = asks_approval(settings, state)?;
    state.count_left_out(strangers);
    state.keep_reading(Some(TrackerReading {
        asks_approval,
        comments,
    }));
    Ok(())
}

/// Whether the ticket or its issue has `forge.specGateLabel`.
pub fn asks_approval(settings: &Settings, state: &State) -> Result<bool> {
    let has_label = |labels: &[String]| {
        labels
            .iter()
            .any(|label| label.eq_ignore_ascii_case(&settings.config.forge.spec_gate_label))
    };
    match (&state.ticket.issue, &state.inbox.reading) {
        _ if has_label(&state.ticket.labels) => Ok(true),
        (None, _) => Ok(false),
        (Some(issue), Some(kept)) if settings.is_out_of_reach(issue) => Ok(kept.asks_approval),
        (Some(issue), _) => Ok(has_label(&settings.tracker_of(issue)?.issue(issue)?.labels)),
    }
}

/// Links a pull request that was not `known` before, and comments once on each stop.
pub fn tell_tracker(ticket: &OpenTicket, settings: &Settings, known: Option<&str>) -> Result<()> {
    let (state, issue) = (
        &ticket.state,
        ticket
            .state
            .ticket
            .issue
            .as_ref()
            .filter(|issue| issue.is_in_tracker()),
    );
    let (Some(tracker), Some(issue)) = (&settings.tracker, issue) else {
        return Ok(());
    };
    let (title, news) = with_view(ticket, settings, |view| (view.title(), view.news()))?;
    if let Some(url) = state
        .pull_request
        .as_ref()
        .and_then(|link| link.url.as_deref())
        .filter(|url| Some(*url) != known)
    {
        // The comment has the address too.
        if let Err(error) = tracker.link(issue, url, &redact(&title)) {
            ticket.note(&format!(
                "Could not link the pull request to {issue}: {error}"
            ));
        }
    }
    let mark = format!(
        "stop-{:.12}",
        digest(format!("{} {}", ticket.key, state.history.len()))
    );
    news.map_or(Ok(()), |news| {
        tracker.comment_once(issue, &mark, &redact(&news))
    })
}
