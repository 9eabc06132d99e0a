//! GitHub and GitHub Enterprise.

mod graphql;
mod history;
mod inspect;
mod pulls;
mod reviews;

use anyhow::Result;
use reqwest::{StatusCode, Url};

use super::accounts::{Access, Accounts};
use super::advice::Advice;
use super::commits::ForgeCommits;
use super::credentials;
use super::issues::{self, IssueReply};
use super::remote::Remote;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::discussion::{Comment, Discussion};
use crate::tickets::remote::host::{Commits, Host, Inspect, Proposal, PullRequest, ReviewComment};
use crate::tickets::remote::http::{self, Failure, Http};
use crate::tickets::remote::tracker::{Issue, Labelling, Tracker};
use serde::de::IgnoredAny;

pub const PUBLIC_SITE: &str = "https://github.com";
/// Where Enterprise Server has its REST API. GitHub's own servers have it on an `api.` host.
const SERVER_API_PATH: &str = "/api/v3";
const SET_TOKEN: &str =
    "set GITHUB_TOKEN or GH_TOKEN, for example with `export GH_TOKEN=$(gh auth token)`";

pub fn api_of(site: &str) -> String {
    if site == PUBLIC_SITE || site.ends_with(".ghe.com") {
        site.replacen("://", "://api.", 1)
    } else {
        format!("{site}{SERVER_API_PATH}")
    }
}

pub fn site_of(api: &Url) -> String {
    let origin = api.origin().ascii_serialization();
    if api.path() == "/" {
        origin.replacen("://api.", "://", 1)
    } else {
        origin
    }
}

pub struct GitHub {
    http: Http,
    /// `owner/name`.
    repository: String,
    remote: Option<Remote>,
    accounts: Accounts,
}

impl GitHub {
    pub fn new(api: Url, repository: String, remote: Option<Remote>) -> Self {
        let token = http::token(&["GITHUB_TOKEN", "GH_TOKEN"]);
        Self {
            http: Http::of_forge(api, token),
            repository,
            remote,
            accounts: Accounts::default(),
        }
    }

    fn url(&self, path: &str) -> Url {
        self.http.url(&format!("repos/{}/{path}", self.repository))
    }

    fn list_url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.url(path);
        url.query_pairs_mut()
            .extend_pairs(query)
            .append_pair("per_page", "100");
        url
    }

    fn advice(&self) -> Advice<'_> {
        Advice {
            forge: "GitHub",
            set_token: SET_TOKEN,
            token: self.http.token(),
            repository: &self.repository,
        }
    }
}

impl Discussion for GitHub {
    fn require_token(&self) -> Result<()> {
        self.advice().require_token()
    }

    fn can_write(&self, user: &str) -> bool {
        let url = self.url(&format!("collaborators/{user}/permission"));
        self.accounts
            .is_writer(user, || Ok(self.http.get::<Access>(&url)?.allows_pushing()))
    }

    fn comments(&self, number: &Id) -> Result<Vec<Comment>> {
        let url = self.list_url(&format!("issues/{number}/comments"), &[]);
        let comments = issues::read_comments(self, &self.http, &self.accounts, &url, |node| {
            self.was_edited(node)
        });
        self.advice().explained("issues: read", comments)
    }

    fn comment(&self, number: &Id, id: &str, body: &str) -> Result<()> {
        self.require_token()?;
        let url = self.url(&format!("issues/{number}/comments"));
        let posted =
            issues::post_comment(&self.http, &url, id, body, || self.has_comment(number, id));
        self.advice().explained("issues: write", posted)
    }
}

impl Tracker for GitHub {
    fn issue(&self, number: &Id) -> Result<Issue> {
        self.advice()
            .explained(
                "issues: read",
                IssueReply::read(&self.http, &self.repository, number),
            )
            .map(Issue::from)
    }

    fn labelling(&self, number: &Id, label: &str) -> Result<Option<Labelling>> {
        self.advice()
            .explained("issues: read", self.read_labelling(number, label))
    }

    fn try_issues(&self) -> Result<()> {
        self.advice()
            .explained(
                "issues: read",
                self.http.get::<IgnoredAny>(&self.url("issues")),
            )
            .map(drop)
    }
}

impl Host for GitHub {
    fn git_credentials(&self) -> Vec<(String, String)> {
        credentials::lend(
            self.remote.as_ref(),
            &site_of(self.http.root()),
            self.http.token(),
        )
    }

    fn pull_request_by_id(&self, number: &Id) -> Result<Option<PullRequest>> {
        match self.read_pull(number) {
            Err(error) if Failure::is_refusal(&error, StatusCode::NOT_FOUND, "") => Ok(None),
            pull => Ok(Some(
                self.advice().explained("pull-requests: read", pull)?.into(),
            )),
        }
    }

    fn unresolved_review_comments(&self, number: &Id) -> Result<Vec<ReviewComment>> {
        self.advice()
            .explained("pull-requests: read", self.read_unresolved(number))
    }

    fn review_summaries(&self, number: &Id) -> Result<Vec<Comment>> {
        self.advice()
            .explained("pull-requests: read", self.read_summaries(number))
    }

    fn pull_request(&self, branch: &str, _base: &str) -> Result<Option<PullRequest>> {
        Ok(self
            .advice()
            .explained("pull-requests: read", self.find_pull(branch))?
            .map(PullRequest::from))
    }

    fn publish(
        &self,
        existing: Option<&PullRequest>,
        proposal: &Proposal,
    ) -> Result<Option<PullRequest>> {
        self.require_token()?;
        Ok(Some(
            self.advice()
                .explained(
                    "pull-requests: write",
                    self.publish_pull(existing, proposal),
                )?
                .into(),
        ))
    }

    fn commits(&self) -> Option<Box<dyn Commits + '_>> {
        Some(Box::new(ForgeCommits {
            http: &self.http,
            advice: self.advice(),
            files: format!("{}/{}/blob", site_of(self.http.root()), self.repository),
            is_gitea: false,
            to_write: "statuses: write",
            to_read: "actions: read`, `checks: read` and `statuses: read",
        }))
    }

    fn inspect(&self) -> Option<&dyn Inspect> {
        Some(self)
    }
}
