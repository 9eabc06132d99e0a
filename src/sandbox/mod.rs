//! What a child may read and write, and having the kernel hold it to that. docs/security.md states the rules.

mod confinement;
mod denial;
mod docker;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod kernel;
mod places;
mod pnpm;
mod policy;

pub use confinement::{Confinement, missing_sandbox};
pub use docker::reachable_docker;
pub use places::AgentPaths;
