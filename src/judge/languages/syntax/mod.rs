//! What a source file holds: its tests, assertions and comments. Pure, and safe on any text.
//!
//! A language's folder has its `dialect.rs`, with queries for tests, faults and statements. `capture.rs`, `faults.rs` and
//! `statements.rs` list what those may capture.

mod capture;
mod code;
pub mod dialect;
mod effective;
mod faults;
mod lines;
mod marks;
mod outline;
mod parse;
mod shape;
mod source;
mod statements;
#[cfg(test)]
mod tests;

pub use capture::{Effect, Kind, Span, starting_in};
pub use effective::is_same_program;
pub use faults::{Fault, FaultKind, Faults};
pub use marks::Mark;
pub use outline::Item;
pub use parse::TooTangled;
pub use source::{Binding, Shortcut, Source, inline_tests, is_readable, with_tests_of};
pub use statements::{Function, Place, Statement, Statements};
