//! What each role is told and may do.

use crate::sys::config::Role;
use crate::tickets::pipeline::Step;
use crate::tickets::spec::{BREAKDOWN, DESIGN, REQUIREMENTS, REVIEW_NOTES, TASKS, VERIFY_REPORT};

pub struct Duties {
    pub step: Step,
    pub instructions: &'static str,
    /// The files of the task folder that it may write.
    pub own_files: &'static [&'static str],
    /// The one of them that each call writes afresh.
    pub report: Option<&'static str>,
    pub writes: Writes,
    /// It gets the comments on the ticket.
    pub hears_comments: bool,
    /// As `caf log --step` names its transcript.
    pub log: &'static str,
}

/// What a role may write outside the task folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Writes {
    Nothing,
    /// New test files, in a lab that holds the base and nothing of the change.
    Tests,
    Code,
}

impl Duties {
    pub fn of(role: Role) -> Self {
        match role {
            Role::Planner => Self {
                step: Step::Plan,
                instructions: include_str!("prompts/planner.md"),
                own_files: &[REQUIREMENTS, TASKS, DESIGN, BREAKDOWN],
                report: None,
                writes: Writes::Nothing,
                hears_comments: true,
                log: "plan",
            },
            Role::Implementer => Self {
                step: Step::Implement,
                instructions: include_str!("prompts/implementer.md"),
                own_files: &[VERIFY_REPORT],
                report: Some(VERIFY_REPORT),
                writes: Writes::Code,
                hears_comments: false,
                log: "implement",
            },
            Role::Tester => Self {
                step: Step::Review,
                instructions: include_str!("prompts/tester.md"),
                own_files: &[],
                report: None,
                writes: Writes::Tests,
                hears_comments: true,
                log: "tester",
            },
            Role::Reviewer => Self {
                step: Step::Review,
                instructions: include_str!("prompts/reviewer.md"),
                own_files: &[REVIEW_NOTES],
                report: Some(REVIEW_NOTES),
                writes: Writes::Nothing,
                hears_comments: true,
                log: "review",
            },
        }
    }

    /// It may run any command, and gets `env` and `services`.
    pub fn runs_project(&self) -> bool {
        self.writes != Writes::Nothing
    }
}
