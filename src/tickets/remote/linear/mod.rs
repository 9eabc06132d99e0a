//! Linear. It trusts the workspace's active members, and no guest or app.

mod api;
mod queries;

use anyhow::Result;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde_json::json;

use super::discussion::{Comment, Discussion};
use super::tracker::comments::{mark_in, marked, with_plain_command};
use super::tracker::{
    Change, Issue, Labelling, OutsideTracker, People, Tracker, is_ready_state, same_name,
    with_parent,
};
use crate::sys::config::TrackerSettings;
use crate::sys::error::hinted;
use crate::sys::git::digest;
use crate::tickets::pipeline::{Id, Position};
use api::Api;
use queries::{CommentReply, Entry, IssueReply, Listed, Named, User};

const CLOSED_STATES: [&str; 3] = ["completed", "canceled", "duplicate"];

pub struct Linear {
    api: Api,
    settings: TrackerSettings,
    people: People,
}

impl Linear {
    pub fn new(settings: &TrackerSettings) -> Result<Self> {
        Ok(Self {
            api: Api::new(settings.api_url.as_deref())?,
            settings: settings.clone(),
            people: People::default(),
        })
    }

    fn read(&self, issue: &Id) -> Result<IssueReply> {
        let mut found: IssueReply =
            self.api
                .ask(queries::ISSUE, &json!({"issue": issue}), "/issue")?;
        // Another team may be private, and the text is committed.
        let teams = self.settings.project_keys();
        let is_own =
            |team: &str| Some(team) == issue.project() || teams.iter().any(|own| own == team);
        found
            .parent
            .take_if(|parent| !parent.identifier.project().is_some_and(is_own));
        Ok(found)
    }

    fn history(&self, id: &Id, makes_ready: &dyn Fn(&Entry) -> bool) -> Result<Vec<Change>> {
        let mut history = Vec::new();
        for entry in
            self.api
                .nodes::<Entry>(queries::HISTORY, json!({"issue": id}), "/issue/history")?
        {
            let writers = entry.description_updated_by.iter().flatten().map(Some);
            let edits = entry.to_title.is_some()
                || entry.to_parent_id.is_some()
                || entry.updated_description == Some(true);
            history.push(Change {
                by: [entry.actor.as_ref()]
                    .into_iter()
                    .chain(writers)
                    .map(|user| self.name(user))
                    .collect::<Result<_>>()?,
                at: entry.created_at,
                made_ready: makes_ready(&entry),
                edited_at: edits.then_some(entry.updated_at),
            });
        }
        Ok(history)
    }

    fn name(&self, user: Option<&User>) -> Result<Option<String>> {
        let name = |user: &User| {
            self.people
                .name(&user.id, &user.display_name, || Ok(is_member(user)))
        };
        user.map(name).transpose()
    }
}

fn is_member(user: &User) -> bool {
    user.active && !user.guest && !user.app
}

/// Linear's editor puts a backslash before the punctuation that a person types, except in code.
fn unescaped(markdown: &str) -> String {
    regex!(r"(?s)(```.*?```|`[^`\n]*`)|\\([[:punct:]])")
        .replace_all(markdown, "$1$2")
        .into_owned()
}

/// A new UUID of version 4. Linear takes a comment with that id only once, however often it is sent.
fn comment_id(mark: &str) -> String {
    let hex = digest(format!(
        "{mark} {} {}",
        Timestamp::now(),
        std::process::id()
    ));
    format!(
        "{}-{}-4{}-8{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[12..15],
        &hex[15..18],
        &hex[18..30]
    )
}

impl Discussion for Linear {
    fn require_token(&self) -> Result<()> {
        self.api.require_key()
    }

    fn can_write(&self, user: &str) -> bool {
        self.people.trusts(user)
    }

    fn comments(&self, issue: &Id) -> Result<Vec<Comment>> {
        let mut all: Vec<CommentReply> = self.api.nodes(
            queries::COMMENTS,
            json!({"issue": issue}),
            "/issue/comments",
        )?;
        all.reverse();
        all.sort_by_key(|comment| comment.created_at);
        let comment = |CommentReply {
                           id,
                           body,
                           created_at,
                           edited_at,
                           user,
                       }| {
            let can_be_caf = user
                .as_ref()
                .is_some_and(|user| user.is_me || user.app || is_member(user));
            Ok(Comment {
                id,
                position: Position::Tracker(created_at.as_millisecond().unsigned_abs()),
                at: created_at,
                author: self.name(user.as_ref())?,
                by_bot: user.is_some_and(|user| user.app),
                mark: mark_in(&body).filter(|_| can_be_caf),
                body: unescaped(&with_plain_command(&body)),
                confidential: false,
                edited: edited_at.is_some(),
            })
        };
        all.into_iter().map(comment).collect()
    }

    fn comment(&self, issue: &Id, mark: &str, body: &str) -> Result<()> {
        let variables = json!({"id": comment_id(mark), "issueId": self.read(issue)?.id, "body": marked(body, mark)});
        self.api.create(queries::COMMENT, &variables, || {
            self.has_comment(issue, mark)
        })
    }
}

impl Tracker for Linear {
    fn issue(&self, id: &Id) -> Result<Issue> {
        let issue = self.read(id)?;
        let is_gone = issue.trashed == Some(true) || issue.archived_at.is_some();
        let mut body = issue.description.unwrap_or_default();
        if let Some(parent) = issue.parent {
            body = with_parent(
                &body,
                &parent.identifier,
                &parent.title,
                &parent.description.unwrap_or_default(),
            );
        }
        Ok(Issue {
            author: self.name(issue.creator.as_ref())?,
            title: issue.title,
            body,
            labels: issue
                .labels
                .nodes
                .into_iter()
                .map(|label| label.name)
                .collect(),
            open: !is_gone && !CLOSED_STATES.contains(&issue.state.kind.as_str()),
            url: Some(issue.url),
        })
    }

    fn labelling(&self, id: &Id, label: &str) -> Result<Option<Labelling>> {
        let issue = self.read(id)?;
        let is_it = |named: &Named| same_name(&named.name, label);
        let (has_label, in_state) = (
            issue.labels.nodes.iter().any(is_it),
            is_ready_state(&self.settings, &issue.state.name),
        );
        if !has_label && !in_state {
            return Ok(None);
        }
        let is_ready = |state: &Named| is_ready_state(&self.settings, &state.name);
        let mut history = self.history(id, &|entry| {
            (has_label && entry.added_labels.iter().flatten().any(is_it))
                || (in_state && entry.to_state.iter().any(is_ready))
        })?;
        if let Some(parent) = &issue.parent {
            history.extend(self.history(&parent.identifier, &|_| false)?);
        }
        Ok(Some(Labelling::from_history(
            self.name(issue.creator.as_ref())?,
            issue.created_at,
            &history,
        )))
    }

    fn ready_issues(&self, label: &str) -> Result<Vec<Id>> {
        let labelled = json!({"labels": {"some": {"name": {"eqIgnoreCase": label}}}});
        let in_state = self
            .settings
            .ready_state
            .iter()
            .map(|name| json!({"state": {"name": {"eqIgnoreCase": name}}}));
        let filter = json!({
            "team": {"key": {"in": self.settings.project_keys()}},
            "state": {"type": {"nin": CLOSED_STATES}},
            "or": Vec::from_iter(in_state.chain([labelled])),
        });
        let mut issues: Vec<Listed> =
            self.api
                .nodes(queries::ISSUES, json!({"filter": filter}), "/issues")?;
        issues.sort_by_key(|issue| issue.created_at);
        Ok(issues.into_iter().map(|issue| issue.identifier).collect())
    }

    fn try_issues(&self) -> Result<()> {
        self.api
            .ask::<String>(queries::VIEWER, &json!({}), "/viewer/id")
            .map(drop)
    }
}

impl OutsideTracker for Linear {
    fn description(&self) -> String {
        format!("Linear at {}", self.api.url())
    }

    fn states(&self, team: &str) -> Result<Vec<String>> {
        let filter = json!({"filter": {"team": {"key": {"eq": team}}}});
        match &self
            .api
            .nodes::<Named>(queries::STATES, filter, "/workflowStates")?[..]
        {
            [] => Err(hinted(
                format!("Linear has no team {team}, or the key may not see it"),
                "correct `tracker.projects` in caf.yaml",
            )),
            states => Ok(states.iter().map(|state| state.name.clone()).collect()),
        }
    }

    fn link(&self, issue: &Id, url: &str, title: &str) -> Result<()> {
        let variables = json!({"issueId": self.read(issue)?.id, "url": url, "title": title});
        self.api
            .ask::<IgnoredAny>(queries::LINK, &variables, "")
            .map(drop)
    }
}
