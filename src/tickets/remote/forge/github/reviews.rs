//! Reviews, and their comments on the code. Only GraphQL knows which are resolved or edited.

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::GitHub;
use super::graphql::Actor;
use crate::tickets::pipeline::{Id, Position};
use crate::tickets::remote::discussion::Comment;
use crate::tickets::remote::host::ReviewComment;

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) { nodes { id isResolved } pageInfo { hasNextPage endCursor } }
  } }
}";

const REMARKS: &str = "query($id: ID!, $after: String) {
  node(id: $id) { ... on PullRequestReviewThread {
    comments(first: 100, after: $after) {
      nodes { author { __typename login } path line body state createdAt }
      pageInfo { hasNextPage endCursor }
    }
  } }
}";

const SUMMARIES: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(first: 100, after: $after) {
      nodes { url author { __typename login } body state submittedAt lastEditedAt }
      pageInfo { hasNextPage endCursor }
    }
  } }
}";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    /// It ends in the review's number, for which each version of the server has another field.
    url: String,
    author: Option<Actor>,
    body: String,
    state: String,
    /// `None` until it is sent.
    submitted_at: Option<Timestamp>,
    last_edited_at: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: String,
    is_resolved: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remark {
    author: Option<Actor>,
    path: String,
    /// `None` for a whole file, and for a line that has changed since.
    line: Option<u64>,
    body: String,
    state: String,
    created_at: Timestamp,
}

impl GitHub {
    pub(super) fn read_summaries(&self, number: &Id) -> Result<Vec<Comment>> {
        let reviews: Vec<Review> = self.nodes(
            SUMMARIES,
            self.numbered(number),
            "/repository/pullRequest/reviews",
        )?;
        let summary = |review: Review| {
            let at = review
                .submitted_at
                .filter(|_| review.state != "DISMISSED" && !review.body.trim().is_empty())?;
            let author = review.author.map(Actor::login);
            Some(Comment {
                id: Id::of_review(review.url.rsplit('-').next()?.parse().ok()?),
                // A review gets its id when it is begun, which may be long before it is sent.
                position: Position::Review(at.as_second().unsigned_abs()),
                at,
                by_bot: author
                    .as_ref()
                    .is_some_and(|login| login.ends_with("[bot]")),
                author,
                body: review.body,
                confidential: false,
                edited: review.last_edited_at.is_some_and(|edited| edited > at),
                mark: None,
            })
        };
        Ok(reviews.into_iter().filter_map(summary).collect())
    }

    pub(super) fn read_unresolved(&self, number: &Id) -> Result<Vec<ReviewComment>> {
        let threads: Vec<Thread> = self.nodes(
            THREADS,
            self.numbered(number),
            "/repository/pullRequest/reviewThreads",
        )?;
        let mut remarks: Vec<Remark> = Vec::new();
        for thread in threads.iter().filter(|thread| !thread.is_resolved) {
            remarks.extend(self.nodes(REMARKS, json!({"id": thread.id}), "/node/comments")?);
        }
        // A personal token also sees the review that its owner has not sent yet.
        remarks.retain(|remark| remark.state != "PENDING");
        remarks.sort_by_key(|remark| remark.created_at);
        let comment = |Remark {
                           author,
                           path,
                           line,
                           body,
                           ..
                       }| ReviewComment {
            author: author.map(Actor::login),
            path,
            line,
            body,
        };
        Ok(remarks.into_iter().map(comment).collect())
    }
}
