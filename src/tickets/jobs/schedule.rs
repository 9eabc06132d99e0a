//! Which tickets in Linear, Jira or GitLab need a run. Those start none themselves, so a schedule asks.

use anyhow::Result;
use jiff::Timestamp;

use super::subject::{Label, Subject, of_branch, of_issue, required_remote};
use super::waking::{has_missed_a_push, unsaved, wake};
use crate::sys::config::{Approval, BRANCH_PREFIX};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::tickets::opening::base::base_branch;
use crate::tickets::opening::lookup::{find_ticket, is_history};
use crate::tickets::people::conversation::commands::{Posted, read_conversation, unanswered};
use crate::tickets::pipeline::{Id, Key, State, Step, Wait};
use crate::tickets::remote::settings::{Settings, Thread};
use crate::tickets::steps::tracking::asks_approval;
use crate::tickets::store::ticket_keys;

/// The next schedule finds the others.
const MOST_AT_ONCE: usize = 20;
pub const NONE_IS_DUE: &str = "No ticket is ready or has news.";
/// How the marks of caf's comments on a failed run begin.
pub const LOST: &str = "lost-";
pub const UNPUBLISHED: &str = "unpublished-";

/// Those with news, and then those that are ready to start.
pub fn due_tickets(context: &Context, settings: &Settings) -> Result<Vec<Subject>> {
    if settings.tracker.is_some() && settings.config.tracker.projects.is_empty() {
        let hint = "name the keys of this repository's teams or projects under `tracker.projects` in caf.yaml";
        return Err(hinted(
            "a schedule does not know which tickets are this repository's",
            hint,
        ));
    }
    let label = &settings.config.forge.ready_label;
    let mut ready = settings.forge_issues.ready_issues(label)?;
    if let Some(tracker) = &settings.tracker {
        ready.extend(tracker.ready_issues(label)?);
    }
    required_remote(context, settings)?
        .fetch(&[BRANCH_PREFIX, &base_branch(context, settings)?])?;

    let mut due = Vec::new();
    // One ticket that cannot be read must not hold up the others.
    let mut add = |name: &dyn std::fmt::Display, found: Result<Option<Subject>>| match found {
        Ok(subject) => due.extend(subject),
        Err(error) => context
            .progress
            .note(&format!("{name} is left out: {error:#}")),
    };
    for key in ticket_keys(&context.repo) {
        add(&key, with_news(context, settings, &key));
    }
    ready.retain(|issue| settings.owns(issue));
    for issue in ready {
        add(&issue, to_start(context, settings, &issue));
    }
    due.truncate(MOST_AT_ONCE);
    Ok(due)
}

fn with_news(context: &Context, settings: &Settings, key: &Key) -> Result<Option<Subject>> {
    let Some((tip, state)) = find_ticket(context, key)? else {
        return Ok(None);
    };
    let is_live = !is_history(context, key, &state.base.branch, Some(tip));
    if !is_live || !settings.is_polled(state.ticket.issue.as_ref()) {
        return Ok(None);
    }
    let comments = match state
        .ticket
        .issue
        .clone()
        .filter(|_| settings.host.starts_runs())
    {
        Some(issue) => Posted::all_on(settings, Thread::Issue(issue))?,
        None => read_conversation(&state, key, settings)?,
    };
    let has_command = unanswered(&comments).next().is_some();
    // The branch is pushed before the ticket is told, which a rate limit may have put off.
    let is_unfinished = state.inbox.carry_on || state.next() == Some(Step::OpenPr);
    // A push and a failed job start no run there either.
    let is_woken = || -> Result<bool> {
        let (mut ticket, settings) = unsaved(context, tip, state.clone())?;
        Ok(has_missed_a_push(&ticket, &settings)? || wake(&mut ticket, &settings)?)
    };
    let is_due = !has_failed(&comments)
        && (has_command
            || is_unfinished
            || needs_no_approval_now(settings, &state)?
            || (!settings.host.starts_runs() && is_woken()?));
    if !is_due {
        return Ok(None);
    }
    Ok(of_branch(context, settings, key.clone())?.ok())
}

fn needs_no_approval_now(settings: &Settings, state: &State) -> Result<bool> {
    let waits = state.waiting_for() == Some(Wait::SpecApproval)
        && settings.config.spec.approval == Approval::Label;
    Ok(waits && !asks_approval(settings, state)?)
}

fn to_start(context: &Context, settings: &Settings, issue: &Id) -> Result<Option<Subject>> {
    let Ok(subject) = of_issue(context, settings, issue)? else {
        return Ok(None);
    };
    if find_ticket(context, &subject.key)?.is_some() {
        return Ok(None);
    }
    let (Label::Valid { at } | Label::Refused { at, .. }) = subject.label(settings)? else {
        return Ok(None);
    };
    let comments = Posted::all_on(settings, Thread::Issue(issue.clone()))?;
    let last_word = last_word(&comments).map_or(Timestamp::MIN, |posted| posted.comment.at);
    let is_new =
        at > last_word || unanswered(&comments).any(|order| order.posted.comment.at > last_word);
    Ok(is_new.then_some(subject))
}

fn last_word(comments: &[Posted]) -> Option<&Posted> {
    comments
        .iter()
        .rfind(|posted| posted.comment.mark.is_some())
}

/// After a failed run, only a new command starts another. Else each schedule would pay for the agents again.
fn has_failed(comments: &[Posted]) -> bool {
    last_word(comments).is_some_and(|Posted { comment, .. }| {
        comment
            .mark
            .iter()
            .any(|mark| mark.starts_with(LOST) || mark.starts_with(UNPUBLISHED))
            && unanswered(comments).all(|order| order.posted.comment.at < comment.at)
    })
}
