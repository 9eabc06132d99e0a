//! Timing a command against its reference.

use std::process::Command;
use std::time::Instant;

pub struct Row {
    pub work: String,
    pub measured: String,
    pub target: String,
    pub met: bool,
}

impl Row {
    /// `time` may be `factor` times `reference`, plus `allowance`. All are in milliseconds.
    pub fn ratio(
        work: impl Into<String>,
        [time, reference]: [f64; 2],
        factor: f64,
        allowance: f64,
    ) -> Self {
        let limit = factor * reference + allowance;
        let extra = if allowance > 0.0 {
            format!(" + {allowance} ms = {limit:.0} ms")
        } else {
            String::new()
        };
        Self {
            work: work.into(),
            measured: format!(
                "{time:.1} ms / {reference:.1} ms = {:.2}×",
                time / reference
            ),
            target: format!("{factor}×{extra}"),
            met: time <= limit,
        }
    }
}

/// The wall time in milliseconds of a command that must succeed.
#[track_caller]
pub fn time(mut command: Command) -> f64 {
    let started = Instant::now();
    let output = command.output().unwrap();
    let elapsed = started.elapsed();
    assert!(output.status.success(), "{command:?}: {output:?}");
    elapsed.as_secs_f64() * 1000.0
}

/// The median of each of a round's times. Round 0 only warms the caches.
pub fn medians<const N: usize>(rounds: usize, round: impl FnMut(usize) -> [f64; N]) -> [f64; N] {
    let all: Vec<_> = (0..=rounds).map(round).collect();
    std::array::from_fn(|column| {
        median(all[1..].iter().map(|times| times[column]).collect()).unwrap()
    })
}

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}
