//! `caf check`: judges a branch, a pull request or the work tree by its own tests, with no ticket and no spec.

mod checked;
mod judging;
mod rules;
mod subject;

pub use checked::{CheckStatus, Checked, check_status};
pub use judging::judge;
pub use rules::Rules;
pub use subject::{PullRequest, Request, Subject};
