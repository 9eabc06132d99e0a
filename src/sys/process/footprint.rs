//! How much of the machine caf's children take.

use std::path::Path;

/// The free bytes of the disk that holds `folder`.
pub fn free_space(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}
