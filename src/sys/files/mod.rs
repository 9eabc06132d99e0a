//! File operations that never follow a link.

pub mod access;
pub mod names;
mod operations;
pub mod paths;
mod text;
pub mod walk;

pub use operations::*;
pub use text::*;
