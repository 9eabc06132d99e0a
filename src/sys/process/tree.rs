//! A child and everything that it starts.
//!
//! The child leads a new session, so it has its own process group and no terminal to prompt on. On Linux caf is
//! a subreaper while a child runs: a descendant that leaves the group becomes caf's own when its parent ends.

use std::io::{self, PipeReader};
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, kill_process_group, waitid,
    waitpid,
};

use super::default_signals::with_default_signals;

/// The children that are running now.
static LEADERS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn leaders() -> MutexGuard<'static, Vec<Pid>> {
    LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it kills whatever is left.
pub struct Tree {
    pub leader: process::Child,
    pub pid: Pid,
    collected: bool,
}

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // SAFETY: between fork and exec the closure only makes system calls; it neither allocates nor locks.
        unsafe {
            with_default_signals(command, &[]).pre_exec(|| {
                rustix::process::setsid()?;
                super::survivors::mark_as_untrusted();
                #[cfg(target_os = "linux")]
                rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
                Ok(())
            });
        }
        let mut leaders = leaders();
        adopt_orphans(true);
        let leader = command
            .spawn()
            .inspect_err(|_| adopt_orphans(!leaders.is_empty()))?;
        let pid = Pid::from_child(&leader);
        leaders.push(pid);
        Ok(Self {
            leader,
            pid,
            collected: false,
        })
    }

    /// A pipe that closes when the leader ends, whoever still holds its output.
    pub fn end_notice(&self) -> io::Result<PipeReader> {
        let (notice, open_until_then) = io::pipe()?;
        let pid = self.pid;
        std::thread::Builder::new().spawn(move || {
            // The leader stays uncollected, so its group's id cannot pass to a stranger before the last signal.
            let _ = retry_on_intr(|| {
                waitid(
                    WaitId::Pid(pid),
                    WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
                )
            });
            drop(open_until_then);
        })?;
        Ok(notice)
    }

    pub fn signal(&self, signal: Signal) {
        // It fails only if nothing is left that caf may signal.
        let _ = kill_process_group(self.pid, signal);
    }

    /// Collects orphans that have ended, as init would: a test may be waiting for its server to be gone.
    pub fn collect_orphans(&self) {
        if matches!(ended_child(), Ok(true)) {
            let leaders = leaders();
            for (pid, _) in orphans()
                .into_iter()
                .filter(|(pid, _)| !leaders.contains(pid))
            {
                let _ = waitpid(Some(pid), WaitOptions::NOHANG);
            }
        }
    }

    /// Kills whatever is left, and says how the leader ended.
    pub fn finish(&mut self) -> io::Result<ExitStatus> {
        if std::mem::replace(&mut self.collected, true) {
            return self.leader.wait();
        }
        self.signal(Signal::KILL);
        let status = self.leader.wait();
        let mut leaders = leaders();
        leaders.retain(|&leader| leader != self.pid);
        kill_orphans(&leaders);
        adopt_orphans(!leaders.is_empty());
        status
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

/// Kills every tree, for an exit with no grace.
pub fn kill_all() {
    let leaders = leaders();
    for &leader in leaders.iter() {
        let _ = kill_process_group(leader, Signal::KILL);
    }
    kill_orphans(&[]);
}

/// Kills the orphans that have left the session of their child.
pub fn kill_strays() {
    kill_orphans(&leaders());
}

/// Each killed orphan hands its own children to caf, so this goes on until a round finds none.
fn kill_orphans(spared_sessions: &[Pid]) {
    loop {
        let mut killed = orphans();
        killed.retain(|(pid, session)| {
            !spared_sessions.contains(session) && kill_process(*pid, Signal::KILL).is_ok()
        });
        if killed.is_empty() {
            return;
        }
        for (pid, _) in killed {
            let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
        }
    }
}

/// Whether a child of caf waits to be collected; an error if caf has no child at all.
fn ended_child() -> rustix::io::Result<bool> {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    waitid(WaitId::All, peek).map(|status| status.is_some())
}

#[cfg(target_os = "linux")]
fn adopt_orphans(adopt: bool) {
    // Where the kernel refuses, the process group is still killed.
    let _ = rustix::process::set_child_subreaper(adopt.then(rustix::process::getpid));
}

/// caf's children outside its own session, with theirs. Helpers such as git stay inside it.
#[cfg(target_os = "linux")]
fn orphans() -> Vec<(Pid, Pid)> {
    if ended_child().is_err() {
        return Vec::new();
    }
    let Some(caf) = super::table::find(rustix::process::getpid()) else {
        return Vec::new();
    };
    let mut children = super::table::all();
    children.retain(|process| process.parent == Some(caf.id) && process.session != caf.session);
    children
        .into_iter()
        .filter_map(|process| Some((process.id, process.session?)))
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn adopt_orphans(_adopt: bool) {}

#[cfg(not(target_os = "linux"))]
fn orphans() -> Vec<(Pid, Pid)> {
    Vec::new()
}
