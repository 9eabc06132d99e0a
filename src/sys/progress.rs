//! What caf is doing right now, on stderr.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle, WeakProgressBar};

use crate::sys::process::redact;
use crate::sys::text::shorten;

const LONGEST_ACTION: usize = 160;
/// An action may be a line of megabytes. No more of it than this is looked at.
const ACTION_BYTES: usize = 64 << 10;
/// Where each action takes a line, a chatty program must not flood the log.
const ACTION_LINES_PER_STEP: usize = 1000;

/// The line that is being redrawn, which all else on stderr must make way for.
static LIVE_LINE: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

pub struct Progress {
    /// At a terminal a step is one line that is redrawn.
    at_terminal: bool,
    /// There, how each action ended gets a line that stays.
    keeps_results: bool,
    step: Mutex<Option<Step>>,
    said: Mutex<Vec<String>>,
}

struct Step {
    title: String,
    started: Instant,
    actions: usize,
    live_line: Option<ProgressBar>,
}

impl Drop for Step {
    fn drop(&mut self) {
        self.live_line
            .iter()
            .for_each(ProgressBar::finish_and_clear);
    }
}

impl Progress {
    pub fn stderr() -> Self {
        Self {
            at_terminal: !ProgressDrawTarget::stderr().is_hidden(),
            keeps_results: true,
            step: Mutex::default(),
            said: Mutex::default(),
        }
    }

    /// For a command whose own report says all.
    pub fn on_one_line() -> Self {
        Self {
            keeps_results: false,
            ..Self::stderr()
        }
    }

    /// How the latest action ended.
    pub fn result(&self, action: &str, result: &str) {
        match self.at_terminal {
            true if !self.keeps_results => {}
            true => print_line(&format!(
                "  {}: {}",
                shorten(&plain(action), LONGEST_ACTION),
                plain(result)
            )),
            false
                if locked(&self.step)
                    .as_ref()
                    .is_some_and(|step| step.actions <= ACTION_LINES_PER_STEP) =>
            {
                print_line(&format!("    {}", plain(result)))
            }
            false => {}
        }
    }

    /// Starts a step's line and its clock.
    pub fn begin(&self, title: &str) {
        let title = plain(title);
        let mut step = locked(&self.step);
        *step = None;
        if !self.at_terminal {
            print_line(&format!("{title} ..."));
        }
        let live_line = self.at_terminal.then(|| live_line(&title));
        *step = Some(Step {
            title,
            started: Instant::now(),
            actions: 0,
            live_line,
        });
    }

    /// The latest action within the step.
    pub fn action(&self, text: &str) {
        let mut step = locked(&self.step);
        let Some(step) = step.as_mut().filter(|_| !text.trim().is_empty()) else {
            return;
        };
        let shown = || {
            shorten(
                &plain(&text[..text.floor_char_boundary(ACTION_BYTES)]),
                LONGEST_ACTION,
            )
        };
        match (&step.live_line, step.actions) {
            (Some(line), _) => line.set_message(shown()),
            (None, ..ACTION_LINES_PER_STEP) => print_line(&format!("  {}", shown())),
            (None, ACTION_LINES_PER_STEP) => print_line("  (further actions are not shown)"),
            (None, _) => {}
        }
        step.actions += 1;
    }

    /// A line that stays.
    pub fn note(&self, text: &str) {
        print_line(&plain(text));
    }

    /// The same for what several steps would say.
    pub fn note_once(&self, text: &str) {
        let mut said = locked(&self.said);
        if !said.iter().any(|earlier| earlier == text) {
            said.push(text.into());
            self.note(text);
        }
    }

    /// Ends the step's line with its result and elapsed time.
    pub fn end(&self, result: &str) {
        let Some(step) = locked(&self.step).take() else {
            return;
        };
        let line = format!(
            "{}: {result} ({})",
            step.title,
            elapsed(step.started.elapsed())
        );
        drop(step);
        print_line(&plain(&line));
    }
}

/// Writes to stderr, above the live line if there is one.
pub fn print_line(line: &str) {
    // A closed stderr must not stop the work.
    let print = || _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
    let live = locked(&LIVE_LINE)
        .as_ref()
        .and_then(WeakProgressBar::upgrade);
    live.map_or_else(print, |live| live.suspend(print));
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn live_line(title: &str) -> ProgressBar {
    // The same rule as for all other output, in which NO_COLOR has the last word.
    let style =
        ProgressStyle::with_template(match anstream::AutoStream::choice(&std::io::stderr()) {
            anstream::ColorChoice::Never => "{spinner} {prefix} {clock} {wide_msg}",
            _ => "{spinner:.cyan} {prefix:.bold} {clock} {wide_msg:.dim}",
        });
    let style = style.expect("a valid template").with_key(
        "clock",
        |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = out.write_str(&elapsed(state.elapsed()));
        },
    );
    let line = ProgressBar::new_spinner()
        .with_style(style)
        .with_prefix(title.to_owned());
    *locked(&LIVE_LINE) = Some(line.downgrade());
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
    harmless(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// The same for a line whose spaces and tabs matter.
pub fn harmless(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let visible = anstream::adapter::strip_str(text)
        .to_string()
        .replace(reorders, "");
    // Redacted only now, since an escape code inside a secret would have hidden it.
    let line = redact(&visible).replace(|c: char| c.is_control() && c != '\t', " ");
    // A runner obeys `##[` anywhere in a line, and `::` at its start.
    let line = line.replace("##[", "## [");
    if line.trim_start().starts_with("::") {
        line.replacen("::", ": :", 1)
    } else {
        line
    }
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
        assert_eq!(
            [1_240, 61_000].map(|millis| elapsed(Duration::from_millis(millis))),
            ["1.2s", "1m 01s"]
        );
    }
}
