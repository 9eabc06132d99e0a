//! The names that caf gives things in a repository.

pub const CONFIG_FILE: &str = "caf.yaml";
/// Holds a folder for each ticket. Nothing in it is code.
pub const TASKS_DIR: &str = ".caf/tasks";
pub const STATE_FILE: &str = "orchestration-state.json";
pub const BRANCH_PREFIX: &str = "ai-agent/";

pub const LONGEST_KEY: usize = 64;

/// Whether `text` may name a ticket, and so a folder and a branch.
pub fn is_key(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    (1..=LONGEST_KEY).contains(&text.len()) && text.chars().all(allowed) && !text.starts_with('-')
}
