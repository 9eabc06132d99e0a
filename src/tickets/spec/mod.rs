//! The Markdown files of a task folder, to and from types. Pure.
//!
//! The Markdown parser decides which lines are text and how they nest. What they say is then read from the source,
//! because rendering would eat the `*`, `_` and `\` of commands and paths.

mod checklist;
mod clarifications;
mod criteria;
mod document;
mod edit;
mod entries;
mod expectation;
mod field;
pub mod foreign;
mod kind;
mod problem;
mod proof;
mod prose;
mod questions;
mod reports;
mod requirements;
mod rulings;
mod slash_command;
mod status;
mod tasks;
mod test_ref;
#[cfg(test)]
mod tests;
mod text;

pub use checklist::verify_checklist;
pub use edit::{spec_identity, with_answer, with_questions, with_rejection};
pub use entries::is_same_criterion;
pub use questions::Question;
pub use reports::{ReviewVerdict, VerifyReport, VerifyStatus, review_passages, review_verdict};
pub use requirements::Requirements;
pub use rulings::rulings;
pub use slash_command::SlashCommand;
pub use status::{SpecStatus, with_status};
pub use tasks::{Skip, Tasks};
pub use text::without_front_matter;

pub const REQUIREMENTS: &str = "requirements.md";
pub const TASKS: &str = "tasks.md";
pub const DESIGN: &str = "design.md";
pub const BREAKDOWN: &str = "breakdown.md";
pub const VERIFY_REPORT: &str = "verify-report.md";
pub const VALIDATE_REPORT: &str = "validate-report.md";
pub const REVIEW_NOTES: &str = "review-notes.md";
pub const PULL_REQUEST: &str = "pull-request.md";
