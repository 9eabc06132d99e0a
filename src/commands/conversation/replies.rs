//! `open-pr`'s side of the conversation: one reply to each command.

use anyhow::Result;

use super::commands::{Posted, reply_mark, unanswered};
use crate::commands::session::Session;
use crate::forge::Forge;
use crate::pipeline::{CommandReply, Status};
use crate::report;

pub fn send_reply(forge: &dyn Forge, to: &Posted, reply: &CommandReply) -> Result<()> {
    forge.comment(to.thread, &reply_mark(to.comment.id), &report::reply(reply))
}

impl Session<'_> {
    /// Replies to the commands that the state records.
    pub fn send_recorded_replies(&self) -> Result<()> {
        if self.state.inbox.replies.is_empty() {
            return Ok(());
        }
        for order in unanswered(&self.conversation()?) {
            if let Some(CommandReply { acted, text }) = self.state.inbox.replies.get(&order.posted.comment.id) {
                let text = if *acted { format!("{text} {}", self.what_came_of_it()) } else { text.clone() };
                send_reply(self.forge(), order.posted, &CommandReply { acted: *acted, text })?;
            }
        }
        Ok(())
    }

    /// An edit to the pull request's body notifies nobody, so the reply has to tell.
    fn what_came_of_it(&self) -> String {
        match self.state.status() {
            _ if self.state.is_ready() => "Since then, every gate has passed.".to_owned(),
            status => format!("Now {} is {status}: {}", self.key, self.state.reason),
        }
    }

    /// Notes that comments from here on were written with the ticket's present standing in view.
    pub fn mark_shown(&mut self, conversation: &[Posted]) -> Result<()> {
        if self.state.status() != Status::Running {
            let last_comment = conversation.last().map_or(0, |posted| posted.comment.id);
            let items = self.items_on_show()?;
            self.state.inbox.show(items, last_comment);
        }
        Ok(())
    }

    /// Replies to the commands that can do nothing, up to the first that can, whose id it returns.
    /// That one, and those after it, are left for a run that may start agents.
    pub fn refuse_idle_commands(&mut self, conversation: &[Posted]) -> Result<Option<u64>> {
        for order in unanswered(conversation) {
            let id = order.posted.comment.id;
            if self.state.inbox.replies.contains_key(&id) {
                continue;
            }
            let before = self.draft();
            let reply = self.obey(&order)?;
            self.restore(before);
            if reply.acted {
                return Ok(Some(id));
            }
            send_reply(self.forge(), order.posted, &reply)?;
        }
        Ok(None)
    }
}
