//! A change to be judged: what it touches, and each file's role.

mod diff;
mod ends;
mod files;
mod hunks;
mod output;
mod role;
mod surroundings;

pub use diff::Diff;
pub use ends::{Ends, config_at};
pub use files::ChangedFile;
pub use hunks::{Hunk, hunks};
pub use output::output_folder;
pub use role::{Role, is_in_test_folder, is_named_like_test, is_prose, is_tooling, may_be_test};
