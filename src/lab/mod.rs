//! Where children run: scratch checkouts, and the watch that undoes what a child may not write.

mod git_guard;
mod held_copies;
mod logs;
mod notes;
mod scratch;
mod snapshot;
mod watch;
pub use logs::{log_dir, new_log};
pub use notes::{end_watch, leave_note, read_note};
pub use scratch::{Scratch, clear_scratch, commit_in_scratch};
pub use watch::{Change, Kind, Restored, Watch};
