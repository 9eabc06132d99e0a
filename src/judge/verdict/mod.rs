//! Turns the record of what ran into test rows, criteria and one word. Pure.

mod checks;
mod commands;
mod conclusion;
mod criteria;
mod decide;
mod kind;
mod matching;
mod own_tests;
mod record;
mod subjects;
mod test_rows;
#[cfg(test)]
mod tests;

pub use checks::{is_named, offending_writes};
pub use commands::commands;
pub use conclusion::{Conclusion, Obstacle};
pub use criteria::NO_PROOF;
pub use decide::{Findings, decide};
pub use kind::Kind;
pub use matching::sort;
pub use record::{Answer, AskedCriterion, AskedProof, Record, Subject, Trial, Without};
pub use subjects::Judging;
