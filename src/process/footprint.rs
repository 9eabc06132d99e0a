//! How much of the machine caf's children take.

use std::collections::HashMap;
use std::path::Path;

/// The resident bytes of all that caf has started, at any depth. 0 where the system does not tell.
pub fn memory_of_children() -> u64 {
    let read = |entry: std::fs::DirEntry| {
        let id: u64 = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        // After the name, which may hold anything, the parent is the second field and the resident pages the 22nd.
        let mut fields = stat.rsplit_once(") ")?.1.split(' ').map(str::parse::<u64>);
        Some((id, (fields.nth(1)?.ok()?, fields.nth(19)?.ok()?)))
    };
    let all: HashMap<_, _> = std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect();
    let is_below_caf = |parent: u64| {
        let mut line = std::iter::successors(Some(parent), |id| Some(all.get(id)?.0)).take(all.len());
        line.any(|id| id == u64::from(std::process::id()))
    };
    all.values()
        .filter(|(parent, _)| is_below_caf(*parent))
        .map(|(_, pages)| pages * rustix::param::page_size() as u64)
        .sum()
}

/// The free bytes of the disk that holds `folder`.
pub fn free_space(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}
