//! A change to be judged: what it touches, and which parts are tests and which are code.

mod diff;
mod files;
mod paths;

pub use diff::Diff;
pub use files::{Change, ChangedFile};
pub use paths::{belongs_to_caf, is_build_output, is_derived, is_installed, is_source, is_test_material};
