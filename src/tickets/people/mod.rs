//! What a person can do to a ticket, in a terminal or in a comment.

pub mod accept;
pub mod conversation;
pub mod red_ci;
pub mod resume;
pub mod spec_verdict;
pub mod sync;
