//! `open-pr`'s side of the conversation: one reply to each command.

use anyhow::Result;

use super::commands::{Posted, items_on_show, obey, read_conversation, reply_mark, unanswered};
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::{CommandReply, Position, Status};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report;

pub fn send_reply(settings: &Settings, to: &Posted, reply: &CommandReply) -> Result<()> {
    let (discussion, thread) = settings.discussion(&to.thread)?;
    discussion.comment(thread, &reply_mark(&to.comment.id), &report::reply(reply))
}

/// Replies to the commands that the state records.
pub fn send_recorded_replies(session: &Session) -> Result<()> {
    if session.state.inbox.replies.is_empty() {
        return Ok(());
    }
    for order in unanswered(&read_conversation(session)?) {
        if let Some(CommandReply { acted, text }) = session.state.inbox.replies.get(&order.posted.comment.id) {
            // In a tracker, the stop gets a comment of its own.
            let on_forge = !matches!(order.posted.comment.position, Position::Tracker(_));
            let text = if *acted && on_forge { format!("{text} {}", what_came_of_it(session)) } else { text.clone() };
            send_reply(&session.settings, order.posted, &CommandReply { acted: *acted, text })?;
        }
    }
    Ok(())
}

/// An edit to the pull request's body notifies nobody, so the reply has to tell.
fn what_came_of_it(session: &Session) -> String {
    match session.state.status() {
        _ if session.state.is_ready() => "The pull request is now ready for review.".to_owned(),
        status => format!("Now {} is {status}: {}", session.key, session.state.reason),
    }
}

/// Notes that comments from here on were written with the ticket's present result in view.
pub fn mark_shown(session: &mut Session, conversation: &[Posted]) -> Result<()> {
    if session.state.status() != Status::Running {
        let written = Vec::from_iter(conversation.iter().map(|posted| posted.comment.position));
        let items = items_on_show(session)?;
        session.state.mark_shown(items, &written);
    }
    Ok(())
}

/// Replies to the commands that can do nothing, up to the first that can, whose position it returns.
/// That one, and those after it, are left for a run that may start agents.
pub fn refuse_idle_commands(session: &mut Session, conversation: &[Posted]) -> Result<Option<Position>> {
    for order in unanswered(conversation) {
        if session.state.inbox.replies.contains_key(&order.posted.comment.id) {
            continue;
        }
        let before = session.draft();
        let reply = obey(session, &order)?;
        session.restore(before);
        if reply.acted {
            return Ok(Some(order.posted.comment.position));
        }
        send_reply(&session.settings, order.posted, &reply)?;
    }
    Ok(None)
}
