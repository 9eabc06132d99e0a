//! The words for what the judge found, which `caf check` and a pull request share. Pure.

pub mod commands;
pub mod files;
pub mod mutants;
pub mod next_step;
pub mod test_rows;
