//! caf's own environment variables.

use std::collections::BTreeMap;
use std::ffi::OsString;

pub type Variables = BTreeMap<OsString, OsString>;

pub fn variables() -> Variables {
    std::env::vars_os().collect()
}

/// Where caf itself is.
pub fn own_program() -> Option<std::path::PathBuf> {
    std::env::current_exe().ok()
}

/// Empty counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether `name` is in `patterns`, each of which may start or end with `*`.
pub fn listed(patterns: &[impl AsRef<str>], name: &str) -> bool {
    patterns.iter().map(AsRef::as_ref).any(|pattern| {
        match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
            (Some(end), _) => name.ends_with(end),
            (_, Some(start)) => name.starts_with(start),
            _ => name == pattern,
        }
    })
}
