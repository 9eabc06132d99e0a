//! Answers the system calls that a run's filter hands over.

use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, getpid};

use super::call::{Answer, Call, take_turns};
use super::paths::Paths;
use super::sockets::Sockets;
use crate::sys::process::table::{self, Entry};
use crate::sys::sandbox::permissions::Permissions;

pub struct Supervisor {
    pub permissions: Permissions,
    pub paths: Paths,
    pub sockets: Sockets,
}

impl Supervisor {
    pub fn new(permissions: Permissions) -> Self {
        Self {
            paths: Paths::new(&permissions),
            sockets: Sockets::default(),
            permissions,
        }
    }

    /// Until no process has the filter any more.
    pub fn serve(&self, source: OwnedFd) {
        take_turns(&source);
        let source = Arc::new(source);
        while has_call(&source) {
            let Some(call) = Call::receive(&source) else {
                continue;
            };
            match call.number() {
                libc::SYS_connect => self.sockets.connect(&self.permissions, call),
                libc::SYS_bind | libc::SYS_listen => {
                    self.sockets.note_server(&self.permissions, &call);
                    call.answer(Answer::Proceed);
                }
                libc::SYS_sendto | libc::SYS_sendmsg | libc::SYS_sendmmsg => {
                    let answer = self.sockets.send(&self.permissions, &call);
                    call.answer(answer);
                }
                libc::SYS_kill => {
                    let is_own = is_of_a_run(call.argument(0) as i32, getpid(), table::find);
                    call.answer(if is_own {
                        Answer::Proceed
                    } else {
                        Answer::Fail(libc::EPERM)
                    });
                }
                _ => {
                    let answer = self.paths.decide(&self.permissions, &call);
                    call.answer(answer);
                }
            }
        }
    }
}

fn has_call(source: &OwnedFd) -> bool {
    let mut watched = [PollFd::new(source, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
        && watched[0].revents().contains(PollFlags::IN)
}

/// Whether a signal to `target`, as `kill` takes it, reaches only what a run started. Landlock sees to that only from
/// Linux 6.12. caf adopts every orphan, and its own helpers stay in its session.
fn is_of_a_run(target: i32, caf: Pid, find: impl Fn(Pid) -> Option<Entry>) -> bool {
    let Some(id) = target.checked_abs().and_then(Pid::from_raw) else {
        return target == 0;
    };
    // What has ended cannot be harmed, and a group may outlive its leader.
    let Some(process) = find(id) else { return true };
    let mut ancestors = std::iter::successors(process.parent, |parent| find(*parent)?.parent);
    find(caf).is_some_and(|caf| caf.session != process.session)
        && ancestors.any(|ancestor| ancestor == caf)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_reaches_only_a_runs_processes_also_where_a_session_began_outside_the_container() {
        for outer_session in [0, 1] {
            // Each with its parent and session: init, a stranger, caf, its helper, a run and the run's child.
            let rows = [
                (1, 0, outer_session),
                (5, 1, outer_session),
                (7, 1, outer_session),
                (8, 7, outer_session),
                (9, 7, 9),
                (10, 9, 9),
            ];
            let find = |id: Pid| {
                let (_, parent, session) = rows.into_iter().find(|row| row.0 == id.as_raw_pid())?;
                Some(Entry {
                    id,
                    parent: Pid::from_raw(parent),
                    session: Pid::from_raw(session),
                    resident_bytes: 0,
                    is_stopped: false,
                    has_ended: false,
                })
            };
            let mut targets = vec![-9, -5, -1, 0, 1, 5, 7, 8, 9, 10, i32::MIN];
            targets.retain(|target| is_of_a_run(*target, Pid::from_raw(7).unwrap(), find));
            assert_eq!(targets, [-9, 0, 9, 10]);
        }
    }
}
