//! What a change does to the tests and the dependencies, read from the text of its files.

mod dependencies;
mod expected_output;
mod file_tests;
mod finding;
mod harness;
mod matching;
mod recipes;
#[cfg(test)]
mod tests;
mod weakened;

use std::collections::BTreeMap;

use finding::Finding;
pub use harness::Harness;

use crate::change::ChangedFile;
use crate::warning::{Warning, WarningKind};

const FINDINGS_SHOWN: usize = 5;

pub fn warnings(files: &[ChangedFile], harness: &Harness) -> Vec<Warning> {
    let mut findings = weakened::findings(files);
    findings.extend(files.iter().filter_map(expected_output::finding));
    findings.extend(files.iter().flat_map(|file| harness.findings(file)));
    findings.sort();
    findings.dedup();
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for Finding { path, line, what, .. } in &findings {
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
