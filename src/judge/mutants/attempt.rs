//! What came of one mutant.

use crate::judge::evidence::MutantResult;
use crate::judge::languages::TestId;

#[derive(Clone, Debug, PartialEq)]
pub enum Attempt {
    /// With the first test that failed, if its runner named one.
    Caught(Option<TestId>),
    /// caf ended it, for its time, memory or disk.
    RanAway,
    Survived,
    Unbuildable,
    /// It failed, and had asked for something that the sandbox denies.
    Denied,
    /// No test loads its file.
    Unloaded,
    /// The tests fail on the unchanged code, with whether they asked for a server.
    Untestable {
        lacks_server: bool,
    },
    NotRun,
}

impl Attempt {
    pub fn result(&self) -> MutantResult {
        match self {
            Self::Caught(_) | Self::RanAway => MutantResult::Caught,
            Self::Survived => MutantResult::Survived,
            Self::Unbuildable => MutantResult::Unbuildable,
            Self::Denied | Self::Unloaded | Self::Untestable { .. } | Self::NotRun => {
                MutantResult::NotRun
            }
        }
    }

    pub fn catcher(&self) -> Option<&TestId> {
        match self {
            Self::Caught(test) => test.as_ref(),
            _ => None,
        }
    }
}
