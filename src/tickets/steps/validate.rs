//! `validate`: caf runs the checks and every criterion's proof.

use anyhow::Result;

use super::checking::{change_of, log_for, reuse_or_run_checks};
use super::improving::{note_changed_code, offer_survivors, take_back};
use super::skips::{skip, skip_reason};
use super::syncing::unresolved_conflict;
use super::verifiers;
use crate::judge::warning::{Warning, WarningKind};
use crate::judge::audit::Audit;
use crate::judge::{ChangeLab, Question};
use crate::sys::sandbox::Author;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::{Cause, Evidence, Gate, Outcome, Step};
use crate::tickets::report;
use crate::tickets::spec::{VALIDATE_REPORT, VERIFY_REPORT, VerifyReport};

pub fn validate(session: &mut Session) -> Result<()> {
    if let Some(verdict) = unresolved_conflict(session)? {
        let stamp = session.stamp("caf");
        session.state.judge_final(Step::Validate, verdict, stamp);
        return session.save("stop at validate");
    }
    let spec = session.folder.requirements()?;
    if let Some(reason) = skip_reason(session, Gate::Validate)? {
        session.folder.write(VALIDATE_REPORT, report::skipped_validate_report(&session.key, &reason, &spec));

        session.state.forget_audit();
        // There is no evidence to hold the warnings, so they stay with the ticket.
        let ends = change_of(session)?;
let warnings = Audit::read(session.repo, session.config(), ends, &ends.files(session.repo)?).warnings;
        warnings.into_iter().for_each(|warning| session.warn(warning.kind, warning.message));
        return skip(session, Gate::Validate, &reason);
    }
    session.land()?;
    let claims = VerifyReport::parse(&session.folder.text(VERIFY_REPORT)?);
    let mut validation = {
        let lab = ChangeLab::open(session.repo, session.config(), &session.context.progress, change_of(session)?, Author::Agent)?;
        let question = Question { criteria: spec.criteria, chosen: claims.tests, kind: spec.kind, is_partial: false };
        let mut inquiry = reuse_or_run_checks(session, &lab, &question)?;
        inquiry.log_to(log_for(session, "validate.log")?);
        inquiry.finish()?.into_validation()
    };
    session.state.keep_checks(None);
    session.state.forget_audit();
    if let Some(proposal) = &claims.proposed_spec_changes {
        let message = format!("The implementer proposes a change to the spec: {proposal}");
        validation.warnings.push(Warning::new(WarningKind::SpecChangeProposed, message));
    }

    let commit = session.folder.commit_for_evidence().to_string();
    let text = report::validate_report(&session.key, Some(&commit), &validation);
    let verdict = verifiers::validation_verdict(&validation).with_details(&text);
    let accepted = session.state.all_accepted(&validation, &session.state.seen.revision);
    let verdict = accepted.filter(|_| verdict.cause == Cause::NothingProved).unwrap_or(verdict);
    let stamp = session.stamp("caf");
    let why = if verdict.outcome == Outcome::Pass { "The tests show less than before" } else { &verdict.reason };
    let is_worse = verdict.outcome != Outcome::Pass || session.state.is_worse_than_before(&validation);
    if is_worse && take_back(session, Step::Validate, why, stamp.clone())? {
        return Ok(());
    }
    note_changed_code(session)?;
    session.folder.write(VALIDATE_REPORT, text);
    let by_hand = session.state.work.by_hand;
    let evidence = Evidence { on: session.state.seen.revision.clone(), commit, validation };
    session.state.judge_validation(evidence, verdict, session.limits(), stamp);
    // A person's code is not the implementer's to add to.
    if !by_hand {
        offer_survivors(session)?;
    }
    session.save("validate")
}
