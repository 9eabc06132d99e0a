//! Ends a mutant that runs away with the machine's memory or disk, or past the budget.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::sys::process::footprint::{free_space, memory_of_children};

const PAUSE: Duration = Duration::from_millis(250);
const MOST_WRITTEN: u64 = 1 << 30;

pub struct Guard {
    deadline: Instant,
    /// `None` for the unchanged code, which is only measured.
    most_memory: Option<u64>,
    /// Each folder, with its free space at the start.
    disks: [(PathBuf, u64); 2],
    looked: Cell<Instant>,
    pub peak_memory: Cell<u64>,
}

impl Guard {
    pub fn new(deadline: Instant, most_memory: Option<u64>, lab: &Path) -> Self {
        let disks = [lab.to_owned(), std::env::temp_dir()]
            .map(|folder| (folder.clone(), free_space(&folder)));
        Self {
            deadline,
            most_memory,
            disks,
            looked: Instant::now().into(),
            peak_memory: Cell::new(0),
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// For a running command.
    pub fn has_had_enough(&self) -> bool {
        if self.looked.get().elapsed() < PAUSE {
            return self.is_out_of_time();
        }
        self.looked.set(Instant::now());
        let memory = memory_of_children();
        self.peak_memory.update(|peak| peak.max(memory));
        let fills_disk = || {
            self.disks.iter().any(|(folder, free)| {
                free.saturating_sub(free_space(folder)) > MOST_WRITTEN.min(free / 2)
            })
        };
        self.is_out_of_time()
            || self
                .most_memory
                .is_some_and(|most| memory > most || fills_disk())
    }
}
