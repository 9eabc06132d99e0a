//! Runs a trusted helper program that talks to another machine, for as long as it shows signs of life.

use std::io::{Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

use super::capture::Stream;
use super::ending::Ending;
use super::environment::variable;
use super::machine_fault::note_end_of;
use super::table;
use super::trace::{command_line, trace};

const LONGEST_SILENCE: Duration = Duration::from_secs(120);
/// The part of that after which the silence is reported.
const REPORT_AFTER_ONE_IN: u32 = 12;
const TICK: Duration = Duration::from_millis(50);
/// Time to remove its lock files.
const GRACE: Duration = Duration::from_secs(1);

pub fn longest_silence() -> Duration {
    let of_test = variable("CAF_TEST_SILENCE_MS").filter(|_| cfg!(debug_assertions));
    of_test
        .and_then(|millis| millis.parse().ok())
        .map_or(LONGEST_SILENCE, Duration::from_millis)
}

/// Like [`super::tool::output`], but `None` if the program printed nothing for too long, and was ended.
/// `on_silence` is called once, well before that.
pub fn output(
    command: &mut Command,
    input: &[u8],
    on_silence: impl FnOnce(),
) -> Result<Option<Output>> {
    let program = command.get_program().display().to_string();
    let (line, started, limit) = (command_line(command), Instant::now(), longest_silence());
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
    // No thread is waited for, since a descendant such as ssh may hold a pipe open for good.
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        std::thread::spawn(move || stdin.write_all(&input));
    }
    let (sender, chunks) = channel();
    forward(child.stdout.take(), Stream::Stdout, sender.clone());
    forward(child.stderr.take(), Stream::Stderr, sender);

    let (mut printed, mut heard, mut on_silence) =
        ([Vec::new(), Vec::new()], Instant::now(), Some(on_silence));
    loop {
        match chunks.recv_timeout(TICK) {
            Ok((stream, chunk)) => {
                printed[stream as usize].extend(chunk);
                heard = Instant::now();
            }
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) if heard.elapsed() >= limit => {
                if child.try_wait()?.is_some() {
                    break;
                }
                end(&mut child)?;
                trace(line, started, Ending::TimedOut(limit));
                return Ok(None);
            }
            Err(RecvTimeoutError::Timeout) => {
                if let Some(report) =
                    on_silence.take_if(|_| heard.elapsed() >= limit / REPORT_AFTER_ONE_IN)
                {
                    report();
                }
            }
        }
    }
    let [stdout, stderr] = printed;
    let status = child
        .wait()
        .with_context(|| format!("could not wait for `{program}`"))?;
    let output = Output {
        status,
        stdout,
        stderr,
    };
    note_end_of(&program, &output);
    trace(line, started, Ending::from(status));
    Ok(Some(output))
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    sender: Sender<(Stream, Vec<u8>)>,
) {
    let Some(mut pipe) = pipe else { return };
    std::thread::spawn(move || {
        let mut chunk = [0; 8192];
        loop {
            match pipe.read(&mut chunk) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if sender.send((stream, chunk[..length].to_vec())).is_ok() => {}
                _ => return,
            }
        }
    });
}

/// It shares caf's process group, so that ssh can ask for a passphrase. So each process gets its own signal.
fn end(child: &mut Child) -> Result<()> {
    for process in with_descendants(Pid::from_child(child)) {
        let _ = kill_process(process, Signal::TERM);
    }
    let asked = Instant::now();
    while child.try_wait()?.is_none() && asked.elapsed() < GRACE {
        std::thread::sleep(TICK);
    }
    child.kill()?;
    child.wait()?;
    Ok(())
}

fn with_descendants(root: Pid) -> Vec<Pid> {
    let descendants = table::descendants(root)
        .into_iter()
        .map(|process| process.id);
    [root].into_iter().chain(descendants).collect()
}
