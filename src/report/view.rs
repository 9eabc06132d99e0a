//! A ticket as it stands, and what is known of each criterion on its present spec and code.

use crate::judge::{Criterion, CriterionResult, CriterionStatus, EvidenceKind, Mutants, Proof};
use crate::pipeline::{Gate, Key, Limits, Revision, State};
use crate::spec::{REQUIREMENTS, Requirements};

/// All that a pull request or a status is made from.
pub struct TicketView<'a> {
    pub state: &'a State,
    pub present: &'a Revision,
    pub limits: Limits,
    /// `requirements.md`, as text and as read. Empty if there is none.
    pub requirements_text: &'a str,
    pub requirements: &'a Requirements,
    /// The commit that last changed the code or the spec, for when there is no evidence to name one.
    pub commit: &'a str,
    /// The forge has comments, so a reader can go on with a slash command.
    pub hosted: bool,
}

impl TicketView<'_> {
    /// A row for every criterion; those not run on the present spec and code are UNVERIFIED, with the reason.
    pub fn criteria(&self) -> Vec<CriterionResult> {
        if let Some(evidence) = self.state.evidence(self.present) {
            return evidence.validation.criteria.clone();
        }
        let skipped = self.state.pass(Gate::Validate, self.present).is_some_and(|pass| pass.skipped.is_some());
        let reason = match self.changed_since_validation() {
            _ if skipped => SKIPPED.to_owned(),
            Some(what) => format!("not run since the {what} changed"),
            None => "not run yet".to_owned(),
        };
        not_run(self.requirements, &reason)
    }

    pub fn mutants(&self) -> Option<&Mutants> {
        self.state.evidence(self.present)?.validation.mutants.as_ref()
    }

    /// `spec` or `code`, if the latest validation, or its skip, was of another.
    pub(super) fn changed_since_validation(&self) -> Option<&'static str> {
        let work = &self.state.work;
        let of_evidence = work.evidence.as_ref().map(|evidence| &evidence.on);
        let of_pass = work.passed.get(&Gate::Validate).map(|pass| &pass.on);
        if [of_evidence, of_pass].contains(&Some(self.present)) {
            return None;
        }
        Some(if of_evidence.or(of_pass)?.spec == self.present.spec { "code" } else { "spec" })
    }

    /// Every gate has passed, and nothing has changed since.
    pub fn is_ready(&self) -> bool {
        self.state.is_ready() && self.changed_since_validation().is_none()
    }

    pub(super) fn key(&self) -> &Key {
        &self.state.ticket.key
    }

    pub(super) fn spec_path(&self) -> String {
        self.key().file(REQUIREMENTS)
    }
}

pub(super) const SKIPPED: &str = "not run: validation was skipped";

pub fn not_run(requirements: &Requirements, reason: &str) -> Vec<CriterionResult> {
    let unverified = |criterion: &Criterion| CriterionResult {
        id: criterion.id.clone(),
        text: criterion.text.clone(),
        status: CriterionStatus::Unverified,
        kind: match criterion.proofs.first() {
            Some(Proof::Test(_)) => EvidenceKind::AutomatedTest,
            Some(Proof::Command { .. }) => EvidenceKind::Command,
            Some(Proof::Manual(_)) => EvidenceKind::Manual,
            Some(Proof::Prose(_)) | None => EvidenceKind::None,
        },
        reason: reason.to_owned(),
        without_change: None,
    };
    requirements.criteria.iter().map(unverified).collect()
}
