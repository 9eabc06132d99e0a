//! Breaks the changed lines in the lab, one small fault at a time, and sees whether the tests notice.

mod bench;
mod guard;
mod stage;
mod tally;
mod workshop;

pub use stage::suites;
pub use tally::nothing_pinned;
pub use workshop::try_mutants;
