//! `caf check`: judges a branch, a pull request or the work tree by its own tests, with no ticket and no spec.

mod hook;
mod judging;
mod rules;
mod subject;

pub use hook::answer_hook;
pub use judging::check;
pub use subject::Request;
