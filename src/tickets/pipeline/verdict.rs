//! What a verifier brings to a gate: an outcome, and why. Where it leads is not its to decide.

use super::{Cause, Outcome, Wait};

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub outcome: Outcome,
    /// A sentence without its full stop.
    pub reason: String,
    /// The remarks for a rework, or the report for a person.
    pub details: String,
    /// Why the ticket stopped, should this verdict stop it.
    pub cause: Cause,
}

impl Verdict {
    pub fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            reason: reason.into(),
            details: String::new(),
            cause: Cause::Gate,
        }
    }

    pub fn with_details(self, details: impl Into<String>) -> Self {
        Self {
            details: details.into(),
            ..self
        }
    }

    pub fn because(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SpecReading {
    Verdict(Verdict),
    Wait(Wait),
    /// There is an answer that the planner has not seen.
    Answered,
}
