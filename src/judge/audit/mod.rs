//! What a change does to the tests and the dependencies, read from the text of its files.

mod assertion;
mod asserts_nothing;
mod changed_tests;
mod dependencies;
mod expected_output;
mod file_tests;
mod finding;
mod fixtures;
mod harness;
mod lint_settings;
mod listed_test;
mod matching;
mod recipes;
mod renames;
mod special_cased;
mod suppressions;
mod test_aware;
mod test_code;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tricks_tests;
mod versions;
mod weakened;

use finding::{Finding, Weight};
pub use harness::Harness;
pub use listed_test::{Edit, ListedTest, TestsOfFile};
use test_code::{BothEnds, Search};
pub use versions::{VersionChange, Versions};

use crate::judge::change::ChangedFile;
use crate::judge::warning::{Warning, WarningKind};

const FINDINGS_SHOWN: usize = 5;

pub struct Audit {
    pub warnings: Vec<Warning>,
    /// The files with tests that the change adds or edits.
    pub test_files: Vec<TestsOfFile>,
}

impl Audit {
    pub fn of(files: &[ChangedFile], harness: &Harness, search: Search) -> Self {
        let parsed: Vec<_> = files.iter().map(BothEnds::of).collect();
        let test_files = changed_tests::find(&parsed, search);
        let mut findings = weakened::findings(files, &parsed);
        findings.extend(files.iter().filter_map(expected_output::finding));
        findings.extend(harness.findings(files));
        let mut warnings = by_file(findings, WarningKind::TestsWeakened, |heaviest| match heaviest {
            Weight::Unread | Weight::Loss => "Tests may have been weakened.",
            Weight::Rewrite => "Assertions were rewritten, and none is gone.",
            Weight::NewValue => "Expected values were changed, and no test or assertion is gone.",
        });
        let loosened = suppressions::findings(files).into_iter().chain(lint_settings::findings(files));
        warnings.extend(by_file(loosened.collect(), WarningKind::ChecksWeakened, |_| "Checks may have been weakened."));
        warnings.extend(by_file(
            asserts_nothing::findings(&test_files),
            WarningKind::AssertsNothing,
            |_| "A new test has no assertion that can fail.",
        ));
        warnings.extend(by_file(
            test_aware::findings(files),
            WarningKind::TestAwareCode,
            |_| "New code asks whether it runs under a test.",
        ));
        warnings.extend(by_file(
            special_cased::findings(&parsed, search),
            WarningKind::SpecialCased,
            |_| "New code singles out a test's input.",
        ));
        warnings.extend(dependencies::warning(files));
        Self { warnings, test_files }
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
        let Finding { path, line, weight, .. } = &of_file[0];
        let message = format!("{} {}.", headline(*weight), shown.chain(more).collect::<Vec<_>>().join("; "));
        Warning::new(kind, message).at(path, *line)
    };
    findings.chunk_by(|one, next| one.path == next.path).map(warning).collect()
}
