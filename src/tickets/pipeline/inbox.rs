//! What caf has shown to people on the forge, and which of their commands it has acted on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Id;
use super::state::is_default;

/// Grows with time. A forge counts the summaries of reviews apart from comments, and a tracker has a count of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    Comment(u64),
    Review(u64),
    Tracker(u64),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Inbox {
    /// Each published spec, question or stop, with the position of the last comment that was written before it.
    pub shown: BTreeMap<String, u64>,
    /// The same for the last review, where there was one.
    #[serde(skip_serializing_if = "is_default")]
    pub shown_after_review: BTreeMap<String, u64>,
    /// The same for the last comment in Linear or Jira.
    #[serde(skip_serializing_if = "is_default")]
    pub shown_after_tracker: BTreeMap<String, u64>,
    /// What the tracker last said, for the steps that have no token for it. Publishing drops it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<TrackerReading>,
    /// The position of the last review whose summary the implementer was given.
    #[serde(skip_serializing_if = "is_default")]
    pub reviews_passed_on: u64,
    /// How many comments on the issue no agent was given, since strangers wrote them.
    #[serde(skip_serializing_if = "is_default")]
    pub left_out: usize,
    /// By comment id.
    pub replies: BTreeMap<Id, CommandReply>,
    /// When the label that started the ticket was put on its issue.
    pub labelled_at: Option<jiff::Timestamp>,
    /// A person's push reopened the gates while the ticket was being published, so the next event goes on with it.
    pub carry_on: bool,
    /// The digest of the code whose failed CI the implementer was last given.
    #[serde(skip_serializing_if = "is_default")]
    pub red_code: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TrackerReading {
    pub asks_approval: bool,
    /// Each as (who, text), oldest first.
    pub comments: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandReply {
    pub acted: bool,
    pub text: String,
}

impl Inbox {
    /// `items` are now published. One that was already keeps its place among the comments.
    pub(super) fn show(&mut self, items: &[String], written: &[Position]) {
        let (mut comment, mut review, mut tracker) = (0, 0, 0);
        for position in written {
            match *position {
                Position::Comment(at) => comment = at.max(comment),
                Position::Review(at) => review = at.max(review),
                Position::Tracker(at) => tracker = at.max(tracker),
            }
        }
        let places = |known: &BTreeMap<String, u64>, last: u64| -> BTreeMap<_, _> {
            let place = |item| {
                if self.shown.contains_key(item) {
                    known.get(item).copied().unwrap_or(0)
                } else {
                    last
                }
            };
            items
                .iter()
                .map(|item| (item.clone(), place(item)))
                .collect()
        };
        (
            self.shown,
            self.shown_after_review,
            self.shown_after_tracker,
        ) = (
            places(&self.shown, comment),
            places(&self.shown_after_review, review),
            places(&self.shown_after_tracker, tracker),
        );
        self.shown_after_review.retain(|_, after| *after > 0);
        self.shown_after_tracker.retain(|_, after| *after > 0);
    }

    /// Whether someone who wrote at `position` can have seen `item`.
    pub fn was_shown_before(&self, item: &str, position: Position) -> bool {
        self.shown.get(item).is_some_and(|after| match position {
            Position::Comment(at) => *after < at,
            Position::Review(at) => self
                .shown_after_review
                .get(item)
                .is_none_or(|after| *after < at),
            Position::Tracker(at) => self
                .shown_after_tracker
                .get(item)
                .is_none_or(|after| *after < at),
        })
    }
}
