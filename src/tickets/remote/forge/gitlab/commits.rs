//! A commit's statuses, among which GitLab lists the jobs of its own CI.

use std::collections::BTreeMap;

use anyhow::Result;
use reqwest::{Method, Url};
use serde::Deserialize;
use serde_json::json;

use super::GitLab;
use crate::tickets::remote::forge::commits::CONTEXT;
use crate::tickets::remote::host::{CommitState, Commits, FailedJob, JobReport};

#[derive(Deserialize)]
struct Status {
    id: u64,
    name: String,
    status: String,
    description: Option<String>,
    /// Only another service's has one.
    target_url: Option<String>,
    #[serde(default)]
    allow_failure: bool,
}

impl GitLab {
    pub(super) fn has_own_status(&self, commit: &str) -> Result<bool> {
        Ok(self.statuses(commit)?.contains_key(CONTEXT))
    }

    /// The latest of each name.
    fn statuses(&self, commit: &str) -> Result<BTreeMap<String, Status>> {
        let url = self.list_url(&format!("repository/commits/{commit}/statuses"), &[]);
        let mut all: Vec<Status> = self.read(self.http.list(&url))?;
        all.sort_by_key(|status| status.id);
        Ok(all
            .into_iter()
            .map(|status| (status.name.clone(), status))
            .collect())
    }
}

impl Commits for &GitLab {
    fn files_url(&self, commit: &str) -> String {
        format!("{}/{}/-/blob/{commit}", self.site(), self.project)
    }

    fn set_status(
        &self,
        commit: &str,
        state: CommitState,
        description: &str,
        url: Option<&str>,
    ) -> Result<()> {
        let state = match state {
            CommitState::Failure => "failed".into(),
            other => other.to_string(),
        };
        // GitLab refuses to make a pending status pending again.
        let is_set = |present: &Status| {
            present.status == state
                && (state == "pending" || present.description.as_deref() == Some(description))
        };
        if self.statuses(commit)?.get(CONTEXT).is_some_and(is_set) {
            return Ok(());
        }
        let status =
            json!({"name": CONTEXT, "state": state, "description": description, "target_url": url});
        let url = self.url(&format!("statuses/{commit}"));
        self.written(self.http.update(Method::POST, &url, &status))
            .map(drop)
    }

    fn failed_jobs(&self, commit: &str) -> Result<Vec<FailedJob>> {
        let mut all = self.statuses(commit)?;
        all.retain(|name, status| {
            status.status == "failed" && !status.allow_failure && name != CONTEXT
        });
        let job = |status: Status| FailedJob {
            report: match status.target_url {
                Some(url) => {
                    JobReport::Summary(format!("{}\n{url}", status.description.unwrap_or_default()))
                }
                None => JobReport::Log(self.url(&format!("jobs/{}/trace", status.id))),
            },
            name: status.name,
        };
        Ok(all.into_values().map(job).collect())
    }

    fn job_log(&self, log: &Url) -> Result<String> {
        let section = regex!(r"section_(start|end):\d+:\S+\r");
        Ok(section.replace_all(&self.http.download(log)?, "").into())
    }
}
