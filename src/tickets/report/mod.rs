//! What caf writes for people: reports, the pull request, comments. Pure, given the secrets to leave out.

mod account;
mod edits;
mod files;
mod news;
mod next_step;
mod pull_request;
mod questions;
mod replies;
mod spending;
mod table;
mod tested;
#[cfg(test)]
mod tests;
mod view;

pub use files::{skipped_validate_report, validate_report, verify_report};
pub use replies::{lost_runner, reply, unpublished};
pub use spending::Spending;
pub use view::{TicketView, not_run};

/// GitHub refuses a body over 65,536 characters. This counts bytes, and leaves room for a forge's marker or notice.
const MAX_BODY: usize = 65_000;
