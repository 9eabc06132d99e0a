//! The one way to start a child, and to read caf's own environment.
#![allow(clippy::disallowed_methods)]

mod capture;
mod child;
mod default_signals;
mod ending;
mod environment;
mod family;
pub mod footprint;
pub mod logins;
mod machine_fault;
pub mod relay;
mod secret_names;
mod secrets;
mod signals;
#[cfg_attr(not(target_os = "linux"), path = "survivors_unsupported.rs")]
mod survivors;
pub mod table;
pub mod tool;
mod trace;
pub mod transfer;
mod tree;

pub use capture::{LONGEST_LINE, Stream};
pub use child::{Child, Confine, CouldNotStart, Finished, Launch, Program};
#[cfg(target_os = "linux")]
pub use default_signals::untouched_command;
pub use ending::Ending;
pub use environment::{Variables, listed, own_program, variable, variables};
pub use family::{Family, Members};
pub use machine_fault::refuse_after_machine_fault;
pub use secrets::{adds_secret, keep_secret, redact, redact_bytes, redacted, without_secrets};
pub use signals::{Interrupted, interrupted, watch_signals};
pub use survivors::{Watchdog, end_survivors};
pub use trace::trace;
