//! GitHub's Actions, and those of Gitea and Forgejo.

use anyhow::Result;
use serde_json::Value;

use super::system::{CiRun, System, append, number};
use crate::sys::process::variable;
use crate::sys::progress::plain;

pub struct Actions;

impl System for Actions {
    fn is_running(&self) -> bool {
        variable("GITHUB_ACTIONS").is_some_and(|value| value == "true")
            || variable("GITHUB_EVENT_PATH").is_some()
    }

    fn run(&self) -> CiRun {
        let url = || {
            let (server, repository) = (
                variable("GITHUB_SERVER_URL")?,
                variable("GITHUB_REPOSITORY")?,
            );
            Some(format!(
                "{server}/{repository}/actions/runs/{}",
                number("GITHUB_RUN_ID")?
            ))
        };
        CiRun {
            id: number("GITHUB_RUN_ID").unwrap_or_else(|| "RUN_ID".into()),
            attempt: number("GITHUB_RUN_ATTEMPT").unwrap_or_default(),
            url: url(),
        }
    }

    fn is_polling(&self) -> bool {
        false
    }

    fn reads_annotations(&self) -> bool {
        self.is_running()
    }

    /// The scalar fields and the list of tickets. Each is one line, so no text can add another.
    fn write_outputs(&self, fields: &Value) -> Result<()> {
        let line = |(name, value): (&String, &Value)| match value {
            _ if name == "pullRequest" => None,
            _ if name == "tickets" => Some(format!("{name}={value}\n")),
            Value::Array(_) | Value::Object(_) => None,
            Value::Null => Some(format!("{name}=\n")),
            Value::String(text) => Some(format!("{name}={}\n", plain(text))),
            other => Some(format!("{name}={other}\n")),
        };
        let lines = fields.as_object().into_iter().flatten().filter_map(line);
        append("GITHUB_OUTPUT", &String::from_iter(lines))
    }

    /// A workflow may name its artifact with or without the key.
    fn bundle_download(&self, key: &str, folder: &str) -> String {
        format!(
            "gh run download {} --pattern caf-bundle --pattern caf-bundle-{key} --dir {folder}",
            self.run().id
        )
    }
}

pub fn write_job_summary(text: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", text)
}
