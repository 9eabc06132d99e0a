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
        let text = &text
            .trim_start_matches('\u{feff}')
            .replace(['\u{a0}', '\u{202f}'], " ");
        limits::check(name, text)?;
        refuse_curly_quotes(name, text)?;
        let parsed: Option<Self> =
            serde_yaml::from_str(text).map_err(|error| explain::yaml_error(name, text, &error))?;
        let config = parsed.unwrap_or_default();
        for role in config.roles() {
            let agent = config.agent(role);
            if agent.runner == RunnerKind::Command && agent.command.is_none() {
                return Err(hinted(
                    format!("{name}: the {role} has `runner: command` but no `command`"),
                    "put the program and its arguments beside `runner`, such as `command: [\"./agent.sh\"]`",
                ));
            }
        }
        Ok(config)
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
