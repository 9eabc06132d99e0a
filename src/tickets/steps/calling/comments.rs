//! What people said on the ticket. Anyone can comment on a public one, so only its author and writers are heard.

use anyhow::Result;

use crate::judge::warning::WarningKind;
use crate::sys::config::Role;
use crate::sys::process::redact;
use crate::sys::text::shorten;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::discussion::Comment;
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::SlashCommand;

pub const MOST_COMMENTS: usize = 30;
const COMMENT_CHARS: usize = 4000;

/// Each as (who, text), oldest first.
pub fn comments_for(
    ticket: &mut OpenTicket,
    settings: &Settings,
    role: Role,
) -> Vec<(String, String)> {
    let Some(issue) = ticket
        .state
        .ticket
        .issue
        .clone()
        .filter(|issue| settings.has_comments(issue))
    else {
        return Vec::new();
    };
    let kept = ticket
        .state
        .inbox
        .reading
        .clone()
        .filter(|_| settings.is_out_of_reach(&issue));
    let found = kept.map_or_else(
        || read(settings, &issue),
        |kept| Ok((kept.comments, ticket.state.inbox.left_out)),
    );
    let (mut heard, strangers) = found.unwrap_or_else(|error| {
        ticket.warn(
            WarningKind::CommentsUnread,
            format!("The {role} did not get the issue's comments: {error}"),
        );
        (Vec::new(), ticket.state.inbox.left_out)
    });
    let older = heard
        .drain(..heard.len().saturating_sub(MOST_COMMENTS))
        .count();
    ticket.state.count_left_out(strangers);
    if heard.len() + strangers > 0 {
        let older = if older > 0 {
            format!(", and {older} older ones")
        } else {
            String::new()
        };
        ticket.note(&format!(
            "Comments on the issue for the {role}: {}. Left out: {strangers} by people other than its author and writers{older}.",
            heard.len()
        ));
    }
    heard
}

/// With the number of those that are left out.
pub fn read(settings: &Settings, issue: &Id) -> Result<(Vec<(String, String)>, usize)> {
    let tracker = settings.tracker_of(issue)?;
    let mut comments = tracker.comments(issue)?;
    comments.retain(|comment| {
        !comment.by_bot && comment.mark.is_none() && SlashCommand::parse(&comment.body).is_none()
    });
    comments.retain(|comment| !comment.body.trim().is_empty());
    if comments.is_empty() {
        return Ok(Default::default());
    }
    let owner = tracker.issue(issue)?.author;
    let trusted = |Comment { author, body, .. }: &Comment| {
        let name = author.as_ref()?;
        let standing = match tracker.can_write(name) {
            true => "a maintainer",
            false => (*author == owner).then_some("the ticket's author")?,
        };
        Some((
            format!("{standing}, {name:?}"),
            shorten(&redact(&body.replace("\r\n", "\n")), COMMENT_CHARS),
        ))
    };
    let heard: Vec<_> = comments.iter().filter_map(trusted).collect();
    let strangers = comments.len() - heard.len();
    Ok((heard, strangers))
}
