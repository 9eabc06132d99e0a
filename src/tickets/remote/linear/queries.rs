//! What caf asks Linear, and the shape of each answer.

use jiff::Timestamp;
use serde::Deserialize;

macro_rules! user {
    () => {
        "{ id displayName active guest app isMe }"
    };
}

pub const ISSUE: &str = concat!(
    "query($issue: String!) { issue(id: $issue) {
      id title description url createdAt trashed archivedAt state { name type }
      parent { identifier title description } labels(first: 250) { nodes { name } } creator ",
    user!(),
    " } }"
);

pub const COMMENTS: &str = concat!(
    "query($issue: String!, $after: String) { issue(id: $issue) { comments(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor } nodes { id body createdAt editedAt user ",
    user!(),
    " } } } }"
);

pub const HISTORY: &str = concat!(
    "query($issue: String!, $after: String) { issue(id: $issue) { history(first: 50, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { createdAt updatedAt toTitle toParentId updatedDescription toState { name } addedLabels { name } actor ",
    user!(),
    " descriptionUpdatedBy ",
    user!(),
    " } } } }"
);

pub const ISSUES: &str = "query($filter: IssueFilter, $after: String) {
  issues(filter: $filter, first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { identifier createdAt } }
}";

pub const STATES: &str = "query($filter: WorkflowStateFilter, $after: String) {
  workflowStates(filter: $filter, first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { name } }
}";

pub const VIEWER: &str = "query { viewer { id } }";

pub const COMMENT: &str = "mutation($id: String!, $issueId: String!, $body: String!) {
  commentCreate(input: {id: $id, issueId: $issueId, body: $body}) { success }
}";

pub const LINK: &str = "mutation($issueId: String!, $url: String!, $title: String!) {
  attachmentCreate(input: {issueId: $issueId, url: $url, title: $title}) { success }
}";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct User {
    pub id: String,
    pub display_name: String,
    pub active: bool,
    pub guest: bool,
    pub app: bool,
    pub is_me: bool,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub struct Parent {
    pub identifier: crate::tickets::pipeline::Id,
    pub title: String,
    pub description: Option<String>,
}

#[derive(Deserialize)]
pub struct Labels {
    pub nodes: Vec<Named>,
}

#[derive(Deserialize)]
pub struct State {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IssueReply {
    /// A UUID, by which a mutation names it.
    pub id: String,
    pub title: String,
    pub description: Option<String>,
    pub url: String,
    pub created_at: Timestamp,
    pub trashed: Option<bool>,
    pub archived_at: Option<Timestamp>,
    pub state: State,
    pub labels: Labels,
    pub parent: Option<Parent>,
    pub creator: Option<User>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommentReply {
    pub id: crate::tickets::pipeline::Id,
    pub body: String,
    pub created_at: Timestamp,
    pub edited_at: Option<Timestamp>,
    /// `None` if it came through Slack or another integration.
    pub user: Option<User>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub created_at: Timestamp,
    /// Changes that follow each other closely share an entry.
    pub updated_at: Timestamp,
    pub to_title: Option<String>,
    pub to_parent_id: Option<String>,
    pub updated_description: Option<bool>,
    pub to_state: Option<Named>,
    pub added_labels: Option<Vec<Named>>,
    pub actor: Option<User>,
    pub description_updated_by: Option<Vec<User>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub identifier: crate::tickets::pipeline::Id,
    pub created_at: Timestamp,
}
