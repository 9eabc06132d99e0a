//! A change to be judged: what it touches, and which parts are tests and which are code.

mod diff;
mod ends;
mod files;
mod hunks;
mod output;
mod paths;
mod production;

pub use diff::Diff;
pub use ends::Change;
pub use files::ChangedFile;
pub use hunks::{Hunk, hunks};
pub use output::output_folder;
pub use paths::{is_named_like_test, is_test_material, is_tooling};
