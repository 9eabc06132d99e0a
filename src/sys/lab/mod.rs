//! Where children run: a work tree and a home of caf's own, which are put back to a known state after each run.

mod agent_note;
mod agent_work;
mod area;
mod capture;
mod copies;
mod inputs;
mod layout;
mod logs;
mod mirror;
mod neighbours;
mod overlay;
mod repair;
mod slots;
mod snapshot;
mod store;
#[cfg_attr(not(target_os = "linux"), path = "touched_unsupported.rs")]
mod touched;
mod work_tree;

pub use agent_note::AgentNote;
pub use agent_work::{AgentWork, Kind, Written};
pub use area::Area;
pub use copies::fingerprint;
pub use inputs::Input;
pub use logs::{claim_log, keep_latest_logs, log_dir, new_log};
pub use overlay::Overlay;
pub use slots::remove_labs;
pub use work_tree::Lab;
