//! Comments on a pull request's code. Only GraphQL knows which are resolved.

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::GitHub;
use super::graphql::Actor;
use crate::host::ReviewComment;
use crate::pipeline::Id;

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
    pub(super) fn read_unresolved(&self, number: &Id) -> Result<Vec<ReviewComment>> {
        let threads: Vec<Thread> =
            self.nodes(THREADS, self.numbered(number), "/repository/pullRequest/reviewThreads")?;
        let mut remarks: Vec<Remark> = Vec::new();
        for thread in threads.iter().filter(|thread| !thread.is_resolved) {
            remarks.extend(self.nodes(REMARKS, json!({"id": thread.id}), "/node/comments")?);
        }
        // A personal token also sees the review that its owner has not sent yet.
        remarks.retain(|remark| remark.state != "PENDING");
        remarks.sort_by_key(|remark| remark.created_at);
        let comment = |Remark { author, path, line, body, .. }| ReviewComment {
            author: author.map(Actor::login),
            path,
            line,
            body,
        };
        Ok(remarks.into_iter().map(comment).collect())
    }
}
