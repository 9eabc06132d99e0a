//! Reads `caf.yaml`, also one that was copied from a web page or a word processor.

use anyhow::Result;
use serde_yaml::Value;

use super::agents::RunnerKind;
use super::top_level::Config;
use super::{explain, limits};
use crate::sys::error::hinted;

impl Config {
    /// `name` is the file's name, for messages. Empty text gives the defaults.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::parse_alone(name, text)?.checked(name)
    }

    /// Another file may have what this one lacks.
    pub(super) fn parse_alone(name: &str, text: &str) -> Result<Self> {
        let text = &cleaned(text);
        limits::check(name, text)?;
        require_version(name, text)?;
        refuse_curly_quotes(name, text)?;
        let parsed: Option<Self> =
            serde_yaml::from_str(text).map_err(|error| explain::yaml_error(name, text, &error))?;
        Ok(parsed.unwrap_or_default())
    }

    pub(super) fn checked(self, name: &str) -> Result<Self> {
        for role in self.roles() {
            let agent = self.agent(role);
            if agent.runner == RunnerKind::Command && agent.command.is_none() {
                return Err(hinted(
                    format!("{name}: the {role} has `runner: command` but no `command`"),
                    "put the program and its arguments beside `runner`, such as `command: [\"./agent.sh\"]`",
                ));
            }
        }
        Ok(self)
    }
}

pub fn cleaned(text: &str) -> String {
    text.trim_start_matches('\u{feff}')
        .replace(['\u{a0}', '\u{202f}'], " ")
}

/// Comes first, since a file for a later caf may have keys that this one does not know.
fn require_version(name: &str, text: &str) -> Result<()> {
    #[derive(serde::Deserialize)]
    struct Head {
        #[serde(rename = "minimumVersion")]
        wanted: Option<String>,
    }
    let Ok(Head {
        wanted: Some(wanted),
    }) = serde_yaml::from_str(text)
    else {
        return Ok(());
    };
    let numbers = |version: &str| -> Option<Vec<u64>> {
        version
            .trim_start_matches(['v', 'V'])
            .split('.')
            .map(|part| part.parse().ok())
            .collect()
    };
    let own = env!("CARGO_PKG_VERSION");
    match numbers(&wanted) {
        None => Err(hinted(
            format!("{name}: `minimumVersion: {wanted}` is no version"),
            format!("write one such as {own}"),
        )),
        least if least > numbers(own) => Err(hinted(
            format!("{name} needs caf {wanted} or later, and this is {own}"),
            "install a later caf, here and in CI",
        )),
        _ => Ok(()),
    }
}

/// YAML takes curly quotes for part of the value, which would make another command or pattern of it.
fn refuse_curly_quotes(name: &str, text: &str) -> Result<()> {
    let document = serde_yaml::from_str(text).unwrap_or_default();
    let Some(value) = curly(&document) else {
        return Ok(());
    };
    let is_quoted = |quote| text.contains(&format!("{quote}{value}"));
    match text
        .lines()
        .position(|line| line.contains(value))
        .filter(|_| !is_quoted('"') && !is_quoted('\''))
    {
        Some(line) => Err(hinted(
            format!(
                "{name}, line {}: {value} has curly quotes, which YAML does not take for quotes",
                line + 1
            ),
            "type straight ones: \" or '",
        )),
        None => Ok(()),
    }
}

fn curly(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => text.starts_with(['“', '”', '„', '‘', '’']).then_some(text),
        Value::Sequence(items) => items.iter().find_map(curly),
        Value::Mapping(fields) => fields.values().find_map(curly),
        _ => None,
    }
}
