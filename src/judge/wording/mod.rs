//! The words for what the judge found, which `caf check` and a pull request share. Pure.

pub mod commands;
pub mod mutants;
pub mod test_rows;
