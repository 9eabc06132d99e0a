//! What a source file holds: its tests, assertions and comments. Pure, and safe on any text.
//!
//! To add a language, write its files in `queries/` and `queries/faults/`, and its line in `languages.rs`. `capture.rs`
//! and `faults.rs` list what a query may capture.

mod capture;
mod code;
mod effective;
mod faults;
mod languages;
mod lines;
mod marks;
mod outline;
mod parse;
mod source;
#[cfg(test)]
mod tests;

pub use capture::{Effect, Kind, Span, starting_in};
pub use effective::is_same_program;
pub use faults::{Fault, FaultKind, Faults};
pub use languages::is_readable;
pub use marks::Mark;
pub use outline::Item;
pub use parse::TooTangled;
pub use source::{Binding, Shortcut, Source, inline_tests, with_tests_of};
