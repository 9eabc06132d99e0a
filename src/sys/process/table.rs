//! The machine's processes. Only Linux lists them.

use rustix::process::Pid;

#[derive(Clone, Copy)]
pub struct Entry {
    pub id: Pid,
    /// `None`, like the session, if it lies outside caf's PID namespace, as it may in a container.
    pub parent: Option<Pid>,
    pub session: Option<Pid>,
    pub resident_bytes: u64,
    pub is_stopped: bool,
    /// It only waits to be collected.
    pub has_ended: bool,
}

#[cfg(target_os = "linux")]
mod linux {
    use procfs::process::Process;
    use rustix::process::Pid;

    use super::Entry;

    pub fn all() -> Vec<Entry> {
        procfs::process::all_processes()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(entry)
            .collect()
    }

    pub fn find(id: Pid) -> Option<Entry> {
        entry(Process::new(id.as_raw_pid()).ok()?)
    }

    fn entry(process: Process) -> Option<Entry> {
        let stat = process.stat().ok()?;
        Some(Entry {
            id: Pid::from_raw(stat.pid)?,
            parent: Pid::from_raw(stat.ppid.max(0)),
            session: Pid::from_raw(stat.session.max(0)),
            resident_bytes: stat.rss * procfs::page_size(),
            is_stopped: matches!(stat.state, 'T' | 't'),
            has_ended: matches!(stat.state, 'Z' | 'X') && stat.num_threads <= 1,
        })
    }
}

#[cfg(target_os = "linux")]
pub use linux::{all, find};

#[cfg(not(target_os = "linux"))]
pub fn all() -> Vec<Entry> {
    Vec::new()
}

/// All that `root` has started, at any depth. A parent comes before its children.
pub fn descendants(root: Pid) -> Vec<Entry> {
    with_descendants(|entry| entry.parent == Some(root))
}

pub fn with_descendants(is_wanted: impl Fn(&Entry) -> bool) -> Vec<Entry> {
    let mut others = all();
    let mut found = Vec::from_iter(others.extract_if(.., |entry| is_wanted(entry)));
    let mut next = 0;
    while let Some(parent) = found.get(next).map(|entry| entry.id) {
        found.extend(others.extract_if(.., |entry| entry.parent == Some(parent)));
        next += 1;
    }
    found
}
