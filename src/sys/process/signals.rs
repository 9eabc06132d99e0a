//! Ctrl-C and its kin: the first signal asks caf to stop, the second makes it.

use std::fmt;
use std::io::{PipeReader, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::default_signals::is_ignored;
use super::tree;

/// The error of a child that was stopped, or never started, because caf was told to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupted {
    pub signal: i32,
}

impl Interrupted {
    /// As a shell would report the signal.
    pub fn exit_code(self) -> u8 {
        128 + self.signal as u8
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "interrupted by {}",
            signal_hook::low_level::signal_name(self.signal).unwrap_or("a signal")
        )
    }
}

impl std::error::Error for Interrupted {}

struct Watch {
    signal: Arc<AtomicUsize>,
    stop_notice: PipeReader,
}

static WATCH: OnceLock<Watch> = OnceLock::new();

/// From now on SIGINT, SIGTERM and SIGHUP stop the running child and show in [`interrupted`].
pub fn watch_signals() -> Result<()> {
    // `nohup caf run` must outlive its terminal.
    let watched = if is_ignored(SIGHUP) {
        &[SIGINT, SIGTERM][..]
    } else {
        &[SIGINT, SIGTERM, SIGHUP]
    };
    let start = || -> std::io::Result<Watch> {
        let (stop_notice, mut notifier) = std::io::pipe()?;
        let signal = Arc::new(AtomicUsize::new(0));
        for &number in watched {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        let mut signals = Signals::new(watched)?;
        std::thread::spawn(move || {
            let mut signals = signals.forever();
            signals.next();
            let _ = notifier.write_all(b"!");
            if let Some(signal) = signals.next() {
                tree::kill_all();
                signal_hook::low_level::exit(Interrupted { signal }.exit_code().into());
            }
        });
        Ok(Watch {
            signal,
            stop_notice,
        })
    };
    let watch = start().context("could not watch for signals")?;
    WATCH.get_or_init(|| watch);
    Ok(())
}

/// The signal that told caf to stop, if one has come.
pub fn interrupted() -> Option<Interrupted> {
    let signal = WATCH.get()?.signal.load(Ordering::SeqCst);
    (signal != 0).then_some(Interrupted {
        signal: signal as i32,
    })
}

/// Becomes readable, for good, once a signal has come.
pub(super) fn stop_notice() -> Option<&'static PipeReader> {
    WATCH.get().map(|watch| &watch.stop_notice)
}
