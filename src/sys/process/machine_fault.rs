//! What says nothing about the work: a full disk, or a git that was killed. A caller may take the failure for a finding
//! and go on, so it is remembered here, and nothing is saved after it.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Output;
use std::sync::OnceLock;

use anyhow::Result;

use super::signals::interrupted;
use crate::sys::error::hinted;

/// With less room than this, a child's writes have probably failed.
const LEAST_FREE_BYTES: u64 = 1 << 20;
const MAKE_ROOM: &str = "make room, then repeat the command";

/// The fact and the hint.
static FAULT: OnceLock<(String, &str)> = OnceLock::new();

pub fn refuse_after_machine_fault() -> Result<()> {
    FAULT
        .get()
        .map_or(Ok(()), |(fact, hint)| Err(hinted(fact, hint)))
}

pub(super) fn note_end_of(program: &str, output: &Output) {
    if output.status.signal().is_some() || (!output.status.success() && interrupted().is_some()) {
        FAULT.get_or_init(|| (format!("`{program}` was interrupted"), "repeat the command"));
    } else if !output.status.success()
        && String::from_utf8_lossy(&output.stderr).contains("No space left on device")
    {
        FAULT.get_or_init(|| (format!("`{program}` found the disk full"), MAKE_ROOM));
    }
}

pub(super) fn require_room_in(folder: &Path) -> Result<()> {
    // Some file systems report no size at all.
    let is_full = |disk: rustix::fs::StatVfs| {
        disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_BYTES
    };
    if rustix::fs::statvfs(folder).is_ok_and(is_full) {
        FAULT.get_or_init(|| {
            (
                format!("the disk that holds {} is full", folder.display()),
                MAKE_ROOM,
            )
        });
        return refuse_after_machine_fault();
    }
    Ok(())
}
