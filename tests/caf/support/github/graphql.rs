//! The fake GitHub's answers to the GraphQL that caf may send.

use serde_json::{Value, json};

use super::api::{Hub, NO_DRAFTS, PAGE};
use super::{REPOSITORY, Reply};

#[derive(Default)]
pub struct Thread {
    pub resolved: bool,
    pub remarks: Vec<Value>,
}

impl Hub {
    pub(super) fn query(&self, query: &str, variables: &Value) -> Option<Reply> {
        let (owner, name) = REPOSITORY.split_once('/')?;
        let number = variables["number"]
            .as_u64()
            .filter(|_| variables["owner"] == owner && variables["name"] == name);
        let data = if query.contains("userContentEdits(") {
            let edits = self.edits.get(&number?).cloned().unwrap_or_default();
            json!({"repository": {"issue": {"userContentEdits": page(&edits, variables)}}})
        } else if query.contains("on IssueComment") {
            json!({"node": {"lastEditedAt": self.last_edits.get(&variables["id"].to_string())}})
        } else if query.contains("reviews(") {
            let reviews = self.reviews.get(&number?).cloned().unwrap_or_default();
            json!({"repository": {"pullRequest": {"reviews": page(&reviews, variables)}}})
        } else if query.contains("reviewThreads(") {
            let threads = self
                .threads
                .iter()
                .filter(|((pull, ..), _)| Some(*pull) == number);
            let threads: Vec<_> = threads
                .map(|(place, thread)| json!({"id": format!("{place:?}"), "isResolved": thread.resolved}))
                .collect();
            json!({"repository": {"pullRequest": {"reviewThreads": page(&threads, variables)}}})
        } else {
            let (_, thread) = self
                .threads
                .iter()
                .find(|(place, _)| variables["id"] == format!("{place:?}"))?;
            json!({"node": {"comments": page(&thread.remarks, variables)}})
        };
        Some(Reply::json(200, json!({"data": data})))
    }

    pub(super) fn mutate(&mut self, query: &str, variables: &Value) -> Option<Reply> {
        let (_, selection) = query.split_once('{')?;
        let (name, rest) = selection.trim().split_once('(')?;
        let draft = match name {
            _ if rest.contains('(') => return None,
            "convertPullRequestToDraft" => true,
            "markPullRequestReadyForReview" => false,
            _ => return None,
        };
        if draft && !self.has_drafts {
            return Some(Reply::json(
                200,
                json!({"data": {name: null}, "errors": [{"message": NO_DRAFTS}]}),
            ));
        }
        self.pull(variables["id"].as_str()?.strip_prefix("PR_")?)?["draft"] = draft.into();
        Some(Reply::json(
            200,
            json!({"data": {name: {"pullRequest": {"isDraft": draft}}}}),
        ))
    }
}

fn page(nodes: &[Value], variables: &Value) -> Value {
    let start = variables["after"]
        .as_str()
        .map_or(0, |cursor| cursor.parse().unwrap());
    let end = nodes.len().min(start + PAGE);
    json!({"nodes": nodes[start..end], "pageInfo": {"hasNextPage": end < nodes.len(), "endCursor": end.to_string()}})
}
