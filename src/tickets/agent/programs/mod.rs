//! The agent programs that caf knows, one file each.

mod claude;
mod codex;
mod gemini;
mod opencode;

use super::runner::Program;

/// `caf init` chooses the first that is installed.
pub const PROGRAMS: &[Program] = &[
    claude::PROGRAM,
    codex::PROGRAM,
    opencode::PROGRAM,
    gemini::PROGRAM,
];
