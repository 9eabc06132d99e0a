//! A ticket as it stands, and what is known of each criterion on its present spec and code.

use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{
    Criterion, CriterionResult, CriterionStatus, EvidenceKind, Mutants, Proof, Validation,
};
use crate::sys::text::list;
use crate::tickets::pipeline::{
    Acceptance, Cause, Gate, Key, Limits, Revision, Ruling, Rulings, State, Step, Word,
};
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
    pub rulings: &'a Rulings,
    /// Under this address the forge shows the files of `commit`.
    pub files_url: Option<&'a str>,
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
            .chain(self.reviewers_warnings())
            .collect()
    }

    fn reviewers_warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let ids = self
            .requirements
            .criteria
            .iter()
            .map(|criterion| &criterion.id);
        if let doubted @ [_, ..] = &Vec::from_iter(ids.filter(|id| self.doubt(id).is_some()))[..] {
            let message = format!(
                "The reviewer finds that the test does not assert the criterion, for {}.",
                list(doubted)
            );
            warnings.push(Warning::new(WarningKind::ProofDoubted, message));
        }
        let unmet = self
            .state
            .notes
            .iter()
            .filter(|note| note.is_reviewed && !note.is_met());
        if let unmet @ [_, ..] = &Vec::from_iter(unmet.map(|note| &note.id))[..] {
            let message = format!(
                "The reviewer has not found these notes met: {}.",
                list(unmet)
            );
            warnings.push(Warning::new(WarningKind::NoteNotMet, message));
        }
        warnings
    }

    /// Whether the reviewer's notes are on the present code.
    pub(super) fn is_reviewed(&self) -> bool {
        let pass = self.state.pass(Gate::Reviewer, self.present);
        pass.is_some_and(|pass| pass.skipped.is_none()) || self.is_stopped_by_reviewer()
    }

    /// The reviewer's own notes are then the cause.
    pub(super) fn is_stopped_by_reviewer(&self) -> bool {
        self.state.stop().is_some_and(|stop| {
            stop.step == Step::Review && matches!(stop.cause, Cause::Gate | Cause::NoVerdict)
        })
    }

    pub(super) fn ruling(&self, criterion: &str) -> Option<&Ruling> {
        self.rulings.get(criterion).filter(|_| self.is_reviewed())
    }

    /// Why the reviewer finds that the criterion's test does not assert it.
    pub(super) fn doubt(&self, criterion: &str) -> Option<&str> {
        let ruling = self.ruling(criterion)?;
        (ruling.word == Word::DoesNotAssert).then_some(&ruling.why)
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
