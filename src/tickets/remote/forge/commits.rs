//! A commit's statuses and CI jobs, which GitHub and Gitea describe alike.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use reqwest::{Method, StatusCode, Url};
use serde::Deserialize;
use serde_json::{Value, json};

use super::advice::Advice;
use crate::sys::files::paths::file_name;
use crate::tickets::remote::host::{CommitState, Commits, FailedJob, JobReport};
use crate::tickets::remote::http::{Failure, Http};

/// The name that a branch's protection can require.
pub const CONTEXT: &str = "caf";
/// The workflow that runs tickets.
const OWN_WORKFLOW: &str = "caf.yml";

pub struct ForgeCommits<'a> {
    pub http: &'a Http,
    pub advice: Advice<'a>,
    /// The address before the commit, in a link to a file.
    pub files: String,
    pub is_gitea: bool,
    /// The permissions, as the forge names them.
    pub to_write: &'static str,
    pub to_read: &'static str,
}

#[derive(Deserialize)]
struct Status {
    id: u64,
    context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    /// Gitea adds `@` and the ref.
    path: String,
    event: String,
}

/// Or a check run.
#[derive(Deserialize)]
struct Job {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    #[serde(default)]
    app: Value,
    #[serde(default)]
    output: Value,
}

impl Job {
    fn has_failed(&self) -> bool {
        matches!(self.conclusion.as_deref(), Some("failure" | "timed_out"))
    }
}

impl ForgeCommits<'_> {
    fn url(&self, path: &str) -> Url {
        self.http
            .url(&format!("repos/{}/{path}", self.advice.repository))
    }

    fn list_url(&self, path: &str) -> Url {
        let mut url = self.url(path);
        url.set_query(Some("per_page=100"));
        url
    }

    /// The latest of each name.
    fn statuses(&self, commit: &str) -> Result<BTreeMap<String, Status>> {
        let mut all: Vec<Status> = self
            .http
            .list(&self.list_url(&format!("commits/{commit}/statuses")))?;
        all.sort_by_key(|status| status.id);
        Ok(all
            .into_iter()
            .map(|status| (status.context.clone(), status))
            .collect())
    }

    /// Those of each workflow's latest run, with its file's name.
    fn failed_in_actions(&self, commit: &str) -> Result<Vec<(String, Job)>> {
        let mut url = self.list_url("actions/runs");
        url.query_pairs_mut().append_pair("head_sha", commit);
        let mut runs: Vec<WorkflowRun> = match self.http.counted_list(&url, "workflow_runs") {
            // Actions are turned off.
            Err(error) if Failure::is_refusal(&error, StatusCode::NOT_FOUND, "") => Vec::new(),
            runs => runs?,
        };
        runs.sort_by_key(|run| run.id);
        let mut latest = BTreeMap::new();
        for run in &runs {
            let workflow = file_name(run.path.split('@').next().unwrap_or_default());
            if workflow != OWN_WORKFLOW {
                latest.insert((workflow, &run.event), run.id);
            }
        }
        let mut failed = Vec::new();
        for ((workflow, _), run) in latest {
            let jobs: Vec<Job> = self
                .http
                .counted_list(&self.list_url(&format!("actions/runs/{run}/jobs")), "jobs")?;
            failed.extend(
                jobs.into_iter()
                    .filter(Job::has_failed)
                    .map(|job| (workflow.to_owned(), job)),
            );
        }
        Ok(failed)
    }

    fn failed_statuses(&self, commit: &str) -> Result<impl Iterator<Item = Status>> {
        let all = self.statuses(commit)?.into_values();
        Ok(all.filter(|status| {
            matches!(&*status.state, "failure" | "error") && status.context != CONTEXT
        }))
    }

    fn log_url(&self, job: &Job) -> Url {
        self.url(&format!("actions/jobs/{}/logs", job.id))
    }

    fn failed_on_github(&self, commit: &str) -> Result<Vec<FailedJob>> {
        let mut failed = Vec::from_iter(self.failed_statuses(commit)?.map(FailedJob::from));
        for (workflow, job) in self.failed_in_actions(commit)? {
            failed.push(FailedJob {
                name: format!("{workflow} / {}", job.name),
                report: JobReport::Log(self.log_url(&job)),
            });
        }
        let checks: Vec<Job> = self.http.counted_list(
            &self.list_url(&format!("commits/{commit}/check-runs")),
            "check_runs",
        )?;
        for check in checks {
            if check.has_failed() && check.app["slug"] != "github-actions" {
                let parts = ["title", "summary", "text"]
                    .map(|part| check.output[part].as_str().unwrap_or_default());
                failed.push(FailedJob {
                    report: JobReport::Summary(parts.join("\n")),
                    name: check.name,
                });
            }
        }
        Ok(failed)
    }

    /// Each job of its Actions has a status. Only an owner may list the jobs themselves.
    fn failed_on_gitea(&self, commit: &str) -> Result<Vec<FailedJob>> {
        let jobs = self.failed_in_actions(commit).unwrap_or_default();
        let mut failed = Vec::new();
        for status in self.failed_statuses(commit)? {
            let page = status.target_url.as_deref().unwrap_or_default();
            if !regex!(r"^(/[\w.-]+)+/actions/runs/\d+/jobs/\d+$").is_match(page) {
                failed.push(status.into());
            } else if !status.context.starts_with("caf / ") {
                let listed = jobs
                    .iter()
                    .find(|(_, job)| job.html_url.as_ref().is_some_and(|url| url.ends_with(page)));
                let log = match listed {
                    Some((_, job)) => self.log_url(job),
                    None => self.http.root().join(&format!("{page}/logs"))?,
                };
                // The base's run has another event.
                let name = regex!(r"^/ | \(\w+\)$")
                    .replace_all(&status.context, "")
                    .into();
                failed.push(FailedJob {
                    name,
                    report: JobReport::Log(log),
                });
            }
        }
        Ok(failed)
    }
}

impl From<Status> for FailedJob {
    fn from(status: Status) -> Self {
        let parts = [status.description, status.target_url].map(Option::unwrap_or_default);
        Self {
            name: status.context,
            report: JobReport::Summary(parts.join("\n")),
        }
    }
}

impl Commits for ForgeCommits<'_> {
    fn files_url(&self, commit: &str) -> String {
        format!("{}/{commit}", self.files)
    }

    fn set_status(
        &self,
        commit: &str,
        state: CommitState,
        description: &str,
        url: Option<&str>,
    ) -> Result<()> {
        let present = self
            .advice
            .explained(self.to_write, self.statuses(commit))?
            .remove(CONTEXT);
        if present.is_some_and(|status| {
            status.state == state.to_string() && status.description.as_deref() == Some(description)
        }) {
            return Ok(());
        }
        let status = json!({"context": CONTEXT, "state": state, "description": description, "target_url": url});
        let posted = self.http.update(
            Method::POST,
            &self.url(&format!("statuses/{commit}")),
            &status,
        );
        self.advice.explained(self.to_write, posted).map(drop)
    }

    fn failed_jobs(&self, commit: &str) -> Result<Vec<FailedJob>> {
        let failed = match self.is_gitea {
            true => self.failed_on_gitea(commit),
            false => self.failed_on_github(commit),
        };
        let mut failed = self.advice.explained(self.to_read, failed)?;
        failed.sort_by(|one, other| one.name.cmp(&other.name));
        failed.dedup_by(|one, other| one.name == other.name);
        Ok(failed)
    }

    fn job_log(&self, log: &Url) -> Result<String> {
        let text = self.http.download(log);
        match self.is_gitea {
            true => text.context("Gitea gives a private repository's logs only to its owners"),
            false => text,
        }
    }
}
