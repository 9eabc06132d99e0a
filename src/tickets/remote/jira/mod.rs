//! Jira Cloud. It trusts the people who can be assigned issues in the project: unlike their permissions,
//! any account may look that up.

mod api;
mod fields;
mod from_markdown;
mod replies;
mod to_markdown;

use anyhow::Result;
use serde_json::{Value, json};

use super::discussion::{Comment, Discussion};
use super::tracker::comments::{mark_in, marked, with_plain_command};
use super::tracker::{
    Change, Issue, Labelling, OutsideTracker, People, Tracker, is_ready_state, same_name,
    with_parent,
};
use crate::sys::config::TrackerSettings;
use crate::sys::text::shorten;
use crate::tickets::pipeline::{Id, Position};
use crate::tickets::spec::SlashCommand;
use api::Api;
use replies::{CommentReply, Entry, IssueReply, IssueType, Item, User};

/// Jira refuses more than 32,767 characters, and may count the markup.
const LONGEST_COMMENT: usize = 32_000;
const LONGEST_LINK_TITLE: usize = 250;

pub struct Jira {
    api: Api,
    settings: TrackerSettings,
    people: People,
}

impl Jira {
    pub fn new(settings: &TrackerSettings) -> Result<Self> {
        Ok(Self {
            api: Api::new(settings.api_url.as_deref())?,
            settings: settings.clone(),
            people: People::default(),
        })
    }

    fn read(&self, issue: &Id) -> Result<IssueReply> {
        self.api.get(
            &format!("issue/{issue}"),
            &[("fields", "*all,-comment,-worklog"), ("expand", "names")],
        )
    }

    fn history(
        &self,
        id: &Id,
        issue: &IssueReply,
        makes_ready: &dyn Fn(&Item) -> bool,
    ) -> Result<Vec<Change>> {
        let mut history = Vec::new();
        for Entry {
            author,
            created,
            items,
        } in self.api.list(&format!("issue/{id}/changelog"), "values")?
        {
            let made_ready = items.iter().any(makes_ready);
            let edits = items.iter().any(|item| issue.is_read(&item.field));
            let by = self.name(author.as_ref().filter(|_| made_ready || edits), id)?;
            history.push(Change {
                by: vec![by],
                at: created,
                made_ready,
                edited_at: edits.then_some(created),
            });
        }
        Ok(history)
    }

    fn name(&self, user: Option<&User>, issue: &Id) -> Result<Option<String>> {
        let (Some(user), Some(project)) = (user, issue.project()) else {
            return Ok(None);
        };
        let is_trusted = || {
            let query = [("project", project), ("accountId", &user.account_id)];
            let assignable = || self.api.get::<Vec<User>>("user/assignable/search", &query);
            Ok(user.active
                && user.account_type == "atlassian"
                && assignable()?
                    .iter()
                    .any(|found| found.account_id == user.account_id))
        };
        self.people
            .name(
                &format!("{} in {project}", user.account_id),
                &user.display_name,
                is_trusted,
            )
            .map(Some)
    }
}

/// For a string in JQL.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

impl Discussion for Jira {
    fn require_token(&self) -> Result<()> {
        self.api.require_login()
    }

    fn can_write(&self, user: &str) -> bool {
        self.people.trusts(user)
    }

    fn comments(&self, issue: &Id) -> Result<Vec<Comment>> {
        let mut all: Vec<CommentReply> = self
            .api
            .list(&format!("issue/{issue}/comment"), "comments")?;
        // What an agent is told is committed. Whoever writes a command means it for caf.
        all.retain(|comment| {
            let is_for_caf = || {
                let body = with_plain_command(&to_markdown::of(&comment.body));
                SlashCommand::parse(&body).is_some() || mark_in(&body).is_some()
            };
            (comment.visibility.is_none() && comment.public != Some(false)) || is_for_caf()
        });
        all.sort_by_key(|comment| comment.created);
        let own_account = self.api.own_account()?;
        let comment = |CommentReply {
                           id,
                           author: user,
                           body,
                           created,
                           updated,
                           ..
                       }| {
            let (author, body) = (self.name(user.as_ref(), issue)?, to_markdown::of(&body));
            let by_bot = user.as_ref().is_some_and(|user| user.account_type == "app");
            let can_be_caf = by_bot
                || user.is_some_and(|user| user.account_id == own_account)
                || author.as_ref().is_some_and(|name| self.can_write(name));
            Ok(Comment {
                // The forge numbers its comments too.
                id: Id::try_from(json!(format!("jira-{id}"))).map_err(anyhow::Error::msg)?,
                position: Position::Tracker(created.as_millisecond().unsigned_abs()),
                at: created,
                author,
                by_bot,
                mark: mark_in(&body).filter(|_| can_be_caf),
                body: with_plain_command(&body),
                confidential: false,
                edited: updated != created,
            })
        };
        all.into_iter().map(comment).collect()
    }

    fn comment(&self, issue: &Id, mark: &str, body: &str) -> Result<()> {
        let mut room = LONGEST_COMMENT;
        let document = loop {
            let mut document = from_markdown::of(&shorten(body, room));
            // By itself, since the cut may leave a code block open.
            document.extend(from_markdown::of(&marked("", mark)));
            let document = json!({"type": "doc", "version": 1, "content": document});
            if document.to_string().len() <= LONGEST_COMMENT {
                break document;
            }
            room = room * 3 / 4;
        };
        self.api.create(
            &format!("issue/{issue}/comment"),
            // A service desk would show it to the customer. Other projects ignore this.
            &json!({"body": document, "properties": [{"key": "sd.public.comment", "value": {"internal": true}}]}),
            || self.has_comment(issue, mark),
        )
    }
}

impl Tracker for Jira {
    fn issue(&self, id: &Id) -> Result<Issue> {
        let issue = self.read(id)?;
        let mut body = issue.text();
        if let Some(key) = issue.parent_of_subtask() {
            let parent = self.read(key)?;
            body = with_parent(&body, key, &parent.fields.summary, &parent.text());
        }
        let fields = issue.fields;
        Ok(Issue {
            author: self.name(fields.creator.as_ref(), id)?,
            title: fields.summary,
            body,
            labels: fields.labels,
            open: fields.status.status_category["key"] != "done",
            url: self.api.page_of(&id.to_string()),
        })
    }

    fn labelling(&self, id: &Id, label: &str) -> Result<Option<Labelling>> {
        let issue = self.read(id)?;
        let fields = &issue.fields;
        let has_label = fields.labels.iter().any(|name| same_name(name, label));
        let in_state = is_ready_state(&self.settings, &fields.status.name);
        if !has_label && !in_state {
            return Ok(None);
        }
        let lists_it = |all: &Option<String>| {
            all.iter()
                .flat_map(|all| all.split(' '))
                .any(|one| same_name(one, label))
        };
        let makes_ready = |item: &Item| match item.field.as_str() {
            "labels" => has_label && lists_it(&item.to_string) && !lists_it(&item.from_string),
            "status" => {
                in_state
                    && item
                        .to_string
                        .as_ref()
                        .is_some_and(|name| is_ready_state(&self.settings, name))
            }
            _ => false,
        };
        let mut history = self.history(id, &issue, &makes_ready)?;
        if let Some(key) = issue.parent_of_subtask() {
            history.extend(self.history(key, &self.read(key)?, &|_| false)?);
        }
        Ok(Some(Labelling::from_history(
            self.name(fields.creator.as_ref(), id)?,
            fields.created,
            &history,
        )))
    }

    fn ready_issues(&self, label: &str) -> Result<Vec<Id>> {
        let projects =
            Vec::from_iter(self.settings.project_keys().iter().map(|key| quoted(key))).join(", ");
        let state = self
            .settings
            .ready_state
            .as_ref()
            .map(|name| format!(" OR status = {}", quoted(name)));
        let ready = format!("labels = {}{}", quoted(label), state.unwrap_or_default());
        self.api.search(&format!(
            "project in ({projects}) AND statusCategory != Done AND ({ready}) ORDER BY created ASC"
        ))
    }

    fn try_issues(&self) -> Result<()> {
        let own_account = self.api.own_account()?;
        self.settings.project_keys().iter().try_for_each(|project| {
            self.states(project)?;
            let query = [("project", project.as_str()), ("accountId", own_account)];
            self.api
                .get::<Vec<User>>("user/assignable/search", &query)
                .map(drop)
        })
    }
}

impl OutsideTracker for Jira {
    fn description(&self) -> String {
        format!("Jira at {}", self.api.site())
    }

    fn states(&self, project: &str) -> Result<Vec<String>> {
        let types: Vec<IssueType> = self.api.get(&format!("project/{project}/statuses"), &[])?;
        Ok(types
            .into_iter()
            .flat_map(|kind| kind.statuses)
            .map(|status| status.name)
            .collect())
    }

    fn link(&self, issue: &Id, url: &str, title: &str) -> Result<()> {
        let link = json!({"globalId": url, "object": {"url": url, "title": shorten(title, LONGEST_LINK_TITLE)}});
        self.api.update(&format!("issue/{issue}/remotelink"), &link)
    }
}
