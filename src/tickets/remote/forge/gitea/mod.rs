//! Gitea, and Forgejo, which shares its API.

mod access;
mod inspect;
mod labelling;
mod pulls;
mod reviews;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use reqwest::Url;
use serde::de::DeserializeOwned;

use super::accounts::Accounts;
use super::advice::Advice;
use super::commits::ForgeCommits;
use super::credentials;
use super::issues::{self, IssueReply};
use super::remote::Remote;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::discussion::{Comment, Discussion};
use crate::tickets::remote::host::{Commits, Host, Inspect, Proposal, PullRequest, ReviewComment};
use crate::tickets::remote::http::{self, Http, MAX_PAGES};
use crate::tickets::remote::tracker::{Issue, Labelling, Tracker};
use serde::de::IgnoredAny;

pub const PUBLIC_SITES: [&str; 2] = ["https://codeberg.org", "https://gitea.com"];
const API_PATH: &str = "/api/v1";
/// The most that Gitea gives by default.
const PAGE_SIZE: &str = "50";
const SET_TOKEN: &str = "set GITEA_TOKEN to an access token from Settings > Applications";

pub fn api_of(remote: &Remote) -> String {
    format!("{}{}{API_PATH}", remote.site(), remote.folder())
}

pub fn is_api(address: &str) -> bool {
    address.trim_end_matches('/').ends_with(API_PATH)
}

pub struct Gitea {
    http: Http,
    /// `owner/name`.
    repository: String,
    remote: Option<Remote>,
    accounts: Accounts,
}

impl Gitea {
    /// GITHUB_TOKEN is this forge's only `in_own_actions`. Anywhere else it is GitHub's, and must not come here.
    pub fn new(api: Url, repository: String, remote: Option<Remote>, in_own_actions: bool) -> Self {
        let token = http::token(if in_own_actions {
            &["GITEA_TOKEN", "GITHUB_TOKEN"]
        } else {
            &["GITEA_TOKEN"]
        });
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

    /// A list whose replies name no next page, in the order of `id`. Asked for no page, Gitea 1.25 gives all of it.
    /// Later pages are still read until one has nothing new, in case a server gives only the first.
    fn unlinked_list<T: DeserializeOwned>(
        &self,
        path: &str,
        id: impl Fn(&T) -> u64,
    ) -> Result<Vec<T>> {
        let mut url = self.url(path);
        let mut items = BTreeMap::new();
        for next_page in 2..MAX_PAGES {
            let known = items.len();
            // An empty list may come as `null`.
            let page = self.http.get::<Option<Vec<T>>>(&url)?.unwrap_or_default();
            items.extend(page.into_iter().map(|item| (id(&item), item)));
            if items.len() == known {
                return Ok(items.into_values().collect());
            }
            url.set_query(Some(&format!("page={next_page}")));
        }
        bail!("{} has more than {MAX_PAGES} pages", self.url(path))
    }

    fn advice(&self) -> Advice<'_> {
        Advice {
            forge: "Gitea",
            set_token: SET_TOKEN,
            token: self.http.token(),
            repository: &self.repository,
        }
    }
}

impl Discussion for Gitea {
    fn require_token(&self) -> Result<()> {
        self.advice().require_token()
    }

    fn can_write(&self, user: &str) -> bool {
        self.accounts.is_writer(user, || self.may_push(user))
    }

    fn comments(&self, number: &Id) -> Result<Vec<Comment>> {
        let url = self.url(&format!("issues/{number}/comments"));
        self.advice().explained(
            "read:issue",
            issues::read_comments(self, &self.http, &self.accounts, &url, |_| Ok(true)),
        )
    }

    fn comment(&self, number: &Id, id: &str, body: &str) -> Result<()> {
        self.require_token()?;
        let url = self.url(&format!("issues/{number}/comments"));
        let posted =
            issues::post_comment(&self.http, &url, id, body, || self.has_comment(number, id));
        self.advice().explained("write:issue", posted)
    }
}

impl Tracker for Gitea {
    fn issue(&self, number: &Id) -> Result<Issue> {
        self.advice()
            .explained(
                "read:issue",
                IssueReply::read(&self.http, &self.repository, number),
            )
            .map(Issue::from)
    }

    fn labelling(&self, number: &Id, label: &str) -> Result<Option<Labelling>> {
        self.advice()
            .explained("read:issue", self.read_labelling(number, label))
    }

    fn try_issues(&self) -> Result<()> {
        self.advice()
            .explained(
                "read:issue",
                self.http.get::<IgnoredAny>(&self.url("issues")),
            )
            .map(drop)
    }
}

impl Host for Gitea {
    fn git_credentials(&self) -> Vec<(String, String)> {
        credentials::lend(
            self.remote.as_ref(),
            &self.http.root().origin().ascii_serialization(),
            self.http.token(),
        )
    }

    fn pull_request_by_id(&self, number: &Id) -> Result<Option<PullRequest>> {
        Ok(self
            .advice()
            .explained("read:repository", self.read_pull(number))?
            .map(PullRequest::from))
    }

    fn unresolved_review_comments(&self, number: &Id) -> Result<Vec<ReviewComment>> {
        self.advice()
            .explained("read:repository", self.read_unresolved(number))
    }

    fn review_summaries(&self, number: &Id) -> Result<Vec<Comment>> {
        self.advice()
            .explained("read:repository", self.read_summaries(number))
    }

    fn pull_request(&self, branch: &str, base: &str) -> Result<Option<PullRequest>> {
        Ok(self
            .advice()
            .explained("read:repository", self.find_pull(branch, base))?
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
                .explained("write:repository", self.publish_pull(existing, proposal))?
                .into(),
        ))
    }

    fn commits(&self) -> Option<Box<dyn Commits + '_>> {
        let site = self
            .http
            .root()
            .as_str()
            .trim_end_matches('/')
            .trim_end_matches(API_PATH);
        Some(Box::new(ForgeCommits {
            http: &self.http,
            advice: self.advice(),
            files: format!("{site}/{}/src/commit", self.repository),
            is_gitea: true,
            to_write: "write:repository",
            to_read: "read:repository",
        }))
    }

    fn inspect(&self) -> Option<&dyn Inspect> {
        Some(self)
    }
}
