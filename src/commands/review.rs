//! `review`: the reviewer reads the change, and caf reads the reviewer's verdict.

use anyhow::Result;

use super::session::Session;
use crate::config::Role;
use crate::pipeline::verifiers::{self, Verdict};
use crate::pipeline::{Gate, Outcome, Route};
use crate::spec::{self, REVIEW_NOTES};

impl Session<'_> {
    pub fn review(&mut self) -> Result<()> {
        if let Some(reason) = self.skip_reason(Gate::Reviewer)? {
            return self.skip(Gate::Reviewer, &reason);
        }
        while self.call_agent(Role::Reviewer)? {
            let (notes, stamp) = (self.text(REVIEW_NOTES)?, self.stamp("reviewer"));
            if let Some(verdict) = spec::review_verdict(&notes) {
                self.state.judge(Gate::Reviewer, verifiers::review_verdict(verdict, &notes), self.limits(), stamp);
                return self.save("review");
            }
            let wanted = "exactly one of `Verdict: APPROVE`, `Verdict: CHANGES_REQUESTED` and `Verdict: DEFER`";
            let details = format!("{REVIEW_NOTES} was missing, or had no line with {wanted}.\n\n{notes}");
            let verdict =
                Verdict::new(Outcome::Rework, "The reviewer gave no readable verdict").with_details(details.trim_end());
            let routed = self.state.judge_missing_review(verdict, stamp);
            self.save("review")?;
            if routed != Route::Rework {
                break;
            }
            self.note(&self.state.reason);
        }
        Ok(())
    }
}
