//! Makes sure of the sandbox before anything runs in it, and says so when there is none.

use anyhow::Result;

use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::Config;
use crate::sys::error::hinted;
use crate::sys::git::{Repo, stored_credential};
use crate::sys::sandbox::{check_settings, missing_sandbox, reachable_docker};

/// Refuses if the sandbox cannot keep its promise. The warning is for a run that goes on without one, or with a way out.
pub fn probe_sandbox(repo: &Repo, config: &Config) -> Result<Option<Warning>> {
    if let Some(why) = missing_sandbox(config.sandbox.mode)? {
        let message = format!("No sandbox confined the agents and commands: {why}.");
        return Ok(Some(Warning::new(WarningKind::NoSandbox, message)));
    }
    if let Some(setting) = stored_credential(repo)? {
        return Err(hinted(
            format!(
                "git's configuration holds a credential in {setting}, where agents and tests could read it"
            ),
            "in a workflow, give the checkout `persist-credentials: false`; in GitLab CI, set \
             FF_GIT_URLS_WITHOUT_TOKENS to true; elsewhere, find it with \
             `git config --list --show-origin`, remove it, and use a credential helper or SSH",
        ));
    }
    let checkout = repo.main_root();
    check_settings(&config.sandbox, &checkout)?;
    Ok(reachable_docker(&config.sandbox, &checkout).map(|place| {
        let place = place.display();
        let message =
            format!("Agents and tests could reach Docker through {place}, which is a way out of the sandbox.");
        Warning::new(WarningKind::DockerReachable, message)
    }))
}
