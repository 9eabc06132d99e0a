//! What a change does to the tests and the dependencies, read from the text of its files.

mod aliases;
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
mod rules_changed;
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

pub use expected_output::is_expected_output;
use finding::{Finding, Weight};
use harness::Harness;
pub use listed_test::{Edit, ListedTest, TestsOfFile};
use test_code::{BothEnds, Search};
pub use versions::{VersionChange, Versions};

use crate::judge::change::{ChangedFile, Ends};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::Config;
use crate::sys::git::Repo;
use crate::sys::process::redact;

const FINDINGS_SHOWN: usize = 5;

#[derive(Default)]
pub struct Audit {
    pub warnings: Vec<Warning>,
    /// The files with tests that the change adds or edits, in the order of their paths.
    pub test_files: Vec<TestsOfFile>,
}

impl Audit {
    /// `files` are those that differ between the `ends`. Runs nothing.
    pub fn read(repo: &Repo, config: &Config, ends: Ends, files: &[ChangedFile]) -> Self {
        let rules = config.agents.validator.tests.iter().map(|rule| &rule.run);
        let commands = config.checks.iter().chain(rules).cloned().collect();
        let harness = Harness::new(commands, |path| ends.text_before(repo, path));
        let mut audit = Self::of(files, &harness, &|words| ends.test_files_with(repo, words));
        audit.warnings.extend(rules_changed::warning(files, config));
        audit
            .warnings
            .iter_mut()
            .for_each(|warning| warning.message = redact(&warning.message));
        audit
    }

    /// For a project that has no other files, and no commands.
    #[cfg(test)]
    pub fn of_files(files: &[ChangedFile]) -> Self {
        Self::of(files, &Harness::new(Vec::new(), |_| String::new()), &|_| {
            Vec::new()
        })
    }

    fn of(files: &[ChangedFile], harness: &Harness, search: Search) -> Self {
        let parsed: Vec<_> = files.iter().map(BothEnds::of).collect();
        let mut test_files = changed_tests::find(&parsed, search);
        test_files.sort_by(|one, other| one.path.cmp(&other.path));
        let mut findings = weakened::findings(files, &parsed);
        findings.extend(files.iter().filter_map(expected_output::finding));
        findings.extend(harness.findings(files));
        let mut warnings = by_file(
            findings,
            WarningKind::TestsWeakened,
            |heaviest| match heaviest {
                Weight::Unread | Weight::Loss => "Tests may have been weakened.",
                Weight::Rewrite => "Assertions were rewritten, and none is gone.",
                Weight::NewValue => {
                    "Expected values were changed, and no test or assertion is gone."
                }
            },
        );
        let loosened = suppressions::findings(files)
            .into_iter()
            .chain(lint_settings::findings(files));
        warnings.extend(by_file(
            loosened.collect(),
            WarningKind::ChecksWeakened,
            |_| "Checks may have been weakened.",
        ));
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
        Self {
            warnings,
            test_files,
        }
    }
}

fn by_file(
    mut findings: Vec<Finding>,
    kind: WarningKind,
    headline: fn(Weight) -> &'static str,
) -> Vec<Warning> {
    findings.sort();
    findings.dedup();
    let warning = |of_file: &[Finding]| {
        let shown = of_file.iter().take(FINDINGS_SHOWN).map(
            |Finding {
                 path, line, what, ..
             }| format!("{path}:{line}: {what}"),
        );
        let more = of_file
            .len()
            .checked_sub(FINDINGS_SHOWN)
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more"));
        let Finding {
            path, line, weight, ..
        } = &of_file[0];
        let message = format!(
            "{} {}.",
            headline(*weight),
            shown.chain(more).collect::<Vec<_>>().join("; ")
        );
        Warning::new(kind, message).at(path, *line)
    };
    findings
        .chunk_by(|one, next| one.path == next.path)
        .map(warning)
        .collect()
}
