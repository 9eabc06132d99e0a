//! What the judge found. Tickets store these types, so a new field needs a default.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::judge::audit::{Edit, Versions};
use crate::judge::change::Role;
use crate::judge::warning::Warning;
use crate::sys::sandbox::Denial;

spelled!(CriterionStatus { Pass = "PASS", Fail = "FAIL", Unverified = "UNVERIFIED" });
spelled!(ReportStatus { Pass = "PASS", Fail = "FAIL", NeedsHuman = "NEEDS_HUMAN" });
spelled!(WithoutChange { Fails = "fails", Errors = "errors", Passes = "passes" });
spelled!(EvidenceKind { AutomatedTest = "automated-test", Command = "command", Manual = "manual", None = "none" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CriterionResult {
    pub id: String,
    /// The criterion as the spec words it, without its proof.
    pub text: String,
    pub status: CriterionStatus,
    pub kind: EvidenceKind,
    /// One line: what ran and what came of it, or why nothing was proved.
    pub reason: String,
    pub without_change: Option<WithoutChange>,
}

/// A test that the change adds, edits or breaks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestRow {
    pub path: String,
    /// `None` stands for the whole file, where caf cannot tell its tests apart.
    pub name: Option<String>,
    pub line: usize,
    pub status: CriterionStatus,
    pub without_change: Option<WithoutChange>,
    pub change: Edit,
    pub asserts_nothing: bool,
    /// It only lacks a name without the change, and runs none of the new code or catches no fault in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub misses_change: bool,
    /// What the other fields do not say, such as why there is no result.
    pub note: Option<String>,
}

impl TestRow {
    /// A test that fails by the old code's own doing needs no assertion.
    pub fn shows_change(&self) -> bool {
        match self.without_change {
            Some(WithoutChange::Fails) => true,
            Some(WithoutChange::Errors) => !self.asserts_nothing && !self.misses_change,
            Some(WithoutChange::Passes) | None => false,
        }
    }

    pub fn title(&self) -> String {
        title(&self.path, self.name.as_deref())
    }
}

/// A test as a runner would be told it.
fn title(path: &str, name: Option<&str>) -> String {
    name.map_or_else(|| path.to_owned(), |name| format!("{path}::{name}"))
}

/// A test that is no part of the change. One that is UNVERIFIED counts for nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OutsideTest {
    pub path: String,
    pub name: Option<String>,
    pub status: CriterionStatus,
    pub without_change: Option<WithoutChange>,
    /// Empty if it passed.
    pub output: String,
}

impl OutsideTest {
    pub fn title(&self) -> String {
        title(&self.path, self.name.as_deref())
    }
}

/// Where a criterion's test is, and what it asserts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub path: String,
    pub line: usize,
    pub assertions: String,
}

spelled!(FileEvidence {
    /// Tests run all its changes, and caught every mutant there.
    Pinned = "pinned",
    Run = "run",
    Read = "read",
    None = "none",
    Unknown = "unknown",
});

/// A changed file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileRow {
    pub path: String,
    pub role: Role,
    /// `None` for a file that no test could run or read.
    pub evidence: Option<FileEvidence>,
    /// The first and last line of each stretch.
    pub never_run: Vec<[usize; 2]>,
    pub note: Option<String>,
}

spelled!(OnNewCode { Passes = "passes", Fails = "fails", Errors = "errors" });

/// The base's version of a test that the change edits or deletes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OldTest {
    pub path: String,
    pub name: String,
    pub line: usize,
    pub on_new_code: OnNewCode,
    /// What its failure says, where the runner gives that.
    pub message: Option<String>,
}

/// What the tests made of the deliberate faults in the changed lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mutants {
    pub caught: usize,
    pub survived: usize,
    pub unbuildable: usize,
    pub not_run: usize,
    /// By path and line. Of very many, only the first.
    pub survivors: Vec<Survivor>,
    /// Why some were not run.
    pub note: Option<String>,
    /// The checks that run tests and may catch a survivor, but take too long to be tried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub too_slow: Vec<String>,
    /// Of the caught and the survived, those whose result is that of an earlier call.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub remembered: usize,
    /// The one that `--mutant` asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chosen: Option<ChosenMutant>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

spelled!(MutantResult { Caught = "caught", Survived = "survived", Unbuildable = "unbuildable", NotRun = "notRun" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChosenMutant {
    pub id: String,
    pub result: MutantResult,
    /// The test, if its runner named it.
    pub caught_by: Option<String>,
}

impl Mutants {
    /// There were some, all were tried, and none survived.
    pub fn are_all_caught(&self) -> bool {
        self.caught > 0 && self.survived + self.not_run == 0
    }

    /// There were some, all were tried, and none was caught.
    pub fn are_all_missed(&self) -> bool {
        self.survived > 0 && self.caught + self.not_run == 0
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Survivor {
    /// The same for as long as its line is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    pub path: String,
    pub line: usize,
    /// Empty if the fault puts back what the change removed.
    pub original: String,
    /// Empty if the fault removes code.
    pub replacement: String,
    /// The line, as the change has it.
    pub code: String,
    /// A test that runs the line, beside which a new case would fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest_test: Option<String>,
}

spelled!(Purpose { Setup = "setup", Check = "check", Proof = "proof" });

// Why a command's failure is not held against the change.
spelled!(Explanation { Flaky = "flaky", FailsOnBase = "fails-on-base", Denied = "denied" });

/// One command that caf ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommandRun {
    pub purpose: Purpose,
    pub command: String,
    /// How it ended, in words: `exit 1`, `timed out after 10m`.
    pub ending: String,
    pub failed: bool,
    /// The useful end of its output; empty unless a person or an agent will need it.
    pub output: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "excuse")]
    pub explanation: Option<Explanation>,
    /// Why a check says nothing of the tests, whether it failed or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_result: Option<String>,
    /// It failed, and the sandbox had kept something from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub denied_by_sandbox: bool,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub denials: BTreeSet<Denial>,
}

impl CommandRun {
    pub fn is_own_failure(&self) -> bool {
        self.failed
            && !matches!(
                self.explanation,
                Some(Explanation::FailsOnBase | Explanation::Denied)
            )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Validation {
    pub criteria: Vec<CriterionResult>,
    /// By criterion id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub quotes: BTreeMap<String, Vec<Quote>>,
    /// The tests that the change adds or edits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<TestRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub old_tests: Vec<OldTest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutants: Option<Mutants>,
    pub commands: Vec<CommandRun>,
    pub warnings: Vec<Warning>,
    #[serde(default, skip_serializing_if = "Versions::is_empty")]
    pub versions: Versions,
    /// `baseline: require`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub must_show_change: bool,
}

impl Validation {
    pub fn with_status(&self, status: CriterionStatus) -> impl Iterator<Item = &CriterionResult> {
        self.criteria
            .iter()
            .filter(move |criterion| criterion.status == status)
    }

    pub fn failed_tests(&self) -> impl Iterator<Item = &TestRow> {
        self.tests
            .iter()
            .filter(|test| test.status == CriterionStatus::Fail)
    }

    pub fn failed_checks(&self) -> impl Iterator<Item = &CommandRun> {
        self.commands
            .iter()
            .filter(|run| run.failed && run.purpose != Purpose::Proof)
    }

    /// Whether a criterion's proof is known not to pass without the change.
    fn shows_change(&self) -> bool {
        self.criteria.iter().any(|row| {
            matches!(
                row.without_change,
                Some(WithoutChange::Fails | WithoutChange::Errors)
            )
        })
    }

    pub fn status(&self) -> ReportStatus {
        let any = |status| self.with_status(status).next().is_some();
        if any(CriterionStatus::Fail)
            || self.failed_tests().next().is_some()
            || self
                .failed_checks()
                .any(|run| run.explanation != Some(Explanation::Denied))
        {
            ReportStatus::Fail
        } else if self.failed_checks().next().is_some() {
            ReportStatus::NeedsHuman
        } else if any(CriterionStatus::Pass) && (self.shows_change() || !self.must_show_change) {
            ReportStatus::Pass
        } else {
            ReportStatus::NeedsHuman
        }
    }
}
