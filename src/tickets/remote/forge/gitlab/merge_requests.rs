//! Finding, opening and updating a merge request. Its title makes it a Draft.

use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use reqwest::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::quick_actions::{defused, restored};
use super::{GitLab, encoded};
use crate::sys::config::ForgeKind;
use crate::sys::text::shorten;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::discussion::{Comment, Discussion};
use crate::tickets::remote::forge::{advice, credentials};
use crate::tickets::remote::host::{
    Commits, Host, Inspect, Proposal, Protection, PullRequest, PullState, ReviewComment, same_text,
};
use crate::tickets::remote::http::Failure;

const DRAFT_TITLE: &str = "Draft: ";
/// GitLab takes 255, with that prefix.
const TITLE_CHARS: usize = 240;

pub struct MergeRequests(pub Rc<GitLab>);

#[derive(Serialize, Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    state: String,
    draft: bool,
    title: String,
    description: Option<String>,
    source_branch: String,
    target_branch: String,
    source_project_id: Option<u64>,
    target_project_id: u64,
    closed_at: Option<Timestamp>,
    merged_at: Option<Timestamp>,
    updated_at: Timestamp,
    /// A list leaves them out.
    #[serde(default)]
    diff_refs: Value,
}

#[derive(Deserialize)]
struct Branch {
    protected: bool,
    can_push: bool,
    developers_can_merge: bool,
}

impl From<MergeRequest> for PullRequest {
    fn from(request: MergeRequest) -> Self {
        let is_own = request.source_project_id == Some(request.target_project_id);
        Self {
            id: request.iid.into(),
            url: request.web_url,
            state: match &*request.state {
                "opened" => PullState::Open,
                "merged" => PullState::Merged,
                _ => PullState::Closed,
            },
            branch: is_own.then_some(request.source_branch),
            base_branch: request.target_branch,
            base_commit: request.diff_refs["base_sha"]
                .as_str()
                .unwrap_or_default()
                .into(),
            draft: request.draft,
            // Both times are missing from some, such as imported ones.
            closed_at: (request.state != "opened").then(|| {
                request
                    .merged_at
                    .or(request.closed_at)
                    .unwrap_or(request.updated_at)
            }),
        }
    }
}

impl MergeRequests {
    fn get(&self, id: &Id) -> Result<MergeRequest> {
        self.0
            .http
            .get(&self.0.url(&format!("merge_requests/{id}")))
    }

    /// The open one, else the latest. A fork's branch may have the same name.
    fn of_branch(&self, branch: &str) -> Result<Option<MergeRequest>> {
        let url = self
            .0
            .list_url("merge_requests", &[("source_branch", branch)]);
        let mut all: Vec<MergeRequest> = self.0.http.list(&url)?;
        all.retain(|one| one.source_project_id == Some(one.target_project_id));
        Ok(all
            .into_iter()
            .max_by_key(|one| (one.state == "opened", one.iid)))
    }

    fn open(&self, title: &str, proposal: &Proposal) -> Result<MergeRequest> {
        let request = json!({
            "source_branch": proposal.branch,
            "target_branch": proposal.base,
            "title": title,
            "description": defused(&(proposal.body)("")),
        });
        let find = || {
            Ok(self
                .of_branch(proposal.branch)?
                .filter(|one| one.state == "opened"))
        };
        match self
            .0
            .http
            .create(&self.0.url("merge_requests"), &request, find)
        {
            Err(error) if Failure::is_refusal(&error, StatusCode::CONFLICT, "") => {
                find()?.ok_or(error)
            }
            opened => opened,
        }
    }

    fn bring_in_line(
        &self,
        existing: Option<&PullRequest>,
        proposal: &Proposal,
    ) -> Result<MergeRequest> {
        let prefix = if proposal.draft { DRAFT_TITLE } else { "" };
        let present = match existing {
            Some(existing) => self.get(&existing.id)?,
            None => self.open(
                &format!("{prefix}{}", shorten(proposal.title, TITLE_CHARS)),
                proposal,
            )?,
        };
        if present.state != "opened" {
            return Err(advice::left_closed(&present.web_url));
        }
        let bare = regex!(r"(?i)^((draft:|\[draft\]|\(draft\))\s*)+").replace(&present.title, "");
        let (title, text) = (
            format!("{prefix}{bare}"),
            present.description.as_deref().unwrap_or_default(),
        );
        let description = defused(&(proposal.body)(&restored(text)));
        if same_text(&present.title, &title) && same_text(text, &description) {
            return Ok(present);
        }
        let url = self.0.url(&format!("merge_requests/{}", present.iid));
        let changed = self.0.http.update(
            Method::PUT,
            &url,
            &json!({"title": title, "description": description}),
        )?;
        self.0.http.read(&url, changed)
    }
}

impl Discussion for MergeRequests {
    fn require_token(&self) -> Result<()> {
        self.0.advice().require_token()
    }

    fn can_write(&self, user: &str) -> bool {
        self.0.can_write(user)
    }

    fn comments(&self, on: &Id) -> Result<Vec<Comment>> {
        self.0.comments(&format!("merge_requests/{on}"))
    }

    fn comment(&self, on: &Id, mark: &str, body: &str) -> Result<()> {
        self.0
            .comment(&format!("merge_requests/{on}"), mark, body, || {
                self.has_comment(on, mark)
            })
    }
}

impl Host for MergeRequests {
    fn git_credentials(&self) -> Vec<(String, String)> {
        let GitLab { http, remote, .. } = &*self.0;
        credentials::lend(
            remote.as_ref(),
            &http.root().origin().ascii_serialization(),
            http.token(),
        )
    }

    fn starts_runs(&self) -> bool {
        false
    }

    fn has_missed(&self, commit: &str) -> Result<bool> {
        Ok(!self.0.has_own_status(commit)?)
    }

    fn head_ref(&self, id: &Id) -> String {
        format!("refs/merge-requests/{id}/head")
    }

    fn pull_request_by_id(&self, id: &Id) -> Result<Option<PullRequest>> {
        match self.get(id) {
            Err(error) if Failure::is_refusal(&error, StatusCode::NOT_FOUND, "") => Ok(None),
            found => Ok(Some(self.0.read(found)?.into())),
        }
    }

    fn unresolved_review_comments(&self, id: &Id) -> Result<Vec<ReviewComment>> {
        self.0.unresolved(&format!("merge_requests/{id}"))
    }

    fn review_summaries(&self, id: &Id) -> Result<Vec<Comment>> {
        self.0.summaries(&format!("merge_requests/{id}"))
    }

    fn pull_request(&self, branch: &str, _base: &str) -> Result<Option<PullRequest>> {
        Ok(self.0.read(self.of_branch(branch))?.map(PullRequest::from))
    }

    fn publish(
        &self,
        existing: Option<&PullRequest>,
        proposal: &Proposal,
    ) -> Result<Option<PullRequest>> {
        self.require_token()?;
        Ok(Some(
            self.0
                .written(self.bring_in_line(existing, proposal))?
                .into(),
        ))
    }

    fn inspect(&self) -> Option<&dyn Inspect> {
        Some(self)
    }

    fn commits(&self) -> Option<Box<dyn Commits + '_>> {
        Some(Box::new(&*self.0))
    }
}

impl Inspect for MergeRequests {
    fn kind(&self) -> ForgeKind {
        ForgeKind::Gitlab
    }

    fn description(&self) -> String {
        format!("{} on GitLab at {}", self.0.project, self.0.http.root())
    }

    fn protection(&self, branch: &str) -> Result<Protection> {
        let url = self
            .0
            .url(&format!("repository/branches/{}", encoded(branch)));
        let branch: Branch = self.0.http.get(&url)?;
        let is_closed = branch.protected && !branch.can_push && !branch.developers_can_merge;
        Ok(if is_closed {
            Protection::NeedsMaintainer
        } else {
            Protection::Open
        })
    }
}
