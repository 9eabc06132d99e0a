//! Where branches and pull requests live. No method merges or approves.

use anyhow::Result;
use jiff::Timestamp;
use reqwest::Url;

use super::discussion::{Comment, Discussion};
use crate::sys::config::ForgeKind;
use crate::tickets::pipeline::Id;

pub struct ReviewComment {
    pub author: Option<String>,
    pub path: String,
    pub line: Option<u64>,
    pub body: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

pub struct PullRequest {
    pub id: Id,
    pub url: String,
    pub state: PullState,
    /// `None` if it comes from a fork.
    pub branch: Option<String>,
    pub base_branch: String,
    /// A commit of the base that does not hold the pull request, even once that is merged.
    pub base_commit: String,
    /// It is a Draft, or says so in its title.
    pub draft: bool,
    pub closed_at: Option<Timestamp>,
}

/// What a pull request should say.
pub struct Proposal<'a> {
    pub branch: &'a str,
    pub base: &'a str,
    /// For a new pull request. An existing one keeps its title, which a person may have changed.
    pub title: &'a str,
    /// Makes the body from the present one, which is empty for a new pull request.
    pub body: &'a dyn Fn(&str) -> String,
    pub draft: bool,
}

spelled!(CommitState { Pending = "pending", Success = "success", Failure = "failure" });

/// A job of the repository's own CI.
pub struct FailedJob {
    /// The same on every commit.
    pub name: String,
    pub report: JobReport,
}

pub enum JobReport {
    /// The address of its log, on the host.
    Log(Url),
    /// All that another service has told the host.
    Summary(String),
}

/// What a host knows of a commit.
pub trait Commits {
    /// Under this address, each of its files has a page.
    fn files_url(&self, commit: &str) -> String;
    /// Sets caf's own status, unless it says that already.
    fn set_status(
        &self,
        commit: &str,
        state: CommitState,
        description: &str,
        url: Option<&str>,
    ) -> Result<()>;
    /// Those whose latest run has failed, apart from caf's own.
    fn failed_jobs(&self, commit: &str) -> Result<Vec<FailedJob>>;
    fn job_log(&self, log: &Url) -> Result<String>;
}

pub trait Host: Discussion {
    /// Variables that let one git command reach the remote with the token; empty if it needs none.
    fn git_credentials(&self) -> Vec<(String, String)>;
    /// Whether a label or a comment starts a CI run. Where none does, a schedule has to look.
    fn starts_runs(&self) -> bool {
        true
    }

    /// Where a push starts no run: whether caf has yet to say anything of this commit.
    fn has_missed(&self, _commit: &str) -> Result<bool> {
        Ok(false)
    }

    /// The ref under which the remote keeps a pull request's commits.
    fn head_ref(&self, id: &Id) -> String {
        format!("refs/pull/{id}/head")
    }

    /// `None` if no pull request has that id.
    fn pull_request_by_id(&self, id: &Id) -> Result<Option<PullRequest>>;
    /// The comments on a pull request's code that nobody has resolved, oldest first.
    fn unresolved_review_comments(&self, id: &Id) -> Result<Vec<ReviewComment>>;
    /// The summaries of the reviews that were sent and still stand, oldest first.
    fn review_summaries(&self, id: &Id) -> Result<Vec<Comment>>;
    /// The branch's open pull request, else its latest closed one. It is expected to be into `base`.
    fn pull_request(&self, branch: &str, base: &str) -> Result<Option<PullRequest>>;
    /// Opens the pull request, or brings `existing` in line. `None` if this host has no pull requests.
    fn publish(
        &self,
        existing: Option<&PullRequest>,
        proposal: &Proposal,
    ) -> Result<Option<PullRequest>>;
    /// `None` for `local`.
    fn inspect(&self) -> Option<&dyn Inspect>;

    /// `None` for `local`.
    fn commits(&self) -> Option<Box<dyn Commits + '_>>;

    fn is_hosted(&self) -> bool {
        self.inspect().is_some()
    }
}

pub enum Protection {
    NeedsReview,
    NeedsMaintainer,
    Open,
}

/// What `caf doctor` and `caf init` ask of a host. Nothing here writes.
pub trait Inspect {
    fn kind(&self) -> ForgeKind;

    /// The repository, the kind of forge and its address.
    fn description(&self) -> String;
    /// Fails if that cannot be read.
    fn protection(&self, branch: &str) -> Result<Protection>;
}

/// A host may trim a title or a body, and its web editor saves CRLF.
pub fn same_text(one: &str, other: &str) -> bool {
    one.trim().lines().eq(other.trim().lines())
}
