//! The CI run that caf is part of.

use crate::sys::process::variable;

pub struct CiRun {
    /// Digits; `RUN_ID` if it is unknown.
    pub id: String,
    /// Tells a repeated run from the first.
    pub attempt: String,
    pub url: Option<String>,
}

impl CiRun {
    pub fn is_under_way() -> bool {
        variable("GITHUB_ACTIONS").is_some_and(|value| value == "true")
            || variable("GITHUB_EVENT_PATH").is_some()
    }

    pub fn this() -> Self {
        let number =
            |name| variable(name).filter(|value| value.bytes().all(|byte| byte.is_ascii_digit()));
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
        Self {
            id: number("GITHUB_RUN_ID").unwrap_or_else(|| "RUN_ID".into()),
            attempt: number("GITHUB_RUN_ATTEMPT").unwrap_or_default(),
            url: url(),
        }
    }
}
