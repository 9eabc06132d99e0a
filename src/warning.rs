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
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
}

impl Warning {
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}
