//! The warning for a change that edits `caf.yaml`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::judge::change::ChangedFile;
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::text::{list, shorten};

const VALUE_CHARS: usize = 120;

/// A change that brings the first such file loosens nothing.
pub fn warning(files: &[ChangedFile], in_use: &Config) -> Option<Warning> {
    let file = files
        .iter()
        .find(|file| file.old_path == CONFIG_FILE && !file.before.trim().is_empty())?;
    let after = if file.path == CONFIG_FILE {
        &file.after
    } else {
        ""
    };
    let [old, new] = [&file.before, after].map(|text| Config::parse(CONFIG_FILE, text).ok());
    if old == new {
        return None;
    }
    let [before, after] = [&file.before, after]
        .map(|text| serde_yaml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default());
    let effect = match new.as_ref() == Some(in_use) {
        true => "and caf went by the edited file".to_owned(),
        false => format!("but caf did not go by the edit (`--config {CONFIG_FILE}` does)"),
    };
    let message = format!(
        "The change edits {CONFIG_FILE}, {effect}: {}.",
        list(&differences("", &before, &after))
    );
    Some(Warning::new(WarningKind::ConfigChanged, message).at(CONFIG_FILE, 1))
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
