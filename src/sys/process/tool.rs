//! Runs a trusted helper program, such as git, to its end.

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};

use super::default_signals::{has_unusual_signals, with_default_signals};
use super::ending::Ending;
use super::machine_fault::note_end_of;
use super::trace::{command_line, trace};

/// A helper shares caf's terminal, and must outlive what caf does: a hang-up under `nohup`, Ctrl-C in the background.
const INHERITED: &[std::ffi::c_int] = &[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT];

pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    // Resetting them takes a full fork, which costs about as much as a call of git.
    if has_unusual_signals(INHERITED) {
        with_default_signals(&mut command, INHERITED);
    }
    command
}

/// Feeds `input` to the program and collects both streams, whatever its exit code.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Output> {
    let program = command.get_program().display().to_string();
    let (line, started) = (command_line(command), Instant::now());
    let stdin = if input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    };
    let child = command
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let child = child.inspect_err(|error| trace(&line, started, error));
    let mut child = child.with_context(|| format!("could not start `{program}`"))?;
    let output = std::thread::scope(|scope| {
        if let Some(mut stdin) = child.stdin.take() {
            // A program that stops reading says why in its exit code.
            scope.spawn(move || stdin.write_all(input));
        }
        child
            .wait_with_output()
            .with_context(|| format!("could not wait for `{program}`"))
    })?;
    note_end_of(&program, &output);
    trace(line, started, Ending::from(output.status));
    Ok(output)
}
