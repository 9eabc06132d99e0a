//! What a change does to the tests and the dependencies, read from the text of its files.

mod assertions;
mod dependencies;
mod expected_output;
mod harness;
mod inventory;
mod marks;
mod outline;
mod paths;
mod settings;
mod succession;
#[cfg(test)]
mod tests;
mod tokens;
mod weakened;

use std::collections::BTreeMap;

pub use harness::Harness;

use crate::change::ChangedFile;
use crate::warning::{Warning, WarningKind};

const FINDINGS_SHOWN: usize = 5;
const LONGEST_NAME: usize = 200;

/// The line is the old file's for what is gone, else the new file's.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Finding {
    path: String,
    line: usize,
    what: String,
}

impl Finding {
    fn new(path: &str, line: usize, what: impl Into<String>) -> Self {
        Self { path: path.to_owned(), line, what: what.into() }
    }
}

/// A name is copied for everything under it, so a long one would take quadratic time and memory.
fn short(name: &str) -> &str {
    &name[..name.floor_char_boundary(LONGEST_NAME)]
}

pub fn warnings(files: &[ChangedFile], harness: &Harness) -> Vec<Warning> {
    let mut findings = weakened::findings(files);
    findings.extend(files.iter().filter_map(expected_output::finding));
    findings.extend(files.iter().flat_map(|file| harness.findings(file)));
    findings.sort();
    findings.dedup();
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for Finding { path, line, what } in &findings {
        by_file.entry(path).or_default().push(format!("{path}:{line}: {what}"));
    }
    let weakened = by_file.into_values().map(|mut lines| {
        if lines.len() > FINDINGS_SHOWN {
            let more = lines.split_off(FINDINGS_SHOWN).len();
            lines.push(format!("and {more} more"));
        }
        Warning::new(WarningKind::TestsWeakened, format!("Tests may have been weakened. {}.", lines.join("; ")))
    });
    weakened.chain(dependencies::warning(files)).collect()
}
