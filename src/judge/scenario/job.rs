//! A scenario: one job on one tree.

use serde::{Deserialize, Serialize};

use super::proof::TestRef;
use crate::judge::evidence::Purpose;
use crate::judge::languages::starts::Narrowing;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tree {
    Change,
    Base,
    /// The base's code with the change's tests.
    BaseWithTests,
}

/// What is put on top of a tree for one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swapped {
    Nothing,
    Probes,
    /// The base's version of the changed tests.
    OldTests,
}

/// Each tree plans it anew, since each has its own installed tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    /// A line of `checks`.
    Check(String),
    /// A command of the spec, which is held to the allowlist.
    Command(String),
    /// One call of a runner, or of a `tests` rule, for tests that no check has run.
    Tests(Vec<TestRef>),
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub tree: Tree,
    pub swapped: Swapped,
    pub job: Job,
    /// The tests to which the job is cut down. With none, it runs whole.
    pub only: Vec<Narrowing>,
    /// An expectation reads its output, so caf asks for no report that would change that.
    pub verbatim: bool,
}

impl Job {
    pub fn purpose(&self) -> Purpose {
        if matches!(self, Self::Check(_)) {
            Purpose::Check
        } else {
            Purpose::Proof
        }
    }

    pub fn on(&self, tree: Tree) -> Scenario {
        Scenario {
            tree,
            swapped: Swapped::Nothing,
            job: self.clone(),
            only: Vec::new(),
            verbatim: false,
        }
    }
}

impl Scenario {
    pub fn with(&self, swapped: Swapped) -> Self {
        Self {
            swapped,
            ..self.clone()
        }
    }

    pub fn narrowed(&self, only: Vec<Narrowing>) -> Self {
        Self {
            only,
            ..self.clone()
        }
    }
}
