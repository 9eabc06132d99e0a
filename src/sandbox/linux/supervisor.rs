//! Answers the system calls that a run's filter hands over.

use std::fs;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, getpid, getsid};

use super::call::{Answer, Call, take_turns};
use super::paths::Paths;
use super::sockets::Sockets;
use crate::sandbox::terms::Terms;

pub struct Supervisor {
    pub terms: Terms,
    pub paths: Paths,
    pub sockets: Sockets,
}

impl Supervisor {
    pub fn new(terms: Terms) -> Self {
        Self { paths: Paths::new(&terms), sockets: Sockets::default(), terms }
    }

    /// Until no process has the filter any more.
    pub fn serve(&self, source: OwnedFd) {
        take_turns(&source);
        let source = Arc::new(source);
        while has_call(&source) {
            let Some(call) = Call::receive(&source) else { continue };
            match call.number() {
                libc::SYS_connect => self.sockets.connect(&self.terms, call),
                libc::SYS_bind | libc::SYS_listen => {
                    self.sockets.note_server(&self.terms, &call);
                    call.answer(Answer::Proceed);
                }
                libc::SYS_sendto | libc::SYS_sendmsg | libc::SYS_sendmmsg => {
                    let answer = self.sockets.send(&self.terms, &call);
                    call.answer(answer);
                }
                libc::SYS_kill => {
                    let is_own = is_of_a_run(call.argument(0) as i32);
                    call.answer(if is_own { Answer::Proceed } else { Answer::Fail(libc::EPERM) });
                }
                _ => {
                    let answer = self.paths.decide(&self.terms, &call);
                    call.answer(answer);
                }
            }
        }
    }
}

fn has_call(source: &OwnedFd) -> bool {
    let mut watched = [PollFd::new(source, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok() && watched[0].revents().contains(PollFlags::IN)
}

/// Whether a signal to `target`, as `kill` takes it, reaches only what a run started. Landlock sees to that only from
/// Linux 6.12. caf adopts every orphan, and its own helpers stay in its session.
fn is_of_a_run(target: i32) -> bool {
    let Some(process) = target.checked_abs().and_then(Pid::from_raw) else { return target == 0 };
    // What has ended cannot be harmed, and a group may outlive its leader.
    let Ok(session) = getsid(Some(process)) else { return true };
    let mut ancestors = std::iter::successors(parent_of(process), |process| parent_of(*process));
    getsid(None) != Ok(session) && ancestors.any(|ancestor| ancestor == getpid())
}

fn parent_of(process: Pid) -> Option<Pid> {
    let status = fs::read(format!("/proc/{}/status", process.as_raw_nonzero())).ok()?;
    let status = String::from_utf8_lossy(&status);
    Pid::from_raw(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()?)
}
