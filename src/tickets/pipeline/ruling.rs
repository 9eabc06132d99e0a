//! An agent's word on one criterion, note or failed test.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

spelled!(
    /// Of two on one thing, the later counts.
    Word {
    Asserts = "ASSERTS",
    DoesNotAssert = "DOES_NOT_ASSERT",
    Met = "MET",
    NotMet = "NOT_MET",
    ChangesSpec = "CHANGES_SPEC",
    TestWrong = "TEST_WRONG",
    NeedsHuman = "NEEDS_HUMAN",
    CodeWrong = "CODE_WRONG",
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub word: Word,
    pub why: String,
}

/// By id: `AC-1`, `N-1` or `BT-1`.
pub type Rulings = BTreeMap<String, Ruling>;
