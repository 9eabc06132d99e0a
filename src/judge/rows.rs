//! Joins the verdicts on proofs, and what they showed without the change, into a row for each criterion.

use super::evidence::{CriterionResult, CriterionStatus, EvidenceKind, WithoutChange};
use super::proof::Criterion;
use super::verdict::Verdict;
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::redact;
use crate::sys::text::shorten;

const REASON_CHARS: usize = 600;

pub struct Judged {
    pub kind: EvidenceKind,
    pub verdict: Verdict,
    pub without_change: Option<WithoutChange>,
}

impl Judged {
    pub fn new(kind: EvidenceKind, verdict: Verdict) -> Self {
        Self { kind, verdict, without_change: None }
    }

    pub fn compared(&mut self, finding: Result<WithoutChange, String>) {
        self.without_change = finding.as_ref().ok().copied();
        self.verdict.reason += &match finding {
            Ok(WithoutChange::Fails) => "; fails without the change".into(),
            Ok(WithoutChange::Errors) => "; cannot be built or loaded without the change".into(),
            Ok(WithoutChange::Passes) => "; also passes without the change".into(),
            Err(why) => format!("; result without the change unknown: {why}"),
        };
    }
}

/// The worst proof decides the status, and the most telling one `withoutChange`. `proofs` is not empty.
pub fn row(criterion: &Criterion, mut proofs: Vec<Judged>) -> CriterionResult {
    proofs.sort_by_key(|proof| (proof.verdict.passed(), proof.verdict.status() != CriterionStatus::Fail));
    let reasons: Vec<_> = proofs.iter().map(|proof| proof.verdict.reason.as_str()).collect();
    let telling = proofs.iter().map(|proof| proof.without_change).min_by_key(|found| match found {
        Some(WithoutChange::Fails) => 0,
        Some(WithoutChange::Errors) => 1,
        None => 2,
        Some(WithoutChange::Passes) => 3,
    });
    let status = proofs[0].verdict.status();
    CriterionResult {
        id: criterion.id.clone(),
        text: criterion.text.clone(),
        status,
        kind: proofs[0].kind,
        reason: shorten(&redact(&reasons.join("; ")).replace(char::is_control, " "), REASON_CHARS),
        without_change: telling.flatten().filter(|_| status == CriterionStatus::Pass),
    }
}

pub fn proves_nothing_new(rows: &[CriterionResult]) -> Option<Warning> {
    let mut passed = rows.iter().filter(|row| row.status == CriterionStatus::Pass).peekable();
    let message = "Every proof that passes also passes without the change, so none of them shows that it does anything";
    (passed.peek().is_some() && passed.all(|row| row.without_change == Some(WithoutChange::Passes)))
        .then(|| Warning::new(WarningKind::ProvesNothingNew, message))
}
