//! What a reader must be told before they trust a result.

use serde::{Deserialize, Serialize};

spelled!(WarningKind {
    GateSkipped = "gate-skipped",
    SkipIgnored = "skip-ignored",
    NoRunnableProof = "no-runnable-proof",
    SpecChangeProposed = "spec-change-proposed",
    UnpushedBase = "unpushed-base",
    ProvesNothingNew = "proves-nothing-new",
    TestsWeakened = "tests-weakened",
    ChecksWeakened = "checks-weakened",
    ConfigChanged = "config-changed",
    LeftUncommitted = "left-uncommitted",
    Flaky = "flaky",
    NoSandbox = "no-sandbox",
    UntrackedFiles = "untracked-files",
    DependenciesAdded = "dependencies-added",
    WriteUndone = "write-undone",
    CostUnknown = "cost-unknown",
    Stale = "stale",
    CheckoutUsed = "checkout-used",
    AssertsNothing = "asserts-nothing",
    TestAwareCode = "test-aware-code",
    SpecialCased = "special-cased",
    NothingPinned = "nothing-pinned",
    BaseConflict = "base-conflict",
    ConflictResolved = "conflict-resolved",
    UnexpectedChange = "unexpected-change",
    CommentsUnread = "comments-unread",
    RequirementDropped = "requirement-dropped",
    CheckHasNoResult = "check-has-no-result",
    DockerReachable = "docker-reachable",
    BlindTestFails = "blind-test-fails",
    ProofDoubted = "proof-doubted",
    NoteNotMet = "note-not-met",
});

impl WarningKind {
    /// Whether it is read from the text of a change, and so holds for that code alone.
    pub fn is_of_audit(self) -> bool {
        use WarningKind::*;
        let of_tests = matches!(
            self,
            TestsWeakened | AssertsNothing | TestAwareCode | SpecialCased
        );
        of_tests || matches!(self, ChecksWeakened | ConfigChanged | DependenciesAdded)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
    /// The first place that the message names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Warning {
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            path: None,
            line: None,
        }
    }

    pub fn at(self, path: &str, line: usize) -> Self {
        Self {
            path: Some(path.to_owned()),
            line: Some(line),
            ..self
        }
    }
}

pub fn stale() -> Warning {
    let message = "The work tree changed while caf ran. This result is about the files as they were at the start.";
    Warning::new(WarningKind::Stale, message)
}
