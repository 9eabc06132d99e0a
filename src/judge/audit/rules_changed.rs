//! The warning for a change that edits `caf.yaml`, or a file that it extends.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::judge::change::{ChangedFile, Ends, config_at};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::git::Repo;
use crate::sys::text::{list, shorten};

const VALUE_CHARS: usize = 120;

/// A change that brings the first such file loosens nothing.
pub fn warning(repo: &Repo, ends: Ends, files: &[ChangedFile], in_use: &Config) -> Option<Warning> {
    if ends.text_before(repo, CONFIG_FILE).trim().is_empty() {
        return None;
    }
    let (old, before) = config_at(repo, ends.base).unzip();
    let shared = old
        .iter()
        .flat_map(|old| &old.shared_files)
        .map(String::as_str);
    let mut all = [CONFIG_FILE].into_iter().chain(shared);
    let is_edited = |path: &&str| files.iter().any(|file| file.old_path == *path);
    let in_submodule = |path: &&str| repo.submodules.holding(path).is_some();
    let edited = all.clone().find(is_edited);
    let path = edited.or_else(|| all.find(in_submodule))?;
    let (new, after) = config_at(repo, ends.head).unzip();
    if old == new {
        return None;
    }
    let [before, after] =
        [before, after].map(|document| serde_json::to_value(document).unwrap_or_default());
    let effect = match new.as_ref() == Some(in_use) {
        true => "and caf went by the edited file".to_owned(),
        false => format!("but caf did not go by the edit (`--config {CONFIG_FILE}` does)"),
    };
    let what = match (&old, &new) {
        (_, None) => "it cannot be used as it is".into(),
        (None, _) => "it could not be used before".into(),
        _ => list(&differences("", &before, &after)),
    };
    let message = format!("The change edits {path}, {effect}: {what}.");
    Some(Warning::new(WarningKind::ConfigChanged, message).at(edited.unwrap_or(CONFIG_FILE), 1))
}

fn differences(name: &str, before: &Value, after: &Value) -> Vec<String> {
    let keys = |value: &Value| {
        Vec::from_iter(
            value
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys().cloned()),
        )
    };
    let keys = BTreeSet::from_iter([keys(before), keys(after)].concat());
    let shown = |value: &Value| {
        if value.is_null() {
            "not set".into()
        } else {
            shorten(&value.to_string(), VALUE_CHARS)
        }
    };
    match name.trim_start_matches('.') {
        _ if before == after => Vec::new(),
        name if keys.is_empty() => vec![format!(
            "`{name}` was {} and is {}",
            shown(before),
            shown(after)
        )],
        name => keys
            .iter()
            .flat_map(|key| differences(&format!("{name}.{key}"), &before[key], &after[key]))
            .collect(),
    }
}
