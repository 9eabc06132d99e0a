//! Runs a trusted helper program, such as git, to its end.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result};

pub fn command(program: &str) -> Command {
    Command::new(program)
}

/// Feeds `input` to the program and collects both streams, whatever its exit code.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Output> {
    output_beside(command, input, || ()).0
}

/// The same, doing `meanwhile` once the program has started.
pub fn output_beside<T>(command: &mut Command, input: &[u8], meanwhile: impl FnOnce() -> T) -> (Result<Output>, T) {
    let program = command.get_program().display().to_string();
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut child = match command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Ok(child) => child,
        Err(error) => return (Err(error).context(format!("could not start `{program}`")), meanwhile()),
    };
    std::thread::scope(|scope| {
        if let Some(mut stdin) = child.stdin.take() {
            // A program that stops reading says why in its exit code.
            scope.spawn(move || stdin.write_all(input));
        }
        let done = meanwhile();
        let output = child.wait_with_output().inspect(|output| super::machine_fault::note_end_of(&program, output));
        (output.with_context(|| format!("could not wait for `{program}`")), done)
    })
}
