//! The one way to start a child: limits, environment, sandbox.
#![allow(clippy::disallowed_methods)]

mod capture;
mod child;
mod confinement;
mod mishap;
mod sandbox;
mod secrets;
mod signals;
#[cfg_attr(not(target_os = "linux"), path = "survivors_unsupported.rs")]
mod survivors;
pub mod tool;
mod tree;

pub use capture::{LONGEST_LINE, Stream};
pub use child::{Child, CouldNotStart, Ending, Finished};
pub use confinement::Confinement;
pub use mishap::refuse_after_mishap;
pub use sandbox::{AGENT_STATE, OwnState, missing_sandbox};
pub use secrets::{adds_secret, redact, redact_bytes, redacted};
pub use signals::{Interrupted, interrupted, watch_signals};
pub use survivors::{Sentry, end_survivors};

/// A variable of caf's own environment; empty counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether caf's own environment has a variable that fits one of `patterns`, such as `GIT_*`.
pub fn has_variable_like(patterns: &[&str]) -> bool {
    std::env::vars_os().any(|(name, _)| secrets::listed(patterns, &name.to_string_lossy()))
}
