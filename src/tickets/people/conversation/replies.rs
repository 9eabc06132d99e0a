//! `open-pr`'s side of the conversation: one reply to each command.

use anyhow::Result;

use super::commands::{Posted, items_on_show, obey, read_conversation, reply_mark, unanswered};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Key;
use crate::tickets::pipeline::State;
use crate::tickets::pipeline::{CommandReply, Position, Status};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report;

pub fn send_reply(settings: &Settings, to: &Posted, reply: &CommandReply) -> Result<()> {
    let (discussion, thread) = settings.discussion(&to.thread)?;
    discussion.comment(thread, &reply_mark(&to.comment.id), &report::reply(reply))
}

/// Replies to the commands that the state records.
pub fn send_recorded_replies(state: &State, key: &Key, settings: &Settings) -> Result<()> {
    if state.inbox.replies.is_empty() {
        return Ok(());
    }
    for order in unanswered(&read_conversation(state, key, settings)?) {
        if let Some(CommandReply { acted, text }) =
            state.inbox.replies.get(&order.posted.comment.id)
        {
            // In a tracker, the stop gets a comment of its own.
            let on_forge = !matches!(order.posted.comment.position, Position::Tracker(_));
            let text = if *acted && on_forge {
                format!("{text} {}", what_came_of_it(state, key))
            } else {
                text.clone()
            };
            send_reply(
                settings,
                order.posted,
                &CommandReply {
                    acted: *acted,
                    text,
                },
            )?;
        }
    }
    Ok(())
}

/// An edit to the pull request's body notifies nobody, so the reply has to tell.
fn what_came_of_it(state: &State, key: &Key) -> String {
    match state.status() {
        _ if state.is_ready() => "The pull request is now ready for review.".to_owned(),
        status => format!("Now {} is {status}: {}", key, state.reason),
    }
}

/// Notes that comments from here on were written with the ticket's present result in view.
pub fn mark_shown(ticket: &mut OpenTicket, conversation: &[Posted]) -> Result<()> {
    if ticket.state.status() != Status::Running {
        let written = Vec::from_iter(conversation.iter().map(|posted| posted.comment.position));
        let items = items_on_show(&ticket.state, &ticket.folder)?;
        ticket.state.mark_shown(items, &written);
    }
    Ok(())
}

/// Replies to the commands that can do nothing, up to the first that can, whose position it returns.
/// That one, and those after it, are left for a run that may start agents.
pub fn refuse_idle_commands(
    ticket: &mut OpenTicket,
    settings: &Settings,
    conversation: &[Posted],
) -> Result<Option<Position>> {
    for order in unanswered(conversation) {
        if ticket
            .state
            .inbox
            .replies
            .contains_key(&order.posted.comment.id)
        {
            continue;
        }
        let before = ticket.draft();
        let reply = obey(ticket, settings, &order)?;
        ticket.restore(before);
        if reply.acted {
            return Ok(Some(order.posted.comment.position));
        }
        send_reply(settings, order.posted, &reply)?;
    }
    Ok(None)
}
