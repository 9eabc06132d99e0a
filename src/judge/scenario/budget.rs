//! The time that a whole call may take.

use std::fmt;
use std::time::{Duration, Instant};

/// What caf keeps for ending a command and for its report: a tenth of the budget, and at most this.
const MOST_KEPT: Duration = Duration::from_secs(5);

/// The default has no end.
#[derive(Clone, Copy, Default)]
pub struct Budget {
    end: Option<Instant>,
}

/// The error of a command that did not fit the budget, with its line.
#[derive(Debug)]
pub struct OutOfTime(pub String);

impl Budget {
    pub fn from_now(length: Duration) -> Self {
        Self {
            end: Some(Instant::now() + length - MOST_KEPT.min(length / 10)),
        }
    }

    /// This `part` of what is left.
    pub fn share(self, part: f64) -> Self {
        let now = Instant::now();
        Self {
            end: self
                .end
                .map(|end| now + end.saturating_duration_since(now).mul_f64(part)),
        }
    }

    pub fn is_spent(self) -> bool {
        self.end.is_some_and(|end| Instant::now() >= end)
    }

    /// `deadline`, or the budget's end if that comes first.
    pub fn cap(self, deadline: Instant) -> Instant {
        self.end.map_or(deadline, |end| end.min(deadline))
    }
}

impl fmt::Display for OutOfTime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` did not fit the budget", self.0)
    }
}

impl std::error::Error for OutOfTime {}
