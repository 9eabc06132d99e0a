//! Finding, opening and updating a pull request, and switching it between Draft and ready.

use anyhow::Result;
use reqwest::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{GitHub, site_of};
use crate::sys::error::hinted;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::forge::advice;
use crate::tickets::remote::host::{Proposal, PullRequest, PullState, same_text};
use crate::tickets::remote::http::Failure;

/// What stands in for a Draft where GitHub refuses one.
const NOT_READY_TITLE: &str = "[NOT READY] ";
const NOT_READY_LINE: &str =
    "**Not ready: do not merge.** GitHub would not make this pull request a Draft.\n\n";

#[derive(Serialize, Deserialize)]
pub(super) struct Pull {
    number: u64,
    node_id: String,
    html_url: String,
    state: String,
    merged_at: Option<String>,
    closed_at: Option<jiff::Timestamp>,
    #[serde(default)]
    draft: bool,
    title: String,
    body: Option<String>,
    head: End,
    base: Base,
}

#[derive(Serialize, Deserialize)]
struct Base {
    #[serde(rename = "ref")]
    branch: String,
    sha: String,
    repo: Option<Repository>,
}

#[derive(Serialize, Deserialize)]
struct End {
    #[serde(rename = "ref")]
    branch: String,
    /// `None` for a deleted fork.
    repo: Option<Repository>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Repository {
    full_name: String,
}

impl Pull {
    fn is_open(&self) -> bool {
        self.state == "open"
    }

    fn is_titled_not_ready(&self) -> bool {
        self.title.starts_with(NOT_READY_TITLE)
    }

    fn says(&self, title: &str, body: &str) -> bool {
        same_text(&self.title, title) && same_text(self.body.as_deref().unwrap_or_default(), body)
    }
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        let state = match pull.merged_at {
            Some(_) => PullState::Merged,
            None if pull.is_open() => PullState::Open,
            None => PullState::Closed,
        };
        let draft = pull.draft || pull.is_titled_not_ready();
        let branch = (pull.head.repo == pull.base.repo).then_some(pull.head.branch);
        let (base_branch, base_commit) = (pull.base.branch, pull.base.sha);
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

/// The title and body, for a pull request that is a Draft or is not, and that says `title` and `body` so far.
fn wording(proposal: &Proposal, is_draft: bool, title: &str, body: &str) -> (String, String) {
    let (prefix, line) = if proposal.draft && !is_draft {
        (NOT_READY_TITLE, NOT_READY_LINE)
    } else {
        ("", "")
    };
    let body = body
        .strip_prefix(NOT_READY_LINE.trim_end())
        .map_or(body, str::trim_start);
    (
        format!("{prefix}{}", title.trim_start_matches(NOT_READY_TITLE)),
        format!("{line}{}", (proposal.body)(body)),
    )
}

impl GitHub {
    pub(super) fn find_pull(&self, branch: &str) -> Result<Option<Pull>> {
        let owner = self.repository.split('/').next().unwrap_or_default();
        let url = self.list_url(
            "pulls",
            &[("head", &format!("{owner}:{branch}")), ("state", "all")],
        );
        let pulls = self.http.list::<Pull>(&url)?.into_iter();
        let ours =
            pulls.filter(|pull| pull.head.branch == branch && pull.head.repo == pull.base.repo);
        Ok(ours.max_by_key(|pull| (pull.is_open(), pull.number)))
    }

    pub(super) fn read_pull(&self, number: &Id) -> Result<Pull> {
        self.http.get(&self.url(&format!("pulls/{number}")))
    }

    pub(super) fn publish_pull(
        &self,
        existing: Option<&PullRequest>,
        proposal: &Proposal,
    ) -> Result<Pull> {
        let pull = match existing {
            Some(existing) => self.read_pull(&existing.id)?,
            None => self.open_pull(proposal, proposal.draft)?,
        };
        if !pull.is_open() {
            return Err(advice::left_closed(&pull.html_url));
        }
        self.bring_in_line(pull, proposal)
    }

    fn open_pull(&self, proposal: &Proposal, draft: bool) -> Result<Pull> {
        let (title, body) = wording(proposal, draft, proposal.title, "");
        let Proposal { branch, base, .. } = proposal;
        let request =
            json!({"title": title, "body": body, "head": branch, "base": base, "draft": draft});
        let find = || Ok(self.find_pull(branch)?.filter(Pull::is_open));
        self.http
            .create(&self.url("pulls"), &request, find)
            .or_else(|error| {
                let refused = |status, words| Failure::is_refusal(&error, status, words);
                if draft && refused(StatusCode::UNPROCESSABLE_ENTITY, "draft pull requests") {
                    self.open_pull(proposal, false)
                } else if refused(StatusCode::UNPROCESSABLE_ENTITY, "already exists") {
                    find()?.ok_or(error)
                } else if refused(StatusCode::FORBIDDEN, "not permitted to create") {
                    Err(hinted(error, self.how_to_allow_actions(proposal)))
                } else {
                    Err(error)
                }
            })
    }

    fn how_to_allow_actions(&self, Proposal { branch, base, .. }: &Proposal) -> String {
        format!(
            "turn on \"Allow GitHub Actions to create and approve pull requests\" under Settings > Actions > General, \
             or open it yourself at {}/{}/compare/{base}...{branch}?expand=1 and then repeat `caf open-pr`",
            site_of(self.http.root()),
            self.repository,
        )
    }

    /// Becomes a Draft first and ready last, so that a failure in between never leaves it looking ready.
    fn bring_in_line(&self, mut pull: Pull, proposal: &Proposal) -> Result<Pull> {
        if proposal.draft && !pull.draft && !pull.is_titled_not_ready() {
            // GitHub words this refusal in several ways, and the title stands in after any of them.
            pull.draft = self.mutate("convertPullRequestToDraft", &pull)?.is_none();
        }
        let (title, body) = wording(
            proposal,
            pull.draft,
            &pull.title,
            pull.body.as_deref().unwrap_or_default(),
        );
        if !pull.says(&title, &body) {
            let url = self.url(&format!("pulls/{}", pull.number));
            self.http
                .update(Method::PATCH, &url, &json!({"title": title, "body": body}))?;
            (pull.title, pull.body) = (title, Some(body));
        }
        if pull.draft && !proposal.draft {
            if let Some(refusal) = self.mutate("markPullRequestReadyForReview", &pull)? {
                return Err(hinted(
                    format!("GitHub would not mark {} ready: {refusal}", pull.html_url),
                    "check that the token has `contents: write` and `pull-requests: write`, then repeat `caf open-pr`",
                ));
            }
            pull.draft = false;
        }
        Ok(pull)
    }

    /// REST cannot change `draft`. Gives GraphQL's refusal, if any.
    fn mutate(&self, mutation: &str, pull: &Pull) -> Result<Option<String>> {
        let query = format!(
            "mutation($id: ID!) {{ {mutation}(input: {{pullRequestId: $id}}) {{ pullRequest {{ isDraft }} }} }}"
        );
        Ok(self.graphql(&query, &json!({"id": pull.node_id}))?.err())
    }
}
