//! Who labelled an issue, and who has changed a text since.

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::GitHub;
use super::graphql::Actor;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::forge::accounts::User;
use crate::tickets::remote::forge::issues::{IssueReply, Label};
use crate::tickets::remote::tracker::Labelling;

const BODY_EDITS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    userContentEdits(first: 100, after: $after) {
      nodes { editedAt editor { __typename login } }
      pageInfo { hasNextPage endCursor }
    }
  } }
}";

const LAST_EDIT: &str =
    "query($id: ID!) { node(id: $id) { ... on IssueComment { lastEditedAt } } }";

#[derive(Deserialize)]
struct Event {
    event: String,
    actor: Option<User>,
    created_at: Timestamp,
    label: Option<Label>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edit {
    edited_at: Timestamp,
    editor: Option<Actor>,
}

impl Event {
    fn by(&self) -> Option<String> {
        User::name(&self.actor)
    }
}

impl GitHub {
    /// A comment's `updated_at` also moves when nobody edits it. If GitHub will not say, it counts as edited.
    pub(super) fn was_edited(&self, comment_node: &str) -> Result<bool> {
        let data = self
            .graphql(LAST_EDIT, &json!({"id": comment_node}))?
            .unwrap_or_default();
        Ok(data.pointer("/node/lastEditedAt") != Some(&Value::Null))
    }

    pub(super) fn read_labelling(&self, number: &Id, label: &str) -> Result<Option<Labelling>> {
        if !IssueReply::read(&self.http, &self.repository, number)?.has_label(label) {
            return Ok(None);
        }
        let events: Vec<Event> = self
            .http
            .list(&self.list_url(&format!("issues/{number}/events"), &[]))?;
        let about_it = events
            .iter()
            .filter(|event| event.label.as_ref().is_some_and(|own| own.is(label)));
        let latest = about_it
            .max_by_key(|event| event.created_at)
            .filter(|event| event.event == "labeled");
        // A label that was renamed since has no event under its new name.
        let (by, at) = latest.map_or((None, Timestamp::UNIX_EPOCH), |event| {
            (event.by(), event.created_at)
        });

        let renames = events
            .iter()
            .filter(|event| event.event == "renamed" && event.created_at >= at)
            .map(Event::by);
        let edits: Vec<Edit> = self.nodes(
            BODY_EDITS,
            self.numbered(number),
            "/repository/issue/userContentEdits",
        )?;
        let edits = edits
            .into_iter()
            .filter(|edit| edit.edited_at >= at)
            .map(|edit| edit.editor.map(Actor::login));
        Ok(Some(Labelling {
            by,
            at,
            later_editors: renames.chain(edits).collect(),
        }))
    }
}
