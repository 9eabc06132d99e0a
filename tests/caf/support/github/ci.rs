//! The statuses, workflow runs and check runs of commits.

use serde_json::{Value, json};

use super::api::PAGE;

#[derive(Default)]
pub struct Ci {
    /// Each with its commit, oldest first.
    pub statuses: Vec<(String, Value)>,
    /// A run has one job, and both are numbered by their place here.
    pub jobs: Vec<Job>,
    pub check_runs: Vec<(String, Value)>,
}

pub struct Job {
    pub commit: String,
    pub workflow: &'static str,
    pub name: &'static str,
    pub conclusion: &'static str,
    /// Where the request for its log is sent on to.
    pub log_url: String,
}

impl Ci {
    pub fn add_status(&mut self, commit: &str, mut status: Value) -> Value {
        status["id"] = self.statuses.len().into();
        self.statuses.push((commit.into(), status.clone()));
        status
    }

    pub fn statuses_of(&self, commit: &str) -> Vec<Value> {
        of_commit(&self.statuses, commit)
    }

    pub(super) fn runs(&self, commit: &str, page: usize) -> Value {
        let jobs = self
            .jobs
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, job)| job.commit == commit);
        let runs = jobs.map(|(id, job)| json!({"id": id, "path": format!(".github/workflows/{}", job.workflow), "event": "pull_request"}));
        counted("workflow_runs", runs.collect(), page)
    }

    pub(super) fn jobs(&self, id: usize, page: usize) -> Value {
        let Job {
            name, conclusion, ..
        } = self.jobs[id];
        counted(
            "jobs",
            vec![json!({"id": id, "name": name, "conclusion": conclusion})],
            page,
        )
    }

    pub(super) fn check_runs(&self, commit: &str, page: usize) -> Value {
        counted("check_runs", of_commit(&self.check_runs, commit), page)
    }
}

/// Newest first.
fn of_commit(all: &[(String, Value)], commit: &str) -> Vec<Value> {
    all.iter()
        .rev()
        .filter(|(of, _)| of == commit)
        .map(|(_, item)| item.clone())
        .collect()
}

fn counted(field: &str, items: Vec<Value>, page: usize) -> Value {
    json!({"total_count": items.len(), field: items.chunks(PAGE).nth(page - 1).unwrap_or_default()})
}
