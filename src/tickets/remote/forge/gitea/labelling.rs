//! Who put a label on an issue, and who has changed its text since.

use anyhow::Result;
use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;

use super::{API_PATH, Gitea};
use crate::tickets::pipeline::Id;
use crate::tickets::remote::discussion::Discussion;
use crate::tickets::remote::forge::accounts::User;
use crate::tickets::remote::forge::issues::{IssueReply, Label};
use crate::tickets::remote::tracker::Labelling;

#[derive(Deserialize)]
struct Event {
    id: u64,
    #[serde(rename = "type")]
    kind: String,
    user: Option<User>,
    body: String,
    label: Option<Label>,
    created_at: Timestamp,
}

impl Event {
    /// An event for a label that was taken off has no body.
    fn adds(&self, name: &str) -> bool {
        self.kind == "label"
            && self.body == "1"
            && self.label.as_ref().is_some_and(|label| label.is(name))
    }

    fn actor(&self) -> Option<String> {
        User::name(&self.user)
    }
}

#[derive(Deserialize)]
struct History {
    /// Newest first. The last one is the text as it was first written.
    results: Option<Vec<Version>>,
}

#[derive(Deserialize)]
struct Version {
    /// A line of a menu, in HTML.
    name: String,
}

impl Version {
    fn editor_and_time(&self) -> Option<(String, Timestamp)> {
        let line = Regex::new(r#"<strong>([\w.-]+)[ <].* datetime="([^"]+)""#).ok()?;
        let (_, [editor, time]) = line.captures(&self.name)?.extract();
        Some((editor.to_owned(), time.parse().ok()?))
    }
}

impl Gitea {
    pub(super) fn read_labelling(&self, number: &Id, label: &str) -> Result<Option<Labelling>> {
        let issue = IssueReply::read(&self.http, &self.repository, number)?;
        if !issue.has_label(label) {
            return Ok(None);
        }
        let events = self
            .unlinked_list(&format!("issues/{number}/timeline"), |event: &Event| {
                event.id
            })?;
        let Some(index) = events.iter().rposition(|event| event.adds(label)) else {
            return Ok(Some(Labelling {
                by: None,
                at: Timestamp::UNIX_EPOCH,
                later_editors: Vec::new(),
            }));
        };
        let (by, at) = (events[index].actor(), events[index].created_at);

        let renamings = events
            .iter()
            .filter(|event| event.kind == "change_title" && event.created_at >= at);
        let mut later_editors: Vec<_> = renamings.map(Event::actor).collect();
        match self.body_edits(number) {
            Some(edits) => later_editors.extend(
                edits
                    .into_iter()
                    .filter(|edit| edit.1 >= at)
                    .map(|edit| Some(edit.0)),
            ),
            None if self.may_hide_an_edit(&issue, &events[index..]) => later_editors.push(None),
            None => {}
        }
        Ok(Some(Labelling {
            by,
            at,
            later_editors,
        }))
    }

    /// The API has no edits of the body. The issue's web page has, but takes no token, so it must be public.
    fn body_edits(&self, number: &Id) -> Option<Vec<(String, Timestamp)>> {
        let mut url = self.http.url(&format!(
            "{}/issues/{number}/content-history/list",
            self.repository
        ));
        url.set_path(&url.path().replacen(API_PATH, "", 1));
        let versions = self
            .http
            .get::<History>(&url)
            .ok()?
            .results
            .unwrap_or_default();
        versions
            .iter()
            .rev()
            .skip(1)
            .map(Version::editor_and_time)
            .collect()
    }

    /// An edit changes the issue's time and leaves no event. Its author could cover that up with a comment.
    fn may_hide_an_edit(&self, issue: &IssueReply, label_and_later: &[Event]) -> bool {
        let author = User::name(&issue.user);
        if author.as_ref().is_some_and(|author| self.can_write(author)) {
            return false;
        }
        label_and_later
            .iter()
            .all(|event| Some(event.created_at) < issue.updated_at)
            || label_and_later.iter().any(|event| event.actor() == author)
    }
}
