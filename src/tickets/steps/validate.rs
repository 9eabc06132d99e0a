//! `validate`: caf runs the checks and every criterion's proof.

use anyhow::Result;

use super::checking::{change_of, log_for, reuse_or_run_checks};
use super::improving::{note_changed_code, offer_survivors, take_back};
use super::skips::{skip, skip_reason};
use super::syncing::unresolved_conflict;
use super::verifiers;
use crate::judge::audit::Audit;
use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{ChangeLab, Question};
use crate::sys::sandbox::Author;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Cause, Evidence, Gate, Outcome, Step};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report;
use crate::tickets::spec::{VALIDATE_REPORT, VERIFY_REPORT, VerifyReport};

pub fn validate(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    if let Some(verdict) = unresolved_conflict(ticket)? {
        let stamp = ticket.stamp("caf");
        ticket.state.judge_final(Step::Validate, verdict, stamp);
        return ticket.save("stop at validate");
    }
    let spec = ticket.folder.requirements()?;
    if let Some(reason) = skip_reason(&ticket.folder, Gate::Validate)? {
        ticket.folder.write(
            VALIDATE_REPORT,
            report::skipped_validate_report(&ticket.key, &reason, &spec),
        );

        ticket.state.forget_audit();
        // There is no evidence to hold the warnings, so they stay with the ticket.
        let ends = change_of(ticket, settings)?;
        let warnings = Audit::read(
            ticket.repo,
            &settings.config,
            ends,
            &ends.files(ticket.repo)?,
        )
        .warnings();
        warnings
            .into_iter()
            .for_each(|warning| ticket.warn(warning.kind, warning.message));
        return skip(ticket, Gate::Validate, &reason);
    }
    ticket.land()?;
    let claims = VerifyReport::parse(&ticket.folder.text(VERIFY_REPORT)?);
    let mut validation = {
        let lab = ChangeLab::open(
            ticket.repo,
            &settings.config,
            &ticket.context.progress,
            change_of(ticket, settings)?,
            Author::Agent,
        )?;
        let question = Question {
            criteria: spec.criteria,
            chosen: claims.tests,
            kind: spec.kind,
            ..Question::default()
        };
        let mut inquiry = reuse_or_run_checks(ticket, &lab, &question)?;
        inquiry.log_to(log_for(ticket.repo, &ticket.key, "validate.log")?);
        inquiry.finish()?.into_validation()
    };
    ticket.state.keep_checks(None);
    ticket.state.forget_audit();
    if let Some(proposal) = &claims.proposed_spec_changes {
        let message = format!("The implementer proposes a change to the spec: {proposal}");
        validation
            .warnings
            .push(Warning::new(WarningKind::SpecChangeProposed, message));
    }

    let commit = ticket.folder.commit_for_evidence().to_string();
    let text = report::validate_report(&ticket.key, Some(&commit), &validation);
    let verdict = verifiers::validation_verdict(&validation).with_details(&text);
    let accepted = ticket
        .state
        .all_accepted(&validation, &ticket.state.seen.revision);
    let verdict = accepted
        .filter(|_| verdict.cause == Cause::NothingProved)
        .unwrap_or(verdict);
    let stamp = ticket.stamp("caf");
    let why = if verdict.outcome == Outcome::Pass {
        "The tests show less than before"
    } else {
        &verdict.reason
    };
    let is_worse =
        verdict.outcome != Outcome::Pass || ticket.state.is_worse_than_before(&validation);
    if is_worse && take_back(ticket, Step::Validate, why, stamp.clone())? {
        return Ok(());
    }
    note_changed_code(ticket)?;
    ticket.folder.write(VALIDATE_REPORT, text);
    let by_hand = ticket.state.work.by_hand;
    let evidence = Evidence {
        on: ticket.state.seen.revision.clone(),
        commit,
        validation,
    };
    ticket
        .state
        .judge_validation(evidence, verdict, Limits::of(&settings.config), stamp);
    // A person's code is not the implementer's to add to.
    if !by_hand {
        offer_survivors(ticket, settings)?;
    }
    ticket.save("validate")
}
