//! Turns the record of what ran into test rows, criteria and one word. Pure.

mod checks;
mod commands;
mod conclusion;
mod criteria;
mod decide;
mod files;
mod kind;
mod matching;
mod obstacle;
mod old_tests;
mod own_tests;
mod reach;
mod record;
mod sentences;
mod subjects;
mod test_rows;
#[cfg(test)]
mod tests;

pub use checks::{is_named, offending_writes};
pub use commands::commands;
pub use conclusion::Conclusion;
pub use criteria::NO_PROOF;
pub use decide::{Findings, decide};
pub use files::{FileFinding, files};
pub use kind::Kind;
pub use matching::sort;
pub use obstacle::Obstacle;
pub use old_tests::rewritten_files;
pub use reach::{Reach, reaching_files};
pub use record::{
    Answer, AskedCriterion, AskedProof, Record, Subject, Trial, TriedMutants, Without,
};
pub use subjects::Judging;
pub use test_rows::test_rows;
