//! File operations that never follow a link.

pub mod names;
mod operations;
mod text;

pub use operations::*;
pub use text::*;
