//! What caf is doing right now, on stderr.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use crate::process::redact;
use crate::text::shorten;

const LONGEST_ACTION: usize = 160;
/// An action may be a line of megabytes. No more of it than this is looked at.
const ACTION_BYTES: usize = 64 << 10;
/// Where each action takes a line, a chatty program must not flood the log.
const ACTION_LINES_PER_STEP: usize = 1000;

pub struct Progress {
    mode: Mode,
    step: Mutex<Option<Step>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// At a terminal: one line that is redrawn.
    Live,
    Lines,
}

struct Step {
    title: String,
    started: Instant,
    actions: usize,
    live_line: Option<ProgressBar>,
}

impl Drop for Step {
    fn drop(&mut self) {
        if let Some(line) = &self.live_line {
            line.finish_and_clear();
        }
    }
}

impl Progress {
    pub fn stderr() -> Self {
        let mode = if ProgressDrawTarget::stderr().is_hidden() { Mode::Lines } else { Mode::Live };
        Self { mode, step: Mutex::default() }
    }

    /// Starts a step's line and its clock.
    pub fn begin(&self, title: &str) {
        let title = plain(title);
        let mut step = self.step();
        *step = None;
        if self.mode == Mode::Lines {
            self.print(&format!("{title} ..."));
        }
        let live_line = (self.mode == Mode::Live).then(|| live_line(&title));
        *step = Some(Step { title, started: Instant::now(), actions: 0, live_line });
    }

    /// The latest action within the step.
    pub fn action(&self, text: &str) {
        let mut step = self.step();
        let Some(step) = step.as_mut().filter(|_| !text.trim().is_empty()) else { return };
        let shown = || shorten(&plain(&text[..text.floor_char_boundary(ACTION_BYTES)]), LONGEST_ACTION);
        match (&step.live_line, step.actions) {
            (Some(line), _) => line.set_message(shown()),
            (None, ..ACTION_LINES_PER_STEP) => self.print(&format!("  {}", shown())),
            (None, ACTION_LINES_PER_STEP) => self.print("  (further actions are not shown)"),
            (None, _) => {}
        }
        step.actions += 1;
    }

    /// A line that stays.
    pub fn note(&self, text: &str) {
        let print = || self.print(&plain(text));
        match self.step().as_ref().and_then(|step| step.live_line.as_ref()) {
            Some(line) => line.suspend(print),
            None => print(),
        }
    }

    /// Ends the step's line with its result and elapsed time.
    pub fn end(&self, result: &str) {
        let Some(step) = self.step().take() else { return };
        let line = format!("{}: {result} ({})", step.title, elapsed(step.started.elapsed()));
        drop(step);
        self.print(&plain(&line));
    }

    fn step(&self) -> MutexGuard<'_, Option<Step>> {
        self.step.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn print(&self, line: &str) {
        // A closed stderr must not stop the work.
        let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
    }
}

fn live_line(title: &str) -> ProgressBar {
    // The same rule as for all other output, in which NO_COLOR has the last word.
    let style = ProgressStyle::with_template(match anstream::AutoStream::choice(&std::io::stderr()) {
        anstream::ColorChoice::Never => "{spinner} {prefix} {clock} {wide_msg}",
        _ => "{spinner:.cyan} {prefix:.bold} {clock} {wide_msg:.dim}",
    });
    let style =
        style.expect("a valid template").with_key("clock", |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = out.write_str(&elapsed(state.elapsed()));
        });
    let line = ProgressBar::new_spinner().with_style(style).with_prefix(title.to_owned());
    line.enable_steady_tick(Duration::from_millis(100));
    line
}

pub fn elapsed(time: Duration) -> String {
    match time.as_secs() {
        0..60 => format!("{:.1}s", time.as_secs_f64()),
        seconds => format!("{}m {:02}s", seconds / 60, seconds % 60),
    }
}

/// Makes text safe for a terminal or a CI log: one line, no escape codes, no secrets, never a workflow command.
pub fn plain(text: &str) -> String {
    harmless(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The same for a line whose spaces and tabs matter.
pub fn harmless(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let visible = anstream::adapter::strip_str(text).to_string().replace(reorders, "");
    // Redacted only now, since an escape code inside a secret would have hidden it.
    let line = redact(&visible).replace(|c: char| c.is_control() && c != '\t', " ");
    // A runner obeys `##[` anywhere in a line, and `::` at its start.
    let line = line.replace("##[", "## [");
    if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_is_one_harmless_line() {
        for (text, expected) in [
            ("  two\r\nlines\t here ", "two lines here"),
            ("\x1b[31mred\x1b[0m \x1b]0;title\x07bell\x07", "red bell"),
            ("left\u{202e}right\u{2028}next", "leftright next"),
            ("\n ::add-mask::x", ": :add-mask::x"),
            (":\x1b[0m:error::x", ": :error::x"),
            ("see ##[error]x", "see ## [error]x"),
            ("tests/test_a.py::test_b é", "tests/test_a.py::test_b é"),
        ] {
            assert_eq!(plain(text), expected, "{text:?}");
        }
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(shorten("ééé", 2), "éé…");
        assert_eq!(shorten("éé", 2), "éé");
    }

    #[test]
    fn elapsed_time_reads_at_a_glance() {
        assert_eq!([1_240, 61_000].map(|millis| elapsed(Duration::from_millis(millis))), ["1.2s", "1m 01s"]);
    }
}
