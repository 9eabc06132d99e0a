//! `review`: the reviewer reads the change, and caf reads the reviewer's verdict.

use anyhow::Result;

use super::calling::agent_call::call_agent;
use super::skips::{skip, skip_reason};
use super::verifiers;
use crate::sys::config::Role;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::{Gate, Outcome, Route, Verdict};
use crate::tickets::spec::{self, REVIEW_NOTES};

pub fn review(session: &mut Session) -> Result<()> {
    if let Some(reason) = skip_reason(session, Gate::Reviewer)? {
        return skip(session, Gate::Reviewer, &reason);
    }
    while call_agent(session, Role::Reviewer)? {
        let (notes, stamp) = (session.folder.text(REVIEW_NOTES)?, session.stamp("reviewer"));
        if let Some(verdict) = spec::review_verdict(&notes) {
            session.state.judge(Gate::Reviewer, verifiers::review_verdict(verdict, &notes), session.limits(), stamp);
            return session.save("review");
        }
        let wanted = "exactly one of `Verdict: APPROVE`, `Verdict: CHANGES_REQUESTED` and `Verdict: DEFER`";
        let details = format!("{REVIEW_NOTES} was missing, or had no line with {wanted}.\n\n{notes}");
        let verdict =
            Verdict::new(Outcome::Rework, "The reviewer gave no readable verdict").with_details(details.trim_end());
        let routed = session.state.judge_missing_review(verdict, stamp);
        session.save("review")?;
        if routed != Route::Rework {
            break;
        }
        session.note(&session.state.reason);
    }
    Ok(())
}
