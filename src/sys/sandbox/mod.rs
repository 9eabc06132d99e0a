//! What a child may see and touch, and having the system hold it to that. docs/security.md states the rules.
//!
//! A [`Confinement`] has the rules for one kind of work in one lab. Each run opens an [`Enclosure`] from it, which
//! has that run's home, temp folder and network, and afterwards says what the run was denied.

mod confinement;
mod denial;
mod enclosure;
mod environment;
mod grants;
mod home;
mod level;
#[cfg_attr(not(target_os = "linux"), path = "not_linux.rs")]
mod linux;
mod lookups;
mod network;
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
mod permissions;
mod places;
mod policy;
mod probe;
mod seatbelt;
mod site;
mod toolchains;

pub use confinement::Confinement;
pub use denial::{Denial, told};
pub use enclosure::Enclosure;
pub use environment::Environment;
pub use level::Level;
pub use linux::{HELPER, helper};
pub use lookups::{Access, Lookup};
pub use network::{Host, registries_in};
pub use places::found_at;
pub use policy::{check_settings, configured_paths, reachable_docker};
pub use probe::{level, missing_sandbox, require_sandbox};
pub use site::{AgentNeeds, Author, Site, Work};
