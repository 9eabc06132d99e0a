//! Where children run: the lab, in which checks and proofs do, and the watch on the checkout in which an agent does.

mod authorship;
mod copies;
mod git_guard;
mod held_copies;
mod logs;
mod mirror;
mod notes;
mod overlay;
mod slots;
mod snapshot;
mod watch;
mod work_tree;
pub use authorship::agent_address;
pub use logs::{keep_latest_logs, log_dir, new_log};
pub use notes::{end_watch, leave_note, read_note};
pub use overlay::Overlay;
pub use slots::remove_labs;
pub use watch::{Change, Kind, Watch};
pub use work_tree::Lab;
