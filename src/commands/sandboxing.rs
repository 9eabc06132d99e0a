//! Makes sure of the sandbox before anything runs in it, and says so when there is none.

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::config::Config;
use crate::error::hinted;
use crate::files::paths::resolve;
use crate::git::{Repo, stored_credential};
use crate::sandbox::{check_settings, configured_paths, missing_sandbox, reachable_docker};
use crate::warning::{Warning, WarningKind};

/// Refuses if the sandbox cannot keep its promise. The warning is for a run that goes on without one, or with a way out.
pub fn probe(repo: &Repo, config: &Config) -> Result<Option<Warning>> {
    if let Some(why) = missing_sandbox(config.sandbox.mode)? {
        let message = format!("No sandbox confined the agents and commands: {why}.");
        return Ok(Some(Warning::new(WarningKind::NoSandbox, message)));
    }
    if let Some(setting) = stored_credential(repo)? {
        return Err(hinted(
            format!("git's configuration holds a credential in {setting}, where agents and tests could read it"),
            "in a workflow, give the checkout `persist-credentials: false`; elsewhere, find it with \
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

/// An agent that could write the bundle could publish any verdict.
pub fn require_safe_bundle(context: &Context, config: &Config) -> Result<()> {
    let Some((file, folder)) = context.bundle.as_ref().and_then(|file| Some((file, file.parent()?))) else {
        return Ok(());
    };
    let existing = folder.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    let writable = configured_paths(&config.sandbox.writable, &context.repo.main_root());
    if existing.starts_with(context.repo.root())
        || writable.iter().any(|folder| existing.starts_with(resolve(folder).path))
    {
        let hint = "name a place outside the work tree and `sandbox.writable`, such as $RUNNER_TEMP";
        return Err(hinted(format!("an agent could write to the bundle {}", file.display()), hint));
    }
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}
