//! A project's issues, and who made one ready.

use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{GitLab, User};
use crate::sys::error::hinted;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::discussion::{Comment, Discussion};
use crate::tickets::remote::forge::issues::Label;
use crate::tickets::remote::tracker::{Issue, Labelling, Tracker, same_name};

pub struct Issues(pub Rc<GitLab>);

#[derive(Deserialize)]
struct IssueReply {
    iid: u64,
    title: String,
    description: Option<String>,
    state: String,
    labels: Vec<String>,
    author: Option<User>,
    confidential: bool,
}

#[derive(Deserialize)]
struct LabelEvent {
    id: u64,
    user: Option<User>,
    created_at: Timestamp,
    /// `None` once it is deleted.
    label: Option<Label>,
    action: String,
}

impl Discussion for Issues {
    fn require_token(&self) -> Result<()> {
        self.0.advice().require_token()
    }

    fn can_write(&self, user: &str) -> bool {
        self.0.can_write(user)
    }

    fn comments(&self, on: &Id) -> Result<Vec<Comment>> {
        self.0.comments(&format!("issues/{on}"))
    }

    fn comment(&self, on: &Id, mark: &str, body: &str) -> Result<()> {
        self.0.comment(&format!("issues/{on}"), mark, body, || {
            self.has_comment(on, mark)
        })
    }
}

impl Tracker for Issues {
    fn issue(&self, id: &Id) -> Result<Issue> {
        let gitlab = &self.0;
        let issue: IssueReply =
            gitlab.read(gitlab.http.get(&gitlab.url(&format!("issues/{id}"))))?;
        if issue.confidential {
            return Err(hinted(
                format!("issue #{id} is confidential, and caf commits a ticket's text"),
                "make it public, or give what may be shown with `--ticket FILE`",
            ));
        }
        Ok(Issue {
            title: issue.title,
            body: issue.description.unwrap_or_default(),
            labels: issue.labels,
            open: issue.state == "opened",
            author: User::name(&issue.author),
            url: None,
        })
    }

    fn labelling(&self, id: &Id, label: &str) -> Result<Option<Labelling>> {
        if !self
            .issue(id)?
            .labels
            .iter()
            .any(|name| same_name(name, label))
        {
            return Ok(None);
        }
        let gitlab = &self.0;
        let url = gitlab.list_url(&format!("issues/{id}/resource_label_events"), &[]);
        let events: Vec<LabelEvent> = gitlab.read(gitlab.http.list(&url))?;
        let adds_it = |event: &&LabelEvent| {
            event.action == "add" && event.label.as_ref().is_some_and(|one| one.is(label))
        };
        let latest = events.iter().filter(adds_it).max_by_key(|event| event.id);
        let (by, at) = latest.map_or((None, Timestamp::UNIX_EPOCH), |event| {
            (User::name(&event.user), event.created_at)
        });
        // The REST API tells of an edit only in such a note. One that also ticks a box gets only the note of that.
        let tells_of_edit =
            regex!(r"^(<\w+>)?(changed (the description|title)|marked the (task|checklist item))");
        let mut edits = gitlab.notes(&format!("issues/{id}"))?;
        edits.retain(|note| {
            note.system && note.created_at >= at && tells_of_edit.is_match(&note.body)
        });
        let later_editors = edits.iter().map(|note| User::name(&note.author)).collect();
        Ok(Some(Labelling {
            by,
            at,
            later_editors,
        }))
    }

    fn ready_issues(&self, label: &str) -> Result<Vec<Id>> {
        let query = [("labels", label), ("state", "opened"), ("sort", "asc")];
        let issues: Vec<IssueReply> = self
            .0
            .read(self.0.http.list(&self.0.list_url("issues", &query)))?;
        Ok(issues.iter().map(|issue| issue.iid.into()).collect())
    }

    fn try_issues(&self) -> Result<()> {
        self.0
            .read(self.0.http.get::<IgnoredAny>(&self.0.url("issues")))
            .map(drop)
    }
}
