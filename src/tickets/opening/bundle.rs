//! Where the bundle of a ticket's commits may lie.

use anyhow::{Context as _, Result};

use crate::sys::config::Config;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::files::paths::resolve;
use crate::sys::sandbox::configured_paths;

/// An agent that could write the bundle could publish any verdict.
pub fn require_safe_bundle(context: &Context, config: &Config) -> Result<()> {
    let Some((file, folder)) = context
        .bundle
        .as_ref()
        .and_then(|file| Some((file, file.parent()?)))
    else {
        return Ok(());
    };
    let existing = folder
        .ancestors()
        .find_map(|folder| folder.canonicalize().ok())
        .unwrap_or_default();
    let writable = configured_paths(&config.sandbox.writable, &context.repo.main_root());
    if existing.starts_with(context.repo.root())
        || writable
            .iter()
            .any(|folder| existing.starts_with(resolve(folder).path))
    {
        let hint =
            "name a place outside the work tree and `sandbox.writable`, such as $RUNNER_TEMP";
        return Err(hinted(
            format!("an agent could write to the bundle {}", file.display()),
            hint,
        ));
    }
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}
