//! The `caf` command. Its interface is the command line; this library has no other API.

/// A literal pattern, compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*REGEX
    }};
}

mod access;
mod agent;
mod artifacts;
mod cli;
mod config;
mod demo;
mod doctor;
mod error;
mod forge;
mod init;
#[cfg(test)]
mod mutation;
mod paths;
mod pipeline;
mod process;
mod progress;
mod repo;
mod report;
mod scrutiny;
mod steps;
mod validator;

#[doc(hidden)]
pub use cli::main;
