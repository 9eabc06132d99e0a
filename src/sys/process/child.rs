//! Runs an untrusted child to its end, within a time limit.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};

use super::capture::{Capture, Stream};
use super::ending::Ending;
use super::family::Family;
use super::machine_fault::require_room_in;
use super::signals::{self, interrupted};
use super::trace::{trace, typed};
use super::tree::Tree;

/// Each signal with the time that it is given; SIGKILL follows. SIGINT lets an agent report its cost.
const STOP_SIGNALS: [(Signal, Duration); 2] = [
    (Signal::INT, Duration::from_millis(1500)),
    (Signal::TERM, Duration::from_millis(750)),
];
/// How often ended orphans are collected. The child's own end is noticed at once.
const HOUSEKEEPING: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 64 << 10;
/// Enough to empty the largest pipe, yet finite if a descendant that caf cannot kill keeps writing.
const LAST_CHUNKS: usize = 32;

/// Decides what a child may see and touch.
pub trait Confine {
    fn launch(&self, program: &Program) -> Result<Launch<'_>>;
    /// The child's private temp folder.
    fn temp_dir(&self) -> &Path;
}

pub struct Program<'a> {
    /// It is not empty.
    pub argv: &'a [String],
    pub dir: &'a Path,
    /// Set on top of the confinement's variables.
    pub env: &'a [(String, String)],
}

/// How to start a program in its sandbox.
pub struct Launch<'a> {
    pub command: Command,
    /// Returns once the program itself runs.
    pub once_started: Box<dyn FnOnce() -> Result<()> + 'a>,
}

impl Launch<'_> {
    pub fn plain(command: Command) -> Self {
        Self {
            command,
            once_started: Box::new(|| Ok(())),
        }
    }

    fn start(mut self, program: &str, has_input: bool) -> Result<Tree> {
        self.command.stdin(if has_input {
            Stdio::piped()
        } else {
            Stdio::null()
        });
        self.command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let tree = Tree::spawn(&mut self.command).context(CouldNotStart(program.to_owned()))?;
        // It holds what only the child is to have open.
        drop(self.command);
        (self.once_started)().map(|()| tree)
    }
}

pub struct Child<'a> {
    pub argv: Vec<String>,
    pub dir: &'a Path,
    pub confinement: &'a dyn Confine,
    /// Set on top of the confinement's variables.
    pub env: Vec<(String, String)>,
    pub stdin: &'a [u8],
    pub timeout: Duration,
    /// Both streams are appended here, redacted, up to a cap.
    pub log: Option<&'a Path>,
}

/// The output is as it was printed: redact it before it is shown or saved.
#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finished {
    pub ending: Ending,
    /// Head and tail of both streams, in the order of arrival.
    pub output: String,
}

impl Child<'_> {
    /// Runs to the end, leaving no descendant. `on_line` sees every line as it comes, overlong ones cut.
    ///
    /// If caf is told to stop, before or meanwhile, the error is [`Interrupted`](super::Interrupted).
    pub fn run(self, on_line: &mut dyn FnMut(Stream, &str)) -> Result<Finished> {
        self.run_until(&|_| false, on_line)
    }

    /// Once it is `enough`, the child ends as at its timeout.
    pub fn run_until(
        self,
        enough: &dyn Fn(Family) -> bool,
        on_line: &mut dyn FnMut(Stream, &str),
    ) -> Result<Finished> {
        refuse_if_interrupted()?;
        let program = self.argv.first().context("the command is empty")?;
        let started = Instant::now();
        let launch = self.confinement.launch(&Program {
            argv: &self.argv,
            dir: self.dir,
            env: &self.env,
        })?;
        let mut capture = Capture::new(self.log, on_line)?;
        let ending = launch
            .start(program, !self.stdin.is_empty())
            .and_then(|tree| {
                let running = Running::new(tree, self.stdin, &mut capture);
                let ending = running.and_then(|running| running.supervise(self.timeout, enough));
                ending.with_context(|| format!("could not wait for `{program}`"))
            });
        let how = match &ending {
            Ok(Ending::TimedOut(_)) if started.elapsed() < self.timeout => {
                "stopped by caf".to_owned()
            }
            Ok(ending) => ending.to_string(),
            Err(error) => error.root_cause().to_string(),
        };
        trace(typed(&self.argv), started, how);
        let output = capture.finish();
        refuse_if_interrupted()?;
        [self.dir, self.confinement.temp_dir()]
            .into_iter()
            .try_for_each(require_room_in)?;
        Ok(Finished {
            ending: ending?,
            output,
        })
    }
}

/// Marks the error of a program that the system would not start, such as a script whose interpreter is missing.
#[derive(Debug)]
pub struct CouldNotStart(pub String);

impl std::fmt::Display for CouldNotStart {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "could not start `{}`", self.0)
    }
}

fn refuse_if_interrupted() -> Result<()> {
    interrupted().map_or(Ok(()), |interrupted| Err(interrupted.into()))
}

/// One thread serves all pipes without blocking on any, so none can hold up another or the clock.
struct Running<'a, 'b> {
    tree: Tree,
    end_notice: io::PipeReader,
    stdin: Option<OwnedFd>,
    unsent: &'a [u8],
    outputs: Vec<(Stream, OwnedFd)>,
    capture: &'a mut Capture<'b>,
}

impl<'a, 'b> Running<'a, 'b> {
    fn new(mut tree: Tree, unsent: &'a [u8], capture: &'a mut Capture<'b>) -> io::Result<Self> {
        let stdin = tree.leader.stdin.take().map(OwnedFd::from);
        let stdout = tree
            .leader
            .stdout
            .take()
            .map(|pipe| (Stream::Stdout, pipe.into()));
        let stderr = tree
            .leader
            .stderr
            .take()
            .map(|pipe| (Stream::Stderr, pipe.into()));
        let outputs: Vec<(Stream, OwnedFd)> = stdout.into_iter().chain(stderr).collect();
        for pipe in outputs.iter().map(|(_, pipe)| pipe).chain(&stdin) {
            ioctl_fionbio(pipe, true)?;
        }
        Ok(Self {
            end_notice: tree.end_notice()?,
            tree,
            stdin,
            unsent,
            outputs,
            capture,
        })
    }

    fn supervise(
        mut self,
        timeout: Duration,
        enough: &dyn Fn(Family) -> bool,
    ) -> io::Result<Ending> {
        let ended_by_itself = self.serve(timeout, signals::stop_notice(), enough)?;
        if !ended_by_itself {
            for (signal, grace) in STOP_SIGNALS {
                self.tree.signal(signal);
                if self.serve(grace, None, &|_| false)? {
                    break;
                }
            }
        }
        let status = self.tree.finish()?;
        for _ in 0..LAST_CHUNKS {
            if !self.receive() {
                break;
            }
        }
        Ok(if ended_by_itself {
            status.into()
        } else {
            Ending::TimedOut(timeout)
        })
    }

    /// Moves input and output until the child ends (true), or `limit` passes, caf is told to stop or it is `enough`.
    fn serve(
        &mut self,
        limit: Duration,
        stop_notice: Option<&io::PipeReader>,
        enough: &dyn Fn(Family) -> bool,
    ) -> io::Result<bool> {
        let started = Instant::now();
        let mut tidied = started;
        loop {
            let wait = limit.saturating_sub(started.elapsed()).min(HOUSEKEEPING);
            let readable = [self.end_notice.as_fd()]
                .into_iter()
                .chain(stop_notice.map(AsFd::as_fd));
            let readable = readable.chain(self.outputs.iter().map(|(_, pipe)| pipe.as_fd()));
            let mut watched: Vec<_> = readable
                .map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN))
                .collect();
            watched.extend(
                self.stdin
                    .iter()
                    .map(|pipe| PollFd::new(pipe, PollFlags::OUT)),
            );
            match poll(
                &mut watched,
                Some(&Timespec::try_from(wait).map_err(io::Error::other)?),
            ) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let ready = |index: usize| !watched[index].revents().is_empty();
            if ready(0) {
                return Ok(true);
            }
            if wait.is_zero()
                || enough(Family(self.tree.pid))
                || (stop_notice.is_some() && ready(1))
            {
                return Ok(false);
            }
            self.send();
            self.receive();
            if tidied.elapsed() >= HOUSEKEEPING {
                self.tree.collect_orphans();
                tidied = Instant::now();
            }
        }
    }

    fn send(&mut self) {
        let Some(pipe) = &self.stdin else { return };
        match rustix::io::write(pipe, self.unsent) {
            Ok(sent) => self.unsent = &self.unsent[sent..],
            Err(Errno::AGAIN | Errno::INTR) => {}
            // A child that stops reading says why in its exit code.
            Err(_) => self.unsent = &[],
        }
        if self.unsent.is_empty() {
            self.stdin = None;
        }
    }

    /// Takes one chunk from each output that has one, and says whether any did.
    fn receive(&mut self) -> bool {
        let mut chunk = [0; CHUNK_BYTES];
        let mut received = false;
        self.outputs
            .retain(|(stream, pipe)| match rustix::io::read(pipe, &mut chunk) {
                Err(Errno::AGAIN | Errno::INTR) => true,
                Ok(0) | Err(_) => false,
                Ok(length) => {
                    self.capture.push(*stream, &chunk[..length]);
                    received = true;
                    true
                }
            });
        received
    }
}

#[cfg(test)]
mod tests;
