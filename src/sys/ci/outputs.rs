//! What caf tells a GitHub Actions runner.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::sys::process::variable;
use crate::sys::progress::plain;

/// The summary's scalar fields and its list of tickets, as the step's outputs.
/// Each is one line, so no text can add another.
pub fn write_outputs(summary: &impl serde::Serialize) -> Result<()> {
    let Some(path) = variable("GITHUB_OUTPUT") else {
        return Ok(());
    };
    let fields = serde_json::to_value(summary)?;
    let line = |(name, value): (&String, &Value)| match value {
        _ if name == "pullRequest" => None,
        _ if name == "tickets" => Some(format!("{name}={value}\n")),
        Value::Array(_) | Value::Object(_) => None,
        Value::Null => Some(format!("{name}=\n")),
        Value::String(text) => Some(format!("{name}={}\n", plain(text))),
        other => Some(format!("{name}={other}\n")),
    };
    append(
        &path,
        &fields
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(line)
            .collect::<String>(),
    )
}

pub fn write_job_summary(text: &str) -> Result<()> {
    variable("GITHUB_STEP_SUMMARY").map_or(Ok(()), |path| append(&path, text))
}

fn append(path: &str, text: &str) -> Result<()> {
    let file = File::options().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write to {path}"))
}
