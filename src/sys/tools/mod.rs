//! What a lab and a sandbox need to know of a language's tools. The languages say it, and `lib.rs` hands them over.

mod paths;
mod tooling;

pub use paths::*;
pub use tooling::{Names, Tooling, Tools, listed};
