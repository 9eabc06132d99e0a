//! Ending the processes of a caf that was killed, and only those.
//!
//! Each of them bears a mark as its soft limit on file locks. Linux has not enforced that limit since 2.4, and hands it
//! down through `fork`, `exec`, `setsid` and a cleared environment. caf and its git have an even mark, and an untrusted
//! child the odd one after it.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, PipeWriter, Write};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, PidfdFlags, Resource, Rlimit, Signal, getrlimit, pidfd_open, pidfd_send_signal, setrlimit,
};

use super::ending::Ending;
use super::trace::{command_line, trace};

/// No limit that anyone would set, and not "unlimited".
const MARKS: Range<u64> = 1 << 62..1 << 63;
/// In this time git removes its lock files, and an agent ends its session.
const GRACE: Duration = Duration::from_millis(500);
/// A process that waits for a device may not end at all.
const PATIENCE: Duration = Duration::from_secs(5);

fn own_mark() -> Option<u64> {
    getrlimit(Resource::Locks)
        .current
        .filter(|mark| MARKS.contains(mark))
}

fn set_mark(mark: u64) {
    // Under a finite hard limit nothing is marked, and so nothing is ended.
    let _ = setrlimit(
        Resource::Locks,
        Rlimit {
            current: Some(mark),
            ..getrlimit(Resource::Locks)
        },
    );
}

/// For a new child, between fork and exec.
pub(super) fn mark_as_untrusted() {
    own_mark().inspect(|mark| set_mark(mark | 1));
}

/// A shell that outlives caf, and has [`end_survivors`] run unless it is dropped first.
pub struct Watchdog {
    lifeline: PipeWriter,
    /// That of a lock which is still held when this one ends.
    earlier_mark: Option<u64>,
}

impl Watchdog {
    /// Marks all later children as those of `lock`'s holder.
    /// The watchdog shares the lock, so it never meets the children of the next holder.
    pub fn start(lock: &File) -> io::Result<Self> {
        let (found, mut identity) = (lock.metadata()?, DefaultHasher::new());
        (found.dev(), found.ino()).hash(&mut identity);
        let earlier_mark = own_mark();
        set_mark(MARKS.start | (identity.finish() >> 3 << 1));

        let (lifeline, held) = io::pipe()?;
        let mut shell = Command::new("/bin/sh");
        shell.args([
            "-c",
            r#"exec 3<&0; (read -r done <&3 || exec "$0" end-survivors) &"#,
        ]);
        shell
            .arg(std::env::current_exe()?)
            .env_clear()
            .current_dir("/")
            .process_group(0);
        let (line, started) = (command_line(&shell), Instant::now());
        let mut parent = shell
            .stdin(lifeline)
            .stdout(lock.try_clone()?)
            .stderr(Stdio::null())
            .spawn()?;
        // It ends as soon as it has started the watchdog, and does that with or without caf.
        std::thread::Builder::new().spawn(move || {
            parent
                .wait()
                .map(|end| trace(line, started, Ending::from(end)))
        })?;
        Ok(Self {
            lifeline: held,
            earlier_mark,
        })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.lifeline.write_all(b"\n");
        self.earlier_mark.into_iter().for_each(set_mark);
    }
}

/// Ends all that bears this process's mark.
/// Of caf's helpers only git is ended: a `gpg-agent` that it started is the user's.
pub fn end_survivors() {
    let Some(mark) = own_mark().filter(|mark| mark & 1 == 0) else {
        return;
    };
    let started = Instant::now();
    let mut found = signal_marked(mark, Some(Signal::TERM));
    while found && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(5));
        found = signal_marked(mark, (started.elapsed() > GRACE).then_some(Signal::KILL));
    }
}

/// Returns whether there were any.
fn signal_marked(mark: u64, signal: Option<Signal>) -> bool {
    let signalled = |entry: fs::DirEntry| {
        // Taken first, so that the signal cannot reach a stranger who has been given the same id.
        let process = pidfd_open(
            Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?,
            PidfdFlags::empty(),
        )
        .ok()?;
        let read = |name| {
            Some(String::from_utf8_lossy(&fs::read(entry.path().join(name)).ok()?).into_owned())
        };
        let limits = read("limits")?;
        let theirs: u64 = limits
            .split_once("Max file locks")?
            .1
            .split_whitespace()
            .next()?
            .parse()
            .ok()?;
        let is_survivor =
            theirs == mark | 1 || (theirs == mark && read("comm")?.starts_with("git"));
        if !is_survivor || read("status")?.contains("\nState:\tZ") {
            return None;
        }
        signal.map_or(Some(()), |signal| pidfd_send_signal(&process, signal).ok())
    };
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(signalled)
        .count()
        > 0
}
