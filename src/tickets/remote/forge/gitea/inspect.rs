//! Gitea tells any reader what a branch's protection asks for.

use anyhow::Result;
use serde::Deserialize;

use super::Gitea;
use crate::sys::config::ForgeKind;
use crate::tickets::remote::host::{Inspect, Protection};

#[derive(Deserialize)]
struct Branch {
    required_approvals: u32,
    user_can_push: bool,
}

impl Inspect for Gitea {
    fn kind(&self) -> ForgeKind {
        ForgeKind::Gitea
    }

    fn description(&self) -> String {
        format!("{} on Gitea at {}", self.repository, self.http.root())
    }

    fn protection(&self, branch: &str) -> Result<Protection> {
        let Branch {
            required_approvals,
            user_can_push,
        } = self.http.get(&self.url(&format!("branches/{branch}")))?;
        Ok(if required_approvals > 0 && !user_can_push {
            Protection::NeedsReview
        } else {
            Protection::Open
        })
    }
}
