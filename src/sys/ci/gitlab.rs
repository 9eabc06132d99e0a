//! GitLab CI.

use anyhow::Result;
use serde_json::Value;

use super::system::{CiRun, System, append, number};
use crate::sys::process::variable;

const POLLING_SOURCES: [&str; 5] = ["schedule", "trigger", "parent_pipeline", "web", "api"];

pub struct GitLab;

impl System for GitLab {
    fn is_running(&self) -> bool {
        variable("GITLAB_CI").is_some()
    }

    fn run(&self) -> CiRun {
        CiRun {
            id: number("CI_PIPELINE_ID").unwrap_or_else(|| "RUN_ID".into()),
            attempt: number("CI_JOB_ID").unwrap_or_default(),
            url: variable("CI_PIPELINE_URL"),
        }
    }

    fn is_polling(&self) -> bool {
        variable("CI_PIPELINE_SOURCE").is_some_and(|source| POLLING_SOURCES.contains(&&*source))
    }

    fn reads_annotations(&self) -> bool {
        false
    }

    /// GitLab expands `$` in a dotenv report, so it gets no free text.
    fn write_outputs(&self, fields: &Value) -> Result<()> {
        let (key, armed) = (
            fields["ticket"].as_str().unwrap_or_default(),
            fields["armed"] == true,
        );
        append(
            "CAF_DOTENV",
            &format!("CAF_TICKET={key}\nCAF_ARMED={armed}\n"),
        )
    }

    fn bundle_download(&self, _key: &str, folder: &str) -> String {
        format!("unzip artifacts.zip -d {folder} # downloaded from the job `caf agent`")
    }
}
