//! Reviews, and their comments on the code.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Gitea;
use crate::tickets::pipeline::{Id, Position};
use crate::tickets::remote::discussion::Comment;
use crate::tickets::remote::forge::accounts::User;
use crate::tickets::remote::host::ReviewComment;

#[derive(Deserialize)]
struct Review {
    id: u64,
    state: String,
    comments_count: u64,
    user: Option<User>,
    body: String,
    dismissed: bool,
    submitted_at: jiff::Timestamp,
}

#[derive(Deserialize)]
struct Remark {
    id: u64,
    pull_request_review_id: u64,
    user: Option<User>,
    /// Set only on the first comment of a resolved conversation.
    resolver: Option<IgnoredAny>,
    body: String,
    path: String,
    /// The line in the new file, or 0.
    position: u64,
    /// The line in the old file, or 0.
    original_position: u64,
}

impl Remark {
    fn conversation(&self) -> (u64, String, u64, u64) {
        (
            self.pull_request_review_id,
            self.path.clone(),
            self.position,
            self.original_position,
        )
    }
}

impl Gitea {
    fn sent_reviews(&self, number: &Id) -> Result<impl Iterator<Item = Review>> {
        let reviews = self
            .unlinked_list(&format!("pulls/{number}/reviews"), |review: &Review| {
                review.id
            })?;
        Ok(reviews
            .into_iter()
            .filter(|review| review.state != "PENDING"))
    }

    /// The API gives a summary as it was sent, whatever edits its page shows.
    pub(super) fn read_summaries(&self, number: &Id) -> Result<Vec<Comment>> {
        let summary = |Review {
                           id,
                           user,
                           body,
                           submitted_at,
                           ..
                       }| Comment {
            id: Id::of_review(id),
            position: Position::Review(id),
            at: submitted_at,
            by_bot: user.as_ref().is_some_and(User::is_bot),
            author: User::name(&user),
            body,
            confidential: false,
            edited: false,
            mark: None,
        };
        Ok(self
            .sent_reviews(number)?
            .filter(|review| !review.dismissed && !review.body.trim().is_empty())
            .map(summary)
            .collect())
    }

    pub(super) fn read_unresolved(&self, number: &Id) -> Result<Vec<ReviewComment>> {
        let mut remarks: Vec<Remark> = Vec::new();
        for review in self
            .sent_reviews(number)?
            .filter(|review| review.comments_count > 0)
        {
            remarks.extend(
                self.http
                    .list(&self.url(&format!("pulls/{number}/reviews/{}/comments", review.id)))?,
            );
        }
        let resolved: BTreeSet<_> = remarks
            .iter()
            .filter(|remark| remark.resolver.is_some())
            .map(Remark::conversation)
            .collect();
        remarks.retain(|remark| !resolved.contains(&remark.conversation()));
        remarks.sort_by_key(|remark| remark.id);
        let comment = |Remark {
                           user,
                           path,
                           position,
                           body,
                           ..
                       }| ReviewComment {
            author: User::name(&user),
            path,
            line: Some(position).filter(|line| *line > 0),
            body,
        };
        Ok(remarks.into_iter().map(comment).collect())
    }
}
