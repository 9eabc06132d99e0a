//! The state in which a child starts, whatever state caf was started in.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// No system numbers a signal higher.
const LAST_SIGNAL: c_int = 128;

/// Blocks no signal, and ignores none unless it is in `inherited`. A shell starts `caf &` with SIGINT ignored, and a
/// child that took that over could not be asked to stop.
pub fn with_default_signals<'c>(
    command: &'c mut Command,
    inherited: &'static [c_int],
) -> &'c mut Command {
    // SAFETY: between fork and exec the closure only makes system calls; it neither allocates nor locks.
    unsafe {
        command.pre_exec(move || {
            // This fails only for a number that is no signal, or one whose handling cannot be changed.
            for signal in (1..=LAST_SIGNAL).filter(|signal| !inherited.contains(signal)) {
                libc::signal(signal, libc::SIG_DFL);
            }
            let mut none = std::mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
            Ok(())
        })
    }
}

/// Whether a child would take over a blocked or ignored signal that is not in `inherited`. Rust resets SIGPIPE itself.
pub fn has_unusual_signals(inherited: &[c_int]) -> bool {
    // SAFETY: all zeroes is a valid set, and with no new set the call only fills it in.
    let blocked = unsafe {
        let mut blocked = std::mem::zeroed();
        libc::sigprocmask(libc::SIG_BLOCK, std::ptr::null(), &mut blocked);
        blocked
    };
    (1..=LAST_SIGNAL).any(|signal| {
        // SAFETY: the set is a valid one.
        let is_blocked = unsafe { libc::sigismember(&blocked, signal) } == 1;
        is_blocked
            || (signal != libc::SIGPIPE && !inherited.contains(&signal) && is_ignored(signal))
    })
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut present) == 0
            && present.sa_sigaction == libc::SIG_IGN
    }
}

/// One that takes over nothing of the way in which this process handles signals.
#[cfg(target_os = "linux")]
pub fn untouched_command(program: &str) -> Command {
    let mut command = Command::new(program);
    with_default_signals(&mut command, &[]);
    command
}
