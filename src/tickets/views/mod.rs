//! The commands that only show: they switch no branch and write nothing.

pub mod gate_preview;
pub mod log;
pub mod overview;
pub mod stats;
pub mod status;
