//! No forge: tickets come from the command line, and the pull request is printed.

use anyhow::Result;

use crate::sys::error::hinted;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::discussion::{Comment, Discussion};
use crate::tickets::remote::host::{Commits, Host, Inspect, Proposal, PullRequest, ReviewComment};
use crate::tickets::remote::tracker::{Issue, Labelling, Tracker};

pub struct Local;

impl Discussion for Local {
    fn require_token(&self) -> Result<()> {
        Ok(())
    }

    fn can_write(&self, _user: &str) -> bool {
        false
    }

    fn comments(&self, _number: &Id) -> Result<Vec<Comment>> {
        Ok(Vec::new())
    }

    fn comment(&self, number: &Id, _id: &str, _body: &str) -> Result<()> {
        Err(no_issues(number))
    }
}

impl Tracker for Local {
    fn issue(&self, number: &Id) -> Result<Issue> {
        Err(no_issues(number))
    }

    fn labelling(&self, number: &Id, _label: &str) -> Result<Option<Labelling>> {
        Err(no_issues(number))
    }

    fn try_issues(&self) -> Result<()> {
        Ok(())
    }
}

impl Host for Local {
    fn git_credentials(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn pull_request_by_id(&self, _number: &Id) -> Result<Option<PullRequest>> {
        Ok(None)
    }

    fn unresolved_review_comments(&self, _number: &Id) -> Result<Vec<ReviewComment>> {
        Ok(Vec::new())
    }

    fn review_summaries(&self, _number: &Id) -> Result<Vec<Comment>> {
        Ok(Vec::new())
    }

    fn pull_request(&self, _branch: &str, _base: &str) -> Result<Option<PullRequest>> {
        Ok(None)
    }

    fn publish(
        &self,
        _existing: Option<&PullRequest>,
        _proposal: &Proposal,
    ) -> Result<Option<PullRequest>> {
        Ok(None)
    }

    fn commits(&self) -> Option<Box<dyn Commits + '_>> {
        None
    }

    fn inspect(&self) -> Option<&dyn Inspect> {
        None
    }
}

fn no_issues(number: &Id) -> anyhow::Error {
    hinted(
        format!("issue #{number} cannot be reached, because this repository's forge is `local`"),
        "give the ticket with `--ticket FILE` or `--title T`, or set `forge.kind` in caf.yaml to `github`, `gitea` or `gitlab`",
    )
}
