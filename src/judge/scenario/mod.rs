//! What to run, one way to run it, and one rule for repeating it.

pub mod allowlist;
mod budget;
mod change_lab;
mod copied;
mod describe;
mod execute;
mod expect;
mod failure_files;
mod job;
mod leaks;
mod locate;
mod outcome;
pub mod plan;
mod proof;
mod reason;
mod repeat;
mod run;
#[cfg(test)]
pub mod sample;
mod services;
mod set_up;
mod swap;
pub mod test_rule;
mod transcript;
mod trees;
mod workspace;

pub use budget::{Budget, OutOfTime};
pub use change_lab::ChangeLab;
pub use describe::{Describer, shown};
pub use execute::Executor;
pub use job::{Job, Scenario, Swapped, Tree};
pub use locate::located;
pub use outcome::ProofResult;
pub use plan::{Plan, Planner};
pub use proof::{ChosenTests, Criterion, Expectation, OutputCheck, Proof, TestRef};
pub use reason::Reason;
pub use repeat::Runs;
pub use run::{End, Run, Share};
pub use services::{ServiceFault, Services};
pub use set_up::{SetUp, set_up_change};
pub use swap::{NOTES_FOLDER, Texts, write_in_lab};
pub use transcript::Transcript;
pub use trees::Trees;
