//! What a change does to the tests and the dependencies, read from the text of its files.

mod assertion;
mod dependencies;
mod expected_output;
mod file_tests;
mod finding;
mod harness;
mod lint_settings;
mod matching;
mod recipes;
mod renames;
mod suppressions;
#[cfg(test)]
mod tests;
mod weakened;

pub use file_tests::OwnTest;
use finding::{Finding, Weight};
pub use harness::Harness;

use crate::change::ChangedFile;
use crate::warning::{Warning, WarningKind};

const FINDINGS_SHOWN: usize = 5;

pub struct Audit {
    pub warnings: Vec<Warning>,
    /// The tests that the change adds or edits.
    pub own_tests: Vec<OwnTest>,
}

impl Audit {
    pub fn of(files: &[ChangedFile], harness: &Harness) -> Self {
        let (mut findings, own_tests) = weakened::findings(files);
        findings.extend(files.iter().filter_map(expected_output::finding));
        findings.extend(harness.findings(files));
        let mut warnings = by_file(findings, WarningKind::TestsWeakened, |heaviest| match heaviest {
            Weight::Unread | Weight::Loss => "Tests may have been weakened.",
            Weight::Rewrite => "Assertions were rewritten, and none is gone.",
            Weight::NewValue => "Expected values were changed, and no test or assertion is gone.",
        });
        let loosened = suppressions::findings(files).into_iter().chain(lint_settings::findings(files));
        warnings.extend(by_file(loosened.collect(), WarningKind::ChecksWeakened, |_| "Checks may have been weakened."));
        warnings.extend(dependencies::warning(files));
        Self { warnings, own_tests }
    }
}

fn by_file(mut findings: Vec<Finding>, kind: WarningKind, headline: fn(Weight) -> &'static str) -> Vec<Warning> {
    findings.sort();
    findings.dedup();
    let warning = |of_file: &[Finding]| {
        let shown = of_file
            .iter()
            .take(FINDINGS_SHOWN)
            .map(|Finding { path, line, what, .. }| format!("{path}:{line}: {what}"));
        let more =
            of_file.len().checked_sub(FINDINGS_SHOWN).filter(|more| *more > 0).map(|more| format!("and {more} more"));
        Warning::new(
            kind,
            format!("{} {}.", headline(of_file[0].weight), shown.chain(more).collect::<Vec<_>>().join("; ")),
        )
    };
    findings.chunk_by(|one, next| one.path == next.path).map(warning).collect()
}
