//! A ticket as it stands, and what is known of each criterion on its present spec and code.

use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{
    Criterion, CriterionResult, CriterionStatus, EvidenceKind, Mutants, Proof, Validation,
};
use crate::sys::text::list;
use crate::tickets::pipeline::{Acceptance, Gate, Key, Limits, Revision, State};
use crate::tickets::spec::{REQUIREMENTS, Requirements};

/// All that a pull request or a status is made from.
pub struct TicketView<'a> {
    pub state: &'a State,
    pub present: &'a Revision,
    pub limits: Limits,
    /// `requirements.md`, as text and as read. Empty if there is none.
    pub requirements_text: &'a str,
    pub requirements: &'a Requirements,
    /// What the implementer says of the change, and what the reviewer last said.
    pub summary: &'a [String],
    pub review: &'a [String],
    /// The files in which the branch conflicts with its base.
    pub conflicts: &'a [String],
    /// The commit that last changed the code or the spec, for when there is no evidence to name one.
    pub commit: &'a str,
    /// The forge or the tracker has comments, so a reader can go on with a slash command.
    pub hosted: bool,
}

impl TicketView<'_> {
    /// A row for every criterion; those not run on the present spec and code are UNVERIFIED, with the reason.
    pub fn criteria(&self) -> Vec<CriterionResult> {
        if let Some(evidence) = self.state.evidence(self.present) {
            return evidence
                .validation
                .criteria
                .iter()
                .map(|row| self.with_acceptance(row.clone()))
                .collect();
        }
        let skipped = self
            .state
            .pass(Gate::Validate, self.present)
            .is_some_and(|pass| pass.skipped.is_some());
        let reason = match self.changed_since_validation() {
            _ if skipped => SKIPPED.to_owned(),
            Some(what) => format!("not run since the {what} changed"),
            None => "not run yet".to_owned(),
        };
        not_run(self.requirements, &reason)
    }

    fn with_acceptance(&self, mut row: CriterionResult) -> CriterionResult {
        if let Some(Acceptance {
            by, note, commit, ..
        }) = self.state.acceptance(&row.id, self.present)
        {
            let note = if note.is_empty() {
                String::new()
            } else {
                format!(" (\"{note}\")")
            };
            row.reason = format!(
                "accepted by {by} at commit {commit:.12}{note}; {}",
                row.reason
            );
        }
        row
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let message = format!(
            "The branch conflicts with {} in {}, so it cannot be merged as it is.",
            self.state.base.branch,
            list(self.conflicts)
        );
        let conflict =
            (!self.conflicts.is_empty()).then(|| Warning::new(WarningKind::BaseConflict, message));
        conflict
            .into_iter()
            .chain(self.state.all_warnings(self.present))
            .collect()
    }

    pub fn validation(&self) -> Option<&Validation> {
        Some(&self.state.evidence(self.present)?.validation)
    }

    pub fn mutants(&self) -> Option<&Mutants> {
        self.validation()?.mutants.as_ref()
    }

    /// `spec` or `code`, if the latest validation, or its skip, was of another.
    pub(super) fn changed_since_validation(&self) -> Option<&'static str> {
        let work = &self.state.work;
        let of_evidence = work.evidence.as_ref().map(|evidence| &evidence.on);
        let of_pass = work.passed.get(&Gate::Validate).map(|pass| &pass.on);
        if [of_evidence, of_pass].contains(&Some(self.present)) {
            return None;
        }
        Some(if of_evidence.or(of_pass)?.spec == self.present.spec {
            "code"
        } else {
            "spec"
        })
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
