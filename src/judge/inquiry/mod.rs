//! Decides which scenarios a question needs, has them run, and keeps the record.

mod failures;
mod old_tests;
mod probing;
mod state;
mod with_change;
mod without_change;

pub use state::Inquiry;
