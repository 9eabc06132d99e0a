//! Runs a program in caf's place, and keeps a copy of what it prints.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use super::capture::LONGEST_LINE;

/// What the program has started may keep its pipes open after it has ended.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Returns the exit code, as a shell gives it. `copy` gets about `most_bytes` at most.
/// With `joins_streams`, stderr goes to stdout, which keeps the two in order.
pub fn relay(
    mut command: Command,
    copy: File,
    most_bytes: u64,
    joins_streams: bool,
) -> io::Result<u8> {
    let (stdout, stdout_end) = io::pipe()?;
    let (stderr, stderr_end) = io::pipe()?;
    command
        .stderr(if joins_streams {
            stdout_end.try_clone()?
        } else {
            stderr_end.try_clone()?
        })
        .stdout(stdout_end);
    let mut child = command.spawn()?;
    drop((command, stderr_end));
    let (running, finished) = mpsc::channel::<()>();
    let streams: [(_, Box<dyn Write + Send>); 2] = [
        (stdout, Box::new(io::stdout())),
        (stderr, Box::new(io::stderr())),
    ];
    for (source, target) in streams {
        let running = running.clone();
        let copy = copy.try_clone()?;
        std::thread::spawn(move || {
            let _ = pass_lines(source, target, copy, most_bytes / 2);
            drop(running);
        });
    }
    drop(running);
    let status = child.wait()?;
    let _ = finished.recv_timeout(LAST_WORDS);
    Ok(status
        .code()
        .unwrap_or_else(|| 128 + status.signal().unwrap_or_default()) as u8)
}

fn pass_lines(
    source: PipeReader,
    mut target: impl Write,
    mut copy: File,
    mut bytes_left: u64,
) -> io::Result<()> {
    let mut source = BufReader::new(source);
    let mut line = Vec::new();
    while source
        .by_ref()
        .take(LONGEST_LINE as u64)
        .read_until(b'\n', &mut line)?
        > 0
    {
        bytes_left = bytes_left.saturating_sub(line.len() as u64);
        // The program goes on if the copy's disk is full, or if nobody reads any more, as behind `| head`.
        if bytes_left > 0 {
            let _ = copy.write_all(&line);
        }
        let _ = target.write_all(&line).and_then(|()| target.flush());
        line.clear();
    }
    Ok(())
}
