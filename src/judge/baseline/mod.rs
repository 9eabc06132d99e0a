//! Runs in scratch checkouts: proofs without the change, failed checks on the base, and what a clean checkout lacks.

mod blame;
mod change;
mod checkout;
mod leaks;
mod loose;
mod proofs;
mod untracked;

pub use self::blame::blame_base;
pub use self::change::Branch;
pub use self::leaks::redirected;
pub use self::proofs::{Passed, compare};
use super::plan::{Plan, Planner, Unplanned};
use super::proof::TestRef;

/// A proof as the spec gives it. Each checkout plans it anew, since it has its own installed tools.
#[derive(Clone, PartialEq)]
pub enum Source {
    Test(TestRef),
    Command(String),
}

impl Source {
    fn plan(&self, planner: &Planner) -> Result<Plan, Unplanned> {
        match self {
            Self::Test(test) => planner.test(test),
            Self::Command(line) => planner.command(line),
        }
    }

    fn test_file(&self) -> Option<String> {
        match self {
            Self::Test(test) => test.checked_path().ok(),
            Self::Command(_) => None,
        }
    }
}
