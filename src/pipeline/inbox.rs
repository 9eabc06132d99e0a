//! What caf has shown to people on the forge, and which of their commands it has acted on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Id;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Inbox {
    /// Each published spec, question or stop, with the position of the last comment that was written before it.
    pub shown: BTreeMap<String, u64>,
    /// By comment id.
    pub replies: BTreeMap<Id, CommandReply>,
    /// When the label that started the ticket was put on its issue.
    pub labelled_at: Option<jiff::Timestamp>,
    /// A person's push reopened the gates while the ticket was being published, so the next event goes on with it.
    pub carry_on: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandReply {
    pub acted: bool,
    pub text: String,
}

impl Inbox {
    /// `items` are now published. One that was already keeps its place among the comments.
    pub(super) fn show(&mut self, items: Vec<String>, last_comment: u64) {
        let place = |item: String| {
            let after = self.shown.get(&item).copied().unwrap_or(last_comment);
            (item, after)
        };
        self.shown = items.into_iter().map(place).collect();
    }

    /// Whether the writer of a comment can have seen `item`.
    pub fn was_shown_before(&self, item: &str, comment: u64) -> bool {
        self.shown.get(item).is_some_and(|after| *after < comment)
    }
}
