//! Finding, opening and updating a pull request. Its title makes it a Draft.

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, StatusCode};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Gitea, PAGE_SIZE};
use crate::tickets::pipeline::Id;
use crate::tickets::remote::forge::advice;
use crate::tickets::remote::host::{Proposal, PullRequest, PullState, same_text};
use crate::tickets::remote::http::Failure;

const DRAFT_TITLE: &str = "WIP: ";

#[derive(Serialize, Deserialize)]
pub(super) struct Pull {
    number: u64,
    html_url: String,
    state: String,
    merged: bool,
    closed_at: Option<jiff::Timestamp>,
    #[serde(default)]
    draft: bool,
    title: String,
    body: String,
    head: End,
    base: End,
    merge_base: String,
}

#[derive(Serialize, Deserialize)]
struct End {
    /// `ref` stops naming the branch once that is deleted.
    #[serde(rename = "label")]
    branch: String,
    repo_id: i64,
}

impl Pull {
    /// `None` if it comes from a fork, or was pushed to `refs/for/`, which takes no write access.
    fn branch(&self) -> Option<&str> {
        (self.head.repo_id == self.base.repo_id && !self.head.branch.is_empty())
            .then_some(&self.head.branch)
    }
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        let state = match pull.state.as_str() {
            _ if pull.merged => PullState::Merged,
            "open" => PullState::Open,
            _ => PullState::Closed,
        };
        let (branch, draft) = (
            pull.branch().map(str::to_owned),
            pull.draft || pull.title.starts_with(DRAFT_TITLE),
        );
        let (base_branch, base_commit) = (pull.base.branch, pull.merge_base);
        Self {
            id: pull.number.into(),
            state,
            url: pull.html_url,
            branch,
            base_branch,
            base_commit,
            draft,
            closed_at: pull.closed_at,
        }
    }
}

impl Gitea {
    pub(super) fn read_pull(&self, number: &Id) -> Result<Option<Pull>> {
        self.if_there(&format!("pulls/{number}"))
    }

    fn if_there<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.http.get(&self.url(path)) {
            Err(error) if Failure::is_refusal(&error, StatusCode::NOT_FOUND, "") => Ok(None),
            found => found.map(Some),
        }
    }

    /// Gitea finds one pull request by its two ends. An open one may still hide behind a closed one, or have
    /// been given another base, but only while its branch exists.
    pub(super) fn find_pull(&self, branch: &str, base: &str) -> Result<Option<Pull>> {
        let by_ends = self.if_there::<Pull>(&format!(
            "pulls/{}/{branch}",
            utf8_percent_encode(base, NON_ALPHANUMERIC)
        ))?;
        let by_ends = by_ends.filter(|pull| pull.branch() == Some(branch));
        if by_ends.as_ref().is_some_and(|pull| pull.state == "open")
            || self
                .if_there::<IgnoredAny>(&format!("branches/{branch}"))?
                .is_none()
        {
            return Ok(by_ends);
        }
        Ok(self.open_pull_of(branch)?.or(by_ends))
    }

    /// Gitea cannot filter the list by branch.
    fn open_pull_of(&self, branch: &str) -> Result<Option<Pull>> {
        let mut url = self.url("pulls");
        url.query_pairs_mut()
            .extend_pairs([("state", "open"), ("limit", PAGE_SIZE)]);
        let pulls = self.http.list::<Pull>(&url)?.into_iter();
        Ok(pulls
            .filter(|pull| pull.branch() == Some(branch))
            .max_by_key(|pull| pull.number))
    }

    pub(super) fn publish_pull(
        &self,
        existing: Option<&PullRequest>,
        proposal: &Proposal,
    ) -> Result<Pull> {
        let prefix = if proposal.draft { DRAFT_TITLE } else { "" };
        let pull: Pull = match existing {
            Some(existing) => self
                .http
                .get(&self.url(&format!("pulls/{}", existing.id)))?,
            None => self.open_pull(&format!("{prefix}{}", proposal.title), proposal)?,
        };
        if pull.state != "open" {
            return Err(advice::left_closed(&pull.html_url));
        }
        let title = format!(
            "{prefix}{}",
            regex!(r"(?i)^(WIP:|\[WIP\])\s*").replace(&pull.title, "")
        );
        let body = (proposal.body)(&pull.body);
        if same_text(&pull.title, &title) && same_text(&pull.body, &body) {
            return Ok(pull);
        }
        let (url, text) = (
            self.url(&format!("pulls/{}", pull.number)),
            json!({"title": title, "body": body}),
        );
        Ok(serde_json::from_value(self.http.update(
            Method::PATCH,
            &url,
            &text,
        )?)?)
    }

    fn open_pull(
        &self,
        title: &str,
        Proposal {
            branch, base, body, ..
        }: &Proposal,
    ) -> Result<Pull> {
        let request = json!({"title": title, "body": body(""), "head": branch, "base": base});
        let find = || self.open_pull_of(branch);
        match self.http.create(&self.url("pulls"), &request, find) {
            Err(error) if Failure::is_refusal(&error, StatusCode::CONFLICT, "already exists") => {
                find()?.ok_or(error)
            }
            pull => pull,
        }
    }
}
