//! Works out how a project is installed, built and tested: from its own CI, or else from its manifests. Runs none of it.
//!
//! A CI file gives [`job`]s, whose [`script`]s come down to single commands. Each language says what a command is for,
//! and caf takes only those that one of them knows.

mod expression;
mod github;
mod gitlab;
mod job;
mod just;
mod learn;
mod machine;
mod make;
mod manifests;
mod merge;
mod range;
mod recipe;
mod script;
mod services;
#[cfg(test)]
mod tests;
mod tree;

pub use self::machine::{Lack, Machine};
pub use self::merge::{Way, guess};
pub use self::tree::with_folder;
