//! Breaks the changed lines in the lab, one small fault at a time, and sees whether the tests notice.
//!
//! A mutant meets only the tests that reach it, in a runner that stays loaded or a build that holds all mutants. Where
//! one of those ways cannot be trusted, it takes the next, down to a new start of whatever tests the change has.

mod attempt;
mod course;
mod guard;
mod labs;
mod memory;
mod mutant_lab;
mod noise;
mod of_file;
mod order;
mod questions;
mod reaching;
mod server;
mod serving;
mod stage;
mod switch;
mod tally;
#[cfg(test)]
mod tests;
mod trying;
mod worker;

pub use tally::nothing_pinned;
pub use trying::try_all;
