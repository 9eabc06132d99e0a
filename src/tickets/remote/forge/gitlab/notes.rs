//! The notes on an issue or a merge request. `on` is its path below the project.

use anyhow::Result;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::quick_actions::defused;
use super::{GitLab, User};
use crate::tickets::pipeline::Position;
use crate::tickets::remote::discussion::Comment;
use crate::tickets::remote::forge::{issues, marker};
use crate::tickets::remote::host::ReviewComment;
use crate::tickets::spec::SlashCommand;

const EDITOR: &str = "query($id: NoteID!) { note(id: $id) { lastEditedBy { id } } }";

#[derive(Deserialize)]
pub struct Note {
    id: u64,
    pub body: String,
    pub author: Option<User>,
    pub created_at: Timestamp,
    /// Also moved by a reaction, and by resolving.
    updated_at: Timestamp,
    /// GitLab's own line on something that the author did.
    pub system: bool,
    internal: Option<bool>,
    /// Only a thread's has it.
    resolved: Option<bool>,
    position: Option<Place>,
}

#[derive(Deserialize)]
struct Place {
    new_path: Option<String>,
    new_line: Option<u64>,
}

#[derive(Deserialize)]
struct Thread {
    notes: Vec<Note>,
}

impl Note {
    fn is_command(&self) -> bool {
        SlashCommand::parse(&self.body).is_some()
    }

    fn is_by_bot(&self) -> bool {
        self.author.as_ref().is_some_and(User::is_bot)
    }

    /// What an agent is told is committed, so it must not be internal.
    fn may_be_passed_on(&self) -> bool {
        !self.system && self.internal != Some(true)
    }
}

impl GitLab {
    /// Oldest first.
    pub(super) fn notes(&self, on: &str) -> Result<Vec<Note>> {
        let url = self.list_url(&format!("{on}/notes"), &[("sort", "asc")]);
        let mut notes: Vec<Note> = self.read(self.http.list(&url))?;
        notes.sort_by_key(|note| note.id);
        Ok(notes)
    }

    pub(super) fn comments(&self, on: &str) -> Result<Vec<Comment>> {
        let mut notes = self.notes(on)?;
        notes.retain(|note| note.may_be_passed_on() || (!note.system && note.is_command()));
        notes
            .into_iter()
            .map(|note| self.as_comment(note, Position::Comment))
            .collect()
    }

    /// GitLab posts a review's summary as a plain note, so every plain note counts as one.
    pub(super) fn summaries(&self, on: &str) -> Result<Vec<Comment>> {
        let mut notes = self.notes(on)?;
        notes.retain(|note| {
            note.may_be_passed_on()
                && note.resolved.is_none()
                && !note.is_command()
                && marker::id_in(&note.body).is_none()
        });
        notes
            .into_iter()
            .map(|note| self.as_comment(note, Position::Review))
            .collect()
    }

    fn as_comment(&self, note: Note, position: fn(u64) -> Position) -> Result<Comment> {
        let author = User::name(&note.author);
        let can_be_caf = || Ok(author.as_ref().is_some_and(|name| self.can_write(name)));
        let may_direct = SlashCommand::in_review(&note.body).is_some();
        let confidential = !note.may_be_passed_on();
        Ok(Comment {
            id: note.id.into(),
            position: position(note.id),
            at: note.created_at,
            mark: marker::mark(&note.body, can_be_caf)?,
            by_bot: note.is_by_bot(),
            edited: note.updated_at != note.created_at
                && (!may_direct || self.was_edited(note.id)?),
            confidential,
            author,
            body: match confidential {
                true => note.body.split_whitespace().take(1).collect(),
                false => note.body,
            },
        })
    }

    /// Only GraphQL tells. If it does not, the answer is yes.
    fn was_edited(&self, note: u64) -> Result<bool> {
        let url = format!("{}/api/graphql", self.site()).parse()?;
        let request =
            json!({"query": EDITOR, "variables": {"id": format!("gid://gitlab/Note/{note}")}});
        let reply = self.read(self.http.update(Method::POST, &url, &request))?;
        Ok(reply.pointer("/data/note/lastEditedBy") != Some(&Value::Null))
    }

    /// `is_there` is asked after a lost reply.
    pub(super) fn comment(
        &self,
        on: &str,
        mark: &str,
        body: &str,
        is_there: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        self.advice().require_token()?;
        let url = self.url(&format!("{on}/notes"));
        self.written(issues::post_comment(
            &self.http,
            &url,
            mark,
            &defused(body),
            is_there,
        ))
    }

    /// The notes of the threads that nobody has resolved, on the code or not.
    pub(super) fn unresolved(&self, on: &str) -> Result<Vec<ReviewComment>> {
        let url = self.list_url(&format!("{on}/discussions"), &[]);
        let threads: Vec<Thread> = self.read(self.http.list(&url))?;
        let mut notes = Vec::from_iter(threads.into_iter().flat_map(|thread| thread.notes));
        notes.retain(|note| {
            note.resolved == Some(false)
                && note.may_be_passed_on()
                && !note.is_command()
                && !note.is_by_bot()
                && marker::id_in(&note.body).is_none()
        });
        notes.sort_by_key(|note| note.id);
        let comment = |note: Note| {
            let (path, line) = note
                .position
                .map(|place| (place.new_path, place.new_line))
                .unwrap_or_default();
            ReviewComment {
                author: User::name(&note.author),
                path: path.unwrap_or("The whole change".into()),
                line,
                body: note.body,
            }
        };
        Ok(notes.into_iter().map(comment).collect())
    }
}
