//! How much of the machine caf's children take.

use std::path::Path;

use super::table;

/// The resident bytes of all that caf has started, at any depth. 0 where the system does not tell.
pub fn memory_of_children() -> u64 {
    table::descendants(rustix::process::getpid())
        .iter()
        .map(|process| process.resident_bytes)
        .sum()
}

/// The free bytes of the disk that holds `folder`.
pub fn free_space(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}
