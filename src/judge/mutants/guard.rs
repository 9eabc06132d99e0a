//! Ends a mutant that runs away with the machine's memory or disk, or past the budget.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::sys::process::Family;
use crate::sys::process::footprint::free_space;

const PAUSE: Duration = Duration::from_millis(250);
const MOST_WRITTEN: u64 = 1 << 30;
const SPARE_MEMORY: u64 = 1 << 30;
/// A run may take this many times as long as on the unchanged code, and then some.
const SLOWER: u32 = 3;
const SLACK: Duration = Duration::from_secs(2);

/// What a run of the unchanged code took.
#[derive(Clone, Copy, Default)]
pub struct Usual {
    pub time: Duration,
    pub memory: u64,
}

/// For one run.
pub struct Guard {
    deadline: Instant,
    /// `None` for the unchanged code, which is only measured.
    usual: Option<Usual>,
    /// Each folder, with its free space at the start.
    disks: [(PathBuf, u64); 2],
    started: Instant,
    looked: Cell<Instant>,
    peak_memory: Cell<u64>,
    /// Which any run on the same disk may have done.
    pub saw_disk_fill: Cell<bool>,
}

impl Guard {
    pub fn new(deadline: Instant, usual: Option<Usual>, lab: &Path) -> Self {
        let disks = [lab.to_owned(), std::env::temp_dir()]
            .map(|folder| (folder.clone(), free_space(&folder)));
        Self {
            deadline,
            usual,
            disks,
            started: Instant::now(),
            looked: Instant::now().into(),
            peak_memory: Cell::new(0),
            saw_disk_fill: Cell::new(false),
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// So far.
    pub fn taken(&self) -> Usual {
        Usual {
            time: self.started.elapsed(),
            memory: self.peak_memory.get(),
        }
    }

    /// For a running command.
    pub fn has_had_enough(&self, family: Family) -> bool {
        if self.looked.get().elapsed() >= PAUSE {
            self.looked.set(Instant::now());
            self.peak_memory
                .update(|peak| peak.max(family.resident_bytes()));
            let has_filled = |(folder, free): &(PathBuf, u64)| {
                free.saturating_sub(free_space(folder)) > MOST_WRITTEN.min(free / 2)
            };
            self.saw_disk_fill
                .set(self.usual.is_some() && self.disks.iter().any(has_filled));
        }
        let taken = self.taken();
        self.is_out_of_time()
            || self.saw_disk_fill.get()
            || self.usual.is_some_and(|usual| {
                taken.time > usual.time * SLOWER + SLACK
                    || taken.memory > usual.memory * 2 + SPARE_MEMORY
            })
    }
}
