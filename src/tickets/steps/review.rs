//! `review`: the reviewer reads the change, and caf reads the reviewer's verdict.

use anyhow::Result;

use super::calling::agent_call::call_agent;
use super::skips::{skip, skip_reason};
use super::verifiers;
use crate::sys::config::Role;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Gate, Outcome, Route, Verdict};
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{self, REVIEW_NOTES};

pub fn review(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    if let Some(reason) = skip_reason(&ticket.folder, Gate::Reviewer)? {
        return skip(ticket, Gate::Reviewer, &reason);
    }
    while call_agent(ticket, settings, Role::Reviewer)? {
        let (notes, stamp) = (ticket.folder.text(REVIEW_NOTES)?, ticket.stamp("reviewer"));
        if let Some(verdict) = spec::review_verdict(&notes) {
            ticket.state.judge(
                Gate::Reviewer,
                verifiers::review_verdict(verdict, &notes),
                Limits::of(&settings.config),
                stamp,
            );
            return ticket.save("review");
        }
        let wanted =
            "exactly one of `Verdict: APPROVE`, `Verdict: CHANGES_REQUESTED` and `Verdict: DEFER`";
        let details =
            format!("{REVIEW_NOTES} was missing, or had no line with {wanted}.\n\n{notes}");
        let verdict = Verdict::new(Outcome::Rework, "The reviewer gave no readable verdict")
            .with_details(details.trim_end());
        let routed = ticket.state.judge_missing_review(verdict, stamp);
        ticket.save("review")?;
        if routed != Route::Rework {
            break;
        }
        ticket.note(&ticket.state.reason);
    }
    Ok(())
}
