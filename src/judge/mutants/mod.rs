//! Breaks the changed lines in the lab, one small fault at a time, and sees whether the tests notice.

mod guard;
mod mutant_lab;
mod of_file;
mod order;
mod stage;
mod tally;
#[cfg(test)]
mod tests;
mod trying;

pub use tally::nothing_pinned;
pub use trying::try_all;
