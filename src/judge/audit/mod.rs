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
mod old_tests;
mod recipes;
mod release;
mod removed_names;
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

use std::collections::{BTreeSet, HashMap};

pub use expected_output::is_expected_output;
pub use finding::{About, Finding, TestPlace, Weight};
use harness::Harness;
pub use listed_test::{Edit, ListedTest, TestsOfFile};
pub use renames::renames;
use test_code::{BothEnds, Search};
pub use versions::{VersionChange, Versions};

use crate::judge::change::{ChangedFile, Ends};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::Config;
use crate::sys::git::Repo;
use crate::sys::process::redact;

const FINDINGS_SHOWN: usize = 5;
/// Each is a search of the base.
const MOST_EXCEPTIONS: usize = 20;

#[derive(Default)]
pub struct Audit {
    findings: Vec<(WarningKind, Vec<Finding>)>,
    /// Those that are about no single place.
    general: Vec<Warning>,
    /// The base's version of the files in which the change edits or deletes tests.
    pub old_test_files: Vec<TestsOfFile>,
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
        audit.drop_usual_exceptions(|words| ends.base_has(repo, words));
        audit
            .general
            .extend(rules_changed::warning(repo, ends, files, config));
        audit
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings_with(&|_, finding| Some(finding.clone()))
    }

    /// `revised` gives each finding in the light of the runs, or `None` for a harmless one.
    pub fn warnings_with(
        &self,
        revised: &dyn Fn(WarningKind, &Finding) -> Option<Finding>,
    ) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for (kind, findings) in &self.findings {
            let findings = findings.iter().filter_map(|one| revised(*kind, one));
            warnings.extend(by_file(findings.collect(), *kind));
        }
        warnings.extend(self.general.iter().cloned());
        for warning in &mut warnings {
            warning.message = redact(&warning.message);
        }
        warnings
    }

    /// As the base has them.
    pub fn paths_with_rewrites(&self) -> Vec<String> {
        let findings = self.findings.iter().flat_map(|(_, findings)| findings);
        let paths = findings.filter_map(|finding| match &finding.about {
            About::Assertion { old, .. } if finding.weight >= Weight::Rewrite => {
                Some(old.0.clone())
            }
            _ => None,
        });
        Vec::from_iter(BTreeSet::from_iter(paths))
    }

    /// One more exception to a rule from which the project already makes them follows its custom.
    fn drop_usual_exceptions(&mut self, is_on_base: impl Fn(&str) -> bool) {
        let mut known = HashMap::new();
        for (_, findings) in &mut self.findings {
            findings.retain(|finding| {
                let About::Exception(words) = &finding.about else {
                    return true;
                };
                let may_search = known.len() < MOST_EXCEPTIONS;
                !*known
                    .entry(words.clone())
                    .or_insert_with(|| may_search && is_on_base(words))
            });
        }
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
        findings.retain(|finding| !release::follows_version(finding, files));
        findings.extend(files.iter().filter_map(expected_output::finding));
        findings.extend(harness.findings(files));
        let mut loosened = suppressions::findings(files);
        loosened.extend(lint_settings::findings(files));
        Self {
            findings: vec![
                (WarningKind::TestsWeakened, findings),
                (WarningKind::ChecksWeakened, loosened),
                (
                    WarningKind::AssertsNothing,
                    asserts_nothing::findings(&test_files),
                ),
                (WarningKind::TestAwareCode, test_aware::findings(files)),
                (
                    WarningKind::SpecialCased,
                    special_cased::findings(&parsed, search),
                ),
            ],
            general: Vec::from_iter(dependencies::warning(files)),
            old_test_files: old_tests::find(&parsed, &test_files),
            test_files,
        }
    }
}

fn headline(kind: WarningKind, heaviest: Weight) -> &'static str {
    match (kind, heaviest) {
        (WarningKind::ChecksWeakened, _) => "Checks may have been weakened.",
        (WarningKind::AssertsNothing, _) => "A new test has no assertion that can fail.",
        (WarningKind::TestAwareCode, _) => "New code asks whether it runs under a test.",
        (WarningKind::SpecialCased, _) => "New code singles out a test's input.",
        (_, Weight::Unread | Weight::Loss) => "Tests may have been weakened.",
        (_, Weight::Rewrite) => "Assertions were rewritten, and none is gone.",
        (_, Weight::NewValue) => "Expected values were changed, and no test or assertion is gone.",
    }
}

fn by_file(mut findings: Vec<Finding>, kind: WarningKind) -> Vec<Warning> {
    findings.sort();
    findings.dedup_by(|next, kept| (&next.path, &next.what) == (&kept.path, &kept.what));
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
            headline(kind, *weight),
            shown.chain(more).collect::<Vec<_>>().join("; ")
        );
        Warning::new(kind, message).at(path, *line)
    };
    // Files that have lost nothing share one warning, since one change of behaviour often alters them all.
    let is_loss = |of_file: &&[Finding]| of_file[0].weight <= Weight::Loss;
    let (losses, others): (Vec<_>, Vec<_>) = findings
        .chunk_by(|one, next| one.path == next.path)
        .partition(is_loss);
    let mut others = others.concat();
    others.sort_by_key(|finding| finding.weight);
    let shared = Some(&others[..]).filter(|others| !others.is_empty());
    losses.into_iter().chain(shared).map(warning).collect()
}
