//! The state file of the CAF Orchestrator server, which has no version.

use serde::Deserialize;

use super::{Cause, Gate, Outcome, Pass, Phase, Stamp, State, Step, Stop, Wait};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerState {
    orchestration_retry_count: u32,
    last_failed_gate: Option<ServerGate>,
    last_failed_at: Option<jiff::Timestamp>,
    waiting_for: Option<Wait>,
    pub ticket_title: Option<String>,
    pub ticket_description: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ServerGate {
    Implementation,
    #[serde(alias = "qa")]
    Validate,
    Reviewer,
}

impl ServerState {
    pub fn needs_approval(&self) -> bool {
        self.waiting_for == Some(Wait::SpecApproval)
    }

    /// The step at which the server gave up, unless it has come to wait since.
    pub fn failed_step(&self) -> Option<Step> {
        Some(
            match self
                .last_failed_gate
                .filter(|_| self.waiting_for.is_none())?
            {
                ServerGate::Implementation => Step::Implement,
                ServerGate::Validate => Step::Validate,
                ServerGate::Reviewer => Step::Review,
            },
        )
    }

    /// Puts a new ticket where the server left it. `report` is that of the failed step.
    /// No pass but the spec's is taken over, since caf ran none of the server's proofs.
    pub fn carry_over(&self, state: &mut State, report: String, commit: String) {
        let stamp = Stamp {
            at: self.last_failed_at.unwrap_or_default(),
            by: "server".into(),
            commit,
            ..Stamp::default()
        };
        state.0.resumes = self.orchestration_retry_count;
        match (self.waiting_for, self.failed_step()) {
            (Some(waiting_for), _) => {
                state.0.phase = Phase::Waiting {
                    waiting_for,
                    published: true,
                };
                state.log(
                    Step::Gate,
                    &format!("The Orchestrator server was waiting for {waiting_for}"),
                    stamp,
                );
            }
            (None, Some(step)) => {
                state.0.work.passed.insert(
                    Gate::Spec,
                    Pass {
                        on: state.0.seen.revision.clone(),
                        skipped: None,
                    },
                );
                state.0.work.adopted_code = false;
                state.0.work.review_notes =
                    Some(report.clone()).filter(|notes| step == Step::Review && !notes.is_empty());
                state.0.phase = Phase::Escalated(Stop {
                    step,
                    cause: Cause::Gate,
                    details: report,
                    published: true,
                });
                state.0.outcome = Some(Outcome::Escalate);
                state.log(
                    step,
                    &format!(
                        "The Orchestrator server stopped at the {} gate",
                        step.gate()
                    ),
                    stamp,
                );
                state.mark_shown(vec![state.decision_item()], &[]);
            }
            (None, None) => state.log(
                Step::Gate,
                "The Orchestrator server left this ticket, and no gate of caf's has run",
                stamp,
            ),
        }
    }
}
