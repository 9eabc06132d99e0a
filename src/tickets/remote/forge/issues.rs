//! Issues and their comments, which GitHub and Gitea describe alike.

use anyhow::Result;
use jiff::Timestamp;
use reqwest::Url;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::accounts::{Accounts, User};
use super::marker;
use crate::sys::error::hinted;
use crate::tickets::pipeline::{Id, Position};
use crate::tickets::remote::discussion::{Comment, Discussion};
use crate::tickets::remote::http::Http;
use crate::tickets::remote::tracker::Issue;
use crate::tickets::spec::SlashCommand;

#[derive(Deserialize)]
pub struct IssueReply {
    title: String,
    body: Option<String>,
    state: String,
    labels: Vec<Label>,
    pub user: Option<User>,
    pull_request: Option<IgnoredAny>,
    pub updated_at: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Label {
    Name(String),
    Described { name: String },
}

#[derive(Deserialize)]
struct CommentReply {
    id: u64,
    #[serde(default)]
    node_id: String,
    body: Option<String>,
    user: Option<User>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Label {
    pub fn is(&self, other: &str) -> bool {
        let (Self::Name(name) | Self::Described { name }) = self;
        name.to_lowercase() == other.to_lowercase()
    }
}

impl IssueReply {
    pub fn read(http: &Http, repository: &str, number: &Id) -> Result<Self> {
        let issue: Self = http.get(&http.url(&format!("repos/{repository}/issues/{number}")))?;
        if issue.pull_request.is_some() {
            return Err(hinted(
                format!("#{number} in {repository} is a pull request, not an issue"),
                "give `--issue` the number of an issue",
            ));
        }
        Ok(issue)
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.is(name))
    }
}

impl From<IssueReply> for Issue {
    fn from(issue: IssueReply) -> Self {
        Self {
            title: issue.title,
            body: issue.body.unwrap_or_default(),
            labels: issue
                .labels
                .into_iter()
                .map(|(Label::Name(name) | Label::Described { name })| name)
                .collect(),
            open: issue.state == "open",
            author: User::name(&issue.user),
            url: None,
        }
    }
}

/// `was_edited` is asked, by node id, about a command whose time has moved.
pub fn read_comments(
    forge: &dyn Discussion,
    http: &Http,
    accounts: &Accounts,
    url: &Url,
    was_edited: impl Fn(&str) -> Result<bool>,
) -> Result<Vec<Comment>> {
    let can_be_caf = |user: &User| {
        Ok(user.is_bot()
            || forge.can_write(&user.login)
            || accounts.own_login(http)? == Some(&user.login))
    };
    let comment = |CommentReply {
                       id,
                       node_id,
                       body,
                       user,
                       created_at,
                       updated_at,
                   }| {
        let body = body.unwrap_or_default();
        Ok(Comment {
            id: id.into(),
            position: Position::Comment(id),
            at: created_at,
            mark: marker::mark(&body, || user.as_ref().map_or(Ok(false), can_be_caf))?,
            by_bot: user.as_ref().is_some_and(User::is_bot),
            author: User::name(&user),
            confidential: false,
            edited: updated_at != created_at
                && (SlashCommand::parse(&body).is_none() || was_edited(&node_id)?),
            body,
        })
    };
    http.list(url)?.into_iter().map(comment).collect()
}

/// `is_there` is asked after a lost reply.
pub fn post_comment(
    http: &Http,
    url: &Url,
    id: &str,
    body: &str,
    is_there: impl Fn() -> Result<bool>,
) -> Result<()> {
    let find = || Ok(is_there()?.then_some(Value::Null));
    http.create(url, &json!({"body": marker::marked(body, id)}), find)
        .map(drop)
}
