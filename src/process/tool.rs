//! Runs a trusted helper program, such as git, to its end.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result};

use super::default_signals::with_default_signals;

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    // It shares caf's terminal, and must outlive what caf does: a hang-up under `nohup`, Ctrl-C in the background.
    with_default_signals(&mut command, &[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT]);
    command
}

/// Feeds `input` to the program and collects both streams, whatever its exit code.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Output> {
    let program = command.get_program().display().to_string();
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("could not start `{program}`"))?;
    std::thread::scope(|scope| {
        if let Some(mut stdin) = child.stdin.take() {
            // A program that stops reading says why in its exit code.
            scope.spawn(move || stdin.write_all(input));
        }

        let output = child.wait_with_output().inspect(|output| super::machine_fault::note_end_of(&program, output));
        output.with_context(|| format!("could not wait for `{program}`"))
    })
}
