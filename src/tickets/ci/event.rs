//! The event that started a CI run. It only says where to look: what happened there is read from the forge or the tracker.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::sys::ci;
use crate::sys::error::WithHint;
use crate::sys::process::variable;
use crate::tickets::pipeline::{Id, Key};
use crate::tickets::spec::SlashCommand;

#[derive(Debug, PartialEq)]
pub enum Event {
    /// Gitea does not say which label.
    Label {
        issue: Id,
        name: Option<String>,
    },
    /// On an issue or a pull request.
    Command {
        thread: Id,
        /// Its id, unless it is in a review.
        comment: Option<u64>,
    },
    Push(Key),
    /// A job of the repository's CI has failed on this ticket's branch.
    RedCi(Key),
    /// A dispatch, with the name that it gives.
    Named(String),
    Schedule,
    Other,
}

impl Event {
    /// `None` outside CI.
    pub fn of_this_run() -> Result<Option<Self>> {
        let Some(path) = variable("GITHUB_EVENT_PATH") else {
            return Ok(ci::system().is_polling().then_some(Self::Schedule));
        };
        let payload =
            (|| Ok::<_, anyhow::Error>(serde_json::from_slice(&std::fs::read(&path)?)?))();
        let payload = payload.with_context(|| format!("cannot read the event in {path}"));
        let name = variable("GITHUB_EVENT_NAME").unwrap_or_default();
        Ok(Some(
            Self::read(&name, &payload.hint("check GITHUB_EVENT_PATH")?).unwrap_or(Self::Other),
        ))
    }

    /// With no name, a dispatch looks around as a schedule does.
    fn named(name: &Value) -> Self {
        let name = name.as_str().map(str::trim).filter(|name| !name.is_empty());
        name.map_or(Self::Schedule, |name| Self::Named(name.to_owned()))
    }

    fn read(name: &str, event: &Value) -> Option<Self> {
        let (issue, pull, comment) = (&event["issue"], &event["pull_request"], &event["comment"]);
        match (name, event["action"].as_str().unwrap_or_default()) {
            ("issues" | "issue_label", "labeled" | "label_updated") => {
                let name = event["label"]["name"].as_str().map(str::to_owned);
                Some(Self::Label {
                    issue: issue["number"].as_u64()?.into(),
                    name,
                })
            }
            ("issue_comment" | "pull_request_comment", "created")
                if comment["user"]["type"] != "Bot" =>
            {
                let _ = SlashCommand::parse(comment["body"].as_str()?)?;
                Some(Self::Command {
                    thread: issue["number"].as_u64()?.into(),
                    comment: comment["id"].as_u64(),
                })
            }
            ("pull_request_review", "submitted") | (_, "reviewed")
                if event["sender"]["type"] != "Bot" =>
            {
                // Gitea has another name for each kind of review, and for the summary.
                let _ = SlashCommand::in_review(
                    event["review"]["body"]
                        .as_str()
                        .or(event["review"]["content"].as_str())?,
                )?;
                Some(Self::Command {
                    thread: pull["number"].as_u64()?.into(),
                    comment: None,
                })
            }
            ("push", _) if event["deleted"] != true => {
                Key::of_branch(event["ref"].as_str()?.strip_prefix("refs/heads/")?).map(Self::Push)
            }
            (
                "pull_request" | "pull_request_target" | "pull_request_sync",
                "synchronize" | "synchronized",
            ) => {
                let is_fork =
                    pull["head"]["repo"]["full_name"] != pull["base"]["repo"]["full_name"];
                Key::of_branch(pull["head"]["ref"].as_str().filter(|_| !is_fork)?).map(Self::Push)
            }
            ("workflow_run", "completed") => {
                let run = &event["workflow_run"];
                let is_own =
                    run["head_repository"]["full_name"] == event["repository"]["full_name"];
                let has_failed = run["conclusion"] == "failure" || run["conclusion"] == "timed_out";
                Key::of_branch(
                    run["head_branch"]
                        .as_str()
                        .filter(|_| is_own && has_failed)?,
                )
                .map(Self::RedCi)
            }
            ("workflow_dispatch", _) => Some(Self::named(&event["inputs"]["ticket"])),
            ("repository_dispatch", _) => Some(Self::named(&event["client_payload"]["ticket"])),
            ("schedule", _) => Some(Self::Schedule),
            _ => None,
        }
    }
}
