//! `review`: the reviewer reads the change, and caf reads the reviewer's verdict.

use anyhow::Result;

use super::blind;
use super::calling::agent_call::call_agent;
use super::skips::{skip, skip_reason};
use super::verifiers;
use crate::sys::config::Role;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Gate, Route, Step};
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{self, REVIEW_NOTES, ReviewVerdict, VALIDATE_REPORT};

pub fn review(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    if let Some(reason) = skip_reason(&ticket.folder, Gate::Reviewer)? {
        return skip(ticket, Gate::Reviewer, &reason);
    }
    if !blind::write_and_run(ticket, settings)? {
        return Ok(());
    }
    while call_agent(ticket, settings, Role::Reviewer)? {
        let notes = ticket.folder.text(REVIEW_NOTES)?;
        let rulings = spec::rulings(&notes);
        let said = spec::review_verdict(&notes);
        let stamp = ticket.stamp("reviewer");
        let state = &mut ticket.state;
        state.keep_rulings(&rulings);
        let written = state
            .blind_run(&state.seen.revision)
            .and(state.blind.as_ref());
        match verifiers::review_verdict(said, &notes, written) {
            Ok(_)
                if said != Some(ReviewVerdict::Defer)
                    && state.amend_spec(Step::Review, &rulings, stamp.clone()) => {}
            Ok(verdict) => {
                _ = state.judge(Gate::Reviewer, verdict, Limits::of(&settings.config), stamp)
            }
            Err(fault) => {
                if state.judge_missing_review(fault, stamp) == Route::Rework {
                    ticket.save("review")?;
                    ticket.note(&ticket.state.reason);
                    continue;
                }
            }
        }
        // The pull request says all that it does, and the state can give it again.
        if state.is_ready()
            && state.evidence(&state.seen.revision).is_some()
            && settings.host.is_hosted()
        {
            ticket.folder.write(VALIDATE_REPORT, None);
        }
        return ticket.save("review");
    }
    Ok(())
}
