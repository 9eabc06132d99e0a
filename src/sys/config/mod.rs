//! `caf.yaml`. The doc comments on its fields are the descriptions in its JSON Schema.

#[macro_use]
mod macros;

mod agents;
mod commands;
mod explain;
mod extends;
mod globs;
mod limits;
mod names;
mod parse;
mod schema;
mod sections;
#[cfg(test)]
mod tests;
mod top_level;
mod values;

pub use agents::*;
pub use extends::Reader;
pub use globs::Globs;
pub use names::{BRANCH_PREFIX, CONFIG_FILE, LONGEST_KEY, STATE_FILE, TASKS_DIR, is_key};
pub use schema::json_schema;
pub use sections::*;
pub use top_level::Config;

pub use values::time_limit;
