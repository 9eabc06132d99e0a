//! A row for each criterion, from its proofs.

use super::record::{AskedCriterion, AskedProof};
use super::subjects::Judging;
use crate::judge::evidence::{CriterionResult, CriterionStatus, EvidenceKind, WithoutChange};
use crate::judge::scenario::Reason;
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::redact;
use crate::sys::text::shorten;

const REASON_CHARS: usize = 600;
pub const NO_PROOF: &str = "the criterion names no proof";

struct Judged {
    kind: EvidenceKind,
    status: CriterionStatus,
    reason: String,
    without_change: Option<WithoutChange>,
}

/// The worst proof decides the status, and the most telling one `withoutChange`.
pub fn row(
    judging: &Judging,
    AskedCriterion { criterion, proofs }: &AskedCriterion,
) -> CriterionResult {
    let mut proofs = Vec::from_iter(proofs.iter().map(|proof| judged(judging, proof)));
    proofs.sort_by_key(|proof| {
        (
            proof.status == CriterionStatus::Pass,
            proof.status != CriterionStatus::Fail,
        )
    });
    let reasons = Vec::from_iter(proofs.iter().map(|proof| proof.reason.as_str()));
    let reason = if proofs.is_empty() {
        NO_PROOF.into()
    } else {
        reasons.join("; ")
    };
    let telling = proofs
        .iter()
        .map(|proof| proof.without_change)
        .min_by_key(|found| match found {
            Some(WithoutChange::Fails) => 0,
            Some(WithoutChange::Errors) => 1,
            None => 2,
            Some(WithoutChange::Passes) => 3,
        });
    let status = proofs
        .first()
        .map_or(CriterionStatus::Unverified, |worst| worst.status);
    CriterionResult {
        id: criterion.id.clone(),
        text: criterion.text.clone(),
        status,
        kind: proofs
            .first()
            .map_or(EvidenceKind::None, |worst| worst.kind),
        reason: shorten(
            &redact(&reason).replace(char::is_control, " "),
            REASON_CHARS,
        ),
        without_change: telling
            .flatten()
            .filter(|_| status == CriterionStatus::Pass),
    }
}

fn judged(judging: &Judging, proof: &AskedProof) -> Judged {
    let tried = proof
        .subject
        .clone()
        .and_then(|subject| judging.tried(&subject).unwrap_or(Err(Reason::NotReported)));
    let tried = match tried {
        Ok(tried) => tried,
        Err(reason) => return not_run(proof, reason),
    };
    let result = judging.proof(&tried, &proof.expect);
    let finding = judging
        .without_change(tried.answer, &proof.expect)
        .filter(|_| result.passed());
    let mut parts = vec![format!("{}: {result}", proof.label)];
    parts.extend(tried.answer.remark.map(str::to_owned));
    parts.extend(
        result
            .failed()
            .then(|| {
                judging
                    .record
                    .describer
                    .removed_variables(&tried.runs.first)
            })
            .flatten(),
    );
    parts.extend(finding.as_ref().map(|finding| match finding {
        Ok(WithoutChange::Fails) => "fails without the change".into(),
        Ok(WithoutChange::Errors) => "cannot run without the change".into(),
        Ok(WithoutChange::Passes) => "also passes without the change".into(),
        Err(why) => format!("result without the change unknown: {why}"),
    }));
    Judged {
        kind: proof.kind,
        status: result.status(),
        reason: parts.join("; "),
        without_change: finding.and_then(Result::ok),
    }
}

fn not_run(proof: &AskedProof, reason: Reason) -> Judged {
    let (status, reason) = match reason {
        Reason::MissingFile(path) if proof.is_of_spec => (
            CriterionStatus::Fail,
            format!("the test file `{path}` does not exist"),
        ),
        reason if proof.is_of_spec => (CriterionStatus::Unverified, reason.to_string()),
        reason => (
            CriterionStatus::Unverified,
            format!("{}: {reason}", proof.label),
        ),
    };
    Judged {
        kind: proof.kind,
        status,
        reason,
        without_change: None,
    }
}

pub fn proves_nothing_new(rows: &[CriterionResult]) -> Option<Warning> {
    let mut passed = rows
        .iter()
        .filter(|row| row.status == CriterionStatus::Pass)
        .peekable();
    let message = "Every proof that passes also passes without the change, so none of them shows that it does anything";
    (passed.peek().is_some() && passed.all(|row| row.without_change == Some(WithoutChange::Passes)))
        .then(|| Warning::new(WarningKind::ProvesNothingNew, message))
}
