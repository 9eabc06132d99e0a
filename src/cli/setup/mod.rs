//! The commands for trying caf and setting it up.

pub mod demo;
pub mod doctor;
pub mod init;
