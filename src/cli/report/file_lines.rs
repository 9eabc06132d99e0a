//! A line for each changed file, with the faults that the tests missed there.

use console::measure_text_width;

use super::columns::wrapped;
use super::styles::{GREEN, YELLOW};
use crate::judge::wording::files::{changed_behaviour, label, remark, telling};
use crate::judge::wording::mutants::by_line;
use crate::judge::{FileEvidence, FileRow, Mutants, OldTest};
use crate::sys::progress::{harmless, plain};

/// So that the summary fits a screen.
const MOST_FILES: usize = 7;
const MOST_SURVIVORS: usize = 8;
/// A longer path moves the rest of its own line.
const WIDEST_PATH: usize = 36;

pub fn lines<'f>(
    files: impl IntoIterator<Item = &'f FileRow>,
    mutants: Option<&Mutants>,
) -> String {
    let files = telling(files);
    let shown = &files[..files.len().min(MOST_FILES)];
    let widths = shown
        .iter()
        .map(|file| measure_text_width(&plain(&file.path)));
    let width = widths
        .filter(|width| *width <= WIDEST_PATH)
        .max()
        .unwrap_or(0);
    let survivors = mutants.map(by_line).unwrap_or_default();
    let mut survivors_shown = 0;
    let mut text = String::new();
    for file in shown {
        let style = match file.evidence {
            Some(FileEvidence::Pinned) => GREEN,
            Some(FileEvidence::None | FileEvidence::Unknown) => YELLOW,
            _ => anstyle::Style::new(),
        };
        let path = console::pad_str(&plain(&file.path), width, console::Alignment::Left, None)
            .into_owned();
        let label = label(file);
        let lead = format!(
            "  {path}  {style}{label}{style:#}{}  ",
            " ".repeat(7 - label.len())
        );
        text += &wrapped(&lead, &plain(&remark(file)), 6);
        let own = survivors.iter().filter(|line| line.path == file.path);
        for line in own.take(MOST_SURVIVORS - survivors_shown) {
            let lead = format!("  {:>5}  {}   ", line.line, harmless(line.code));
            text += &wrapped(&lead, &plain(&line.plain_faults()), 11);
            survivors_shown += 1;
        }
    }
    for (more, what) in [
        (files.len() - shown.len(), "files"),
        (
            survivors.len() - survivors_shown,
            "lines with missed faults",
        ),
    ] {
        if more > 0 {
            text += &format!("  and {more} more {what} (`--json` lists them)\n");
        }
    }
    text
}

pub fn behaviour_lines(old_tests: &[OldTest]) -> String {
    changed_behaviour(old_tests, plain)
        .iter()
        .map(|sentence| wrapped("", sentence, 2))
        .collect()
}
