//! The processes of one running child. Only Linux lists them.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::table::{self, Entry};
use super::tree::kill_strays;

const LONGEST_FREEZING: Duration = Duration::from_secs(2);

/// It holds only while the child runs.
#[derive(Clone, Copy)]
pub struct Family(pub(super) Pid);

/// The members at one moment.
#[derive(Default)]
pub struct Members(HashSet<Pid>);

impl Family {
    fn members(self) -> Vec<Entry> {
        table::with_descendants(|process| process.session == Some(self.0))
    }

    pub fn resident_bytes(self) -> u64 {
        self.members().iter().map(|one| one.resident_bytes).sum()
    }

    /// Stops all of them, so that none can write while caf does. Those that are not among `kept` are killed.
    /// `None` if they could not be seen to stop.
    pub fn freeze(self, kept: Option<&Members>) -> Option<Members> {
        let started = Instant::now();
        let is_kept = |one: &Entry| kept.is_none_or(|kept| kept.0.contains(&one.id));
        let _ = kill_process_group(self.0, Signal::STOP);
        while started.elapsed() < LONGEST_FREEZING {
            let mut members = self.members();
            members.retain(|one| !one.has_ended);
            let restless = Vec::from_iter(
                members
                    .iter()
                    .filter(|one| !one.is_stopped || !is_kept(one)),
            );
            if restless.is_empty() {
                kill_strays();
                let ids = HashSet::from_iter(members.iter().map(|one| one.id));
                return ids.contains(&self.0).then_some(Members(ids));
            }
            for one in restless {
                let _ = kill_process(
                    one.id,
                    if is_kept(one) {
                        Signal::STOP
                    } else {
                        Signal::KILL
                    },
                );
            }
            std::thread::yield_now();
        }
        None
    }

    pub fn kill(self) {
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

impl Members {
    pub fn thaw(&self) {
        for id in &self.0 {
            let _ = kill_process(*id, Signal::CONT);
        }
    }
}
