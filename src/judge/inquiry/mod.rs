//! Decides which scenarios a question needs, has them run, and keeps the record.

mod failures;
mod state;
mod with_change;
mod without_change;

pub use state::Inquiry;
