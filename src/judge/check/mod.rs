//! `caf check`: judges a branch, a pull request or the work tree by its own tests, with no ticket and no spec.

mod advice;
mod cause;
mod checked;
mod judging;
mod rules;
mod subject;
mod touched;

pub use checked::{CheckStatus, Checked, check_status};
pub use judging::judge;
pub use rules::Rules;
pub use subject::{PullRequest, Request, Subject};
