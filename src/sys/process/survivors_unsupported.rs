//! Only Linux lets caf tell which processes a killed caf has left.

pub struct Watchdog;

impl Watchdog {
    pub fn start(_lock: &std::fs::File) -> std::io::Result<Self> {
        Ok(Self)
    }
}

pub(super) fn mark_as_untrusted() {}

pub fn end_survivors() {}
