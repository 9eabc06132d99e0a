//! A proof that passed in the work tree, to be tried again elsewhere.

use crate::judge::proof::{Expectation, Runnable};
use crate::judge::run::Run;
use crate::judge::verdict::Verdict;

pub struct Passed {
    pub runnable: Runnable,
    pub expect: Expectation,
    pub verbatim: bool,
    /// How many tests passed.
    pub tests: usize,
}

impl Passed {
    pub fn passes(&self, run: &Run) -> bool {
        Verdict::of(run, &self.expect).passed()
    }
}
