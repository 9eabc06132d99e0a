//! GitHub guards a branch in two ways: with rulesets, and with the older branch protection.

use anyhow::Result;
use reqwest::StatusCode;
use serde::Deserialize;

use super::GitHub;
use crate::sys::config::ForgeKind;
use crate::tickets::remote::host::{Inspect, Protection};
use crate::tickets::remote::http::Failure;

#[derive(Deserialize)]
struct Reviews {
    required_approving_review_count: Option<u32>,
}

/// Only a `pull_request` rule has a number of reviews among its parameters.
#[derive(Deserialize)]
struct Rule {
    parameters: Option<Reviews>,
}

#[derive(Deserialize)]
struct Branch {
    protected: bool,
}

#[derive(Deserialize)]
struct BranchProtection {
    required_pull_request_reviews: Option<Reviews>,
}

fn asks_for_one(reviews: Option<Reviews>) -> bool {
    reviews.is_some_and(|reviews| reviews.required_approving_review_count > Some(0))
}

impl GitHub {
    fn rulesets_need_review(&self, branch: &str) -> Result<bool> {
        match self
            .http
            .list::<Rule>(&self.list_url(&format!("rules/branches/{branch}"), &[]))
        {
            // The free plan has no rulesets for a private repository.
            Err(error)
                if Failure::is_refusal(&error, StatusCode::FORBIDDEN, "upgrade to github") =>
            {
                Ok(false)
            }
            rules => Ok(rules?.into_iter().any(|rule| asks_for_one(rule.parameters))),
        }
    }

    /// Any reader is told whether a branch is protected, but only an administrator how.
    fn protection_needs_review(&self, branch: &str) -> Result<bool> {
        if !self
            .http
            .get::<Branch>(&self.url(&format!("branches/{branch}")))?
            .protected
        {
            return Ok(false);
        }
        match self
            .http
            .get::<BranchProtection>(&self.url(&format!("branches/{branch}/protection")))
        {
            Err(error)
                if Failure::is_refusal(&error, StatusCode::NOT_FOUND, "branch not protected") =>
            {
                Ok(false)
            }
            protection => Ok(asks_for_one(protection?.required_pull_request_reviews)),
        }
    }
}

impl Inspect for GitHub {
    fn kind(&self) -> ForgeKind {
        ForgeKind::Github
    }

    fn description(&self) -> String {
        format!("{} on GitHub at {}", self.repository, self.http.root())
    }

    fn protection(&self, branch: &str) -> Result<Protection> {
        let by_rulesets = self.rulesets_need_review(branch);
        let needs_review = matches!(by_rulesets, Ok(true))
            || self.protection_needs_review(branch)?
            || by_rulesets?;
        Ok(if needs_review {
            Protection::NeedsReview
        } else {
            Protection::Open
        })
    }
}
