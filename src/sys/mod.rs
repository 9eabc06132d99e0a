//! The floor that the judge and the tickets stand on. It knows nothing of tests or tickets.

pub mod ci;
pub mod config;
pub mod context;
#[cfg(test)]
pub mod damaged;
pub mod error;
pub mod files;
pub mod git;
pub mod lab;
pub mod markdown;
pub mod process;
pub mod progress;
pub mod sandbox;
pub mod shell;
pub mod text;
pub mod tools;
