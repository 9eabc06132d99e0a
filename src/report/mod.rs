//! What caf writes for people: reports, the pull request, comments. Pure, given the secrets to leave out.

mod account;
pub mod check;
mod edits;
mod files;
pub mod mutants;
mod news;
mod next_step;
mod pull_request;
mod questions;
mod replies;
mod spending;
mod table;
mod test_rows;
#[cfg(test)]
mod tests;
mod text;
mod view;

pub use files::{failures, skipped_validate_report, validate_report, verify_report};
pub use replies::{lost_runner, reply, unpublished};
pub use spending::Spending;
pub use test_rows::{test_label, test_remark};
pub use text::commit_subject;
pub use view::{TicketView, not_run};

/// GitHub refuses a body over 65,536 characters. This counts bytes, and leaves room for a forge's marker or notice.
const MAX_BODY: usize = 65_000;

/// Joins the blocks that have content into one Markdown document.
fn document(blocks: impl IntoIterator<Item = String>) -> String {
    let blocks: Vec<_> = blocks.into_iter().filter(|block| !block.is_empty()).collect();
    blocks.join("\n\n") + "\n"
}
