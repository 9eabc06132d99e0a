//! The parts of Jira's replies that caf reads.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::tickets::pipeline::Id;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct User {
    pub account_id: String,
    #[serde(default)]
    pub display_name: String,
    /// `atlassian`, `app` or `customer`.
    #[serde(default)]
    pub account_type: String,
    #[serde(default)]
    pub active: bool,
}

#[derive(Deserialize)]
pub struct IssueReply {
    pub fields: Fields,
    /// What the site calls each field.
    #[serde(default)]
    pub names: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub struct Parent {
    pub key: Id,
}

#[derive(Deserialize)]
pub struct Fields {
    pub summary: String,
    #[serde(default)]
    pub description: Value,
    #[serde(default)]
    pub labels: Vec<String>,
    pub status: Status,
    /// Unlike the reporter, it cannot be set.
    pub creator: Option<User>,
    pub created: Timestamp,
    pub parent: Option<Parent>,
    #[serde(default)]
    pub issuetype: Value,
    #[serde(flatten)]
    pub others: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub name: String,
    #[serde(default)]
    pub status_category: Value,
}

#[derive(Deserialize)]
pub struct IssueType {
    pub statuses: Vec<Status>,
}

#[derive(Deserialize)]
pub struct CommentReply {
    pub id: String,
    pub author: Option<User>,
    pub body: Value,
    pub created: Timestamp,
    pub updated: Timestamp,
    /// Set if only a group or a role may read it.
    pub visibility: Option<Value>,
    /// `false` for a service desk's internal note.
    #[serde(rename = "jsdPublic")]
    pub public: Option<bool>,
}

#[derive(Deserialize)]
pub struct Entry {
    pub author: Option<User>,
    pub created: Timestamp,
    pub items: Vec<Item>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub field: String,
    pub from_string: Option<String>,
    pub to_string: Option<String>,
}
