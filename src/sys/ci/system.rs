//! What differs between CI systems.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::sys::process::variable;

pub struct CiRun {
    /// Digits; `RUN_ID` if it is unknown.
    pub id: String,
    /// Tells a repeated run from the first.
    pub attempt: String,
    pub url: Option<String>,
}

pub trait System {
    fn is_running(&self) -> bool;

    fn run(&self) -> CiRun;

    /// Whether a schedule or a trigger has started the run, which then has no event to read.
    fn is_polling(&self) -> bool;

    /// Whether it marks the lines that a command's output names.
    fn reads_annotations(&self) -> bool;

    /// Hands a summary's fields to the steps or jobs that follow.
    fn write_outputs(&self, fields: &Value) -> Result<()>;

    /// Shell lines that put the ticket's bundle into a folder inside `folder`.
    fn bundle_download(&self, key: &str, folder: &str) -> String;
}

pub fn number(name: &str) -> Option<String> {
    variable(name).filter(|value| value.bytes().all(|byte| byte.is_ascii_digit()))
}

/// To the file that the variable names, if it is set.
pub fn append(name: &str, text: &str) -> Result<()> {
    let Some(path) = variable(name) else {
        return Ok(());
    };
    let file = File::options().append(true).create(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write to {path}"))
}
