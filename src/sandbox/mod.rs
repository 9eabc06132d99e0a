//! What a child may read and write, and having the kernel hold it to that. docs/security.md states the rules.

mod confinement;
mod denial;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod kernel;
mod places;
mod pnpm;
mod policy;

pub use confinement::{Confinement, missing_sandbox};
pub use places::AgentPaths;
