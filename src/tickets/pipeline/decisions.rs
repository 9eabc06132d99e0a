//! Verdicts become moves. Each goes through [`route`].

use super::{
    Calls, Cause, Decision, Gate, GateSpec, Limits, Observed, Outcome, Pass, Phase, Route, Stamp,
    State, Step, Stop, Wait, route,
};
use super::{Evidence, SpecReading, Verdict};
use std::collections::BTreeMap;

/// For verdicts that no rework can answer.
const FINAL: GateSpec = GateSpec { max_rework: 0 };
/// The reviewer is asked once more for a verdict that cannot be read.
const ONCE_MORE: GateSpec = GateSpec { max_rework: 1 };

#[derive(Debug, PartialEq)]
pub enum AfterExit {
    /// The agent's work is there to be verified.
    Verify,
    /// The job starts over, with the files of this commit.
    Retry(String),
    Stopped,
}

impl State {
    /// Takes in an agent's work as caf's own.
    pub fn keep_work(&mut self, step: Step, now: Observed) {
        if step == Step::Implement {
            self.0.work.by_hand = false;
        }
        self.0.seen = now;
    }

    /// The exit gate.
    pub fn judge_exit(
        &mut self,
        step: Step,
        verdict: Verdict,
        limits: Limits,
        stamp: Stamp,
    ) -> AfterExit {
        let routed = route(FINAL, verdict.outcome, 0);
        self.record(step, &verdict, routed, stamp.clone());
        let attempts = self.0.job.retries + 1;
        let retry = verdict.cause == Cause::AgentFailed && attempts < limits.job_attempts;
        if (routed == Route::Proceed || retry)
            && self.judge_cost(
                step,
                limits,
                Stamp {
                    usage: None,
                    ..stamp
                },
            )
        {
            return AfterExit::Stopped;
        }
        match self.0.job.start.clone() {
            _ if routed == Route::Proceed => {
                self.0.work.calls.unverified = true;
                AfterExit::Verify
            }
            Some(start) if retry => {
                self.0.job.retries += 1;
                // The new attempt should not make the same mistakes.
                let review_notes = self.0.work.review_notes.take();
                self.0.seen = start.seen;
                self.0.work = start.work;
                self.0.work.review_notes = review_notes.or(self.0.work.review_notes.take());
                self.0.phase = Phase::Running { next: start.step };
                self.amend(
                    Route::Rework,
                    &format!(
                        "attempt {} of {} starts at {}",
                        attempts + 1,
                        limits.job_attempts,
                        start.step
                    ),
                );
                AfterExit::Retry(start.commit)
            }
            _ => {
                self.stop_at(step, verdict, routed);
                AfterExit::Stopped
            }
        }
    }

    /// A FAIL or an ESCALATE that comes from outside the step's own gate.
    pub fn judge_final(&mut self, step: Step, verdict: Verdict, stamp: Stamp) {
        let routed = route(FINAL, verdict.outcome, 0);
        self.record(step, &verdict, routed, stamp);
        self.stop_at(step, verdict, routed);
    }

    /// Checks the planner's spec. What a second try does not mend is left to the spec gate.
    pub fn judge_plan(
        &mut self,
        verdict: Verdict,
        answers: BTreeMap<String, String>,
        limits: Limits,
        stamp: Stamp,
    ) -> Route {
        self.0.work.seen_answers = answers;
        let routed = self.judge_call(Step::Plan, ceiling(Step::Plan, limits), &verdict, stamp);
        if routed == Route::Rework {
            return routed;
        }
        if routed != Route::Proceed {
            self.amend(Route::Proceed, "the spec gate decides");
        }
        self.0.work.remarks = None;
        self.go_to(Step::Plan.next());
        Route::Proceed
    }

    /// The spec gate. Returns `None` if no verdict was reached.
    pub fn judge_spec(
        &mut self,
        reading: SpecReading,
        limits: Limits,
        stamp: Stamp,
    ) -> Option<Route> {
        let waiting = self.waiting_for();
        if waiting.is_some() && !matches!(reading, SpecReading::Wait(_)) {
            self.new_job();
        }
        match reading {
            SpecReading::Wait(wait) if waiting == Some(wait) => None,
            SpecReading::Wait(waiting_for) => {
                self.0.phase = Phase::Waiting {
                    waiting_for,
                    published: false,
                };
                (self.0.outcome, self.0.job.start) = (None, None);
                let reason = match waiting_for {
                    Wait::Clarify => "The spec has a BLOCKING question with no answer",
                    Wait::SpecApproval => "The spec is waiting for approval",
                };
                self.log(Step::Gate, reason, stamp);
                None
            }
            SpecReading::Answered => {
                self.0.outcome = None;
                self.go_to(Step::Plan);
                self.log(Step::Gate, "The planner has an answer to work in", stamp);
                None
            }
            SpecReading::Verdict(verdict) => Some(self.judge(Gate::Spec, verdict, limits, stamp)),
        }
    }

    /// The implementation gate, whose reworks are further calls within the step.
    pub fn judge_implementation(
        &mut self,
        verdict: Verdict,
        limits: Limits,
        stamp: Stamp,
    ) -> Route {
        let routed = self.judge_call(
            Step::Implement,
            ceiling(Step::Implement, limits),
            &verdict,
            stamp,
        );
        match routed {
            Route::Proceed => self.pass_gate(Gate::Implementation, None),
            Route::Rework => {}
            Route::Halt | Route::Escalate => self.stop_at(Step::Implement, verdict, routed),
        }
        routed
    }

    /// The reviewer left no verdict that can be read.
    pub fn judge_missing_review(&mut self, verdict: Verdict, stamp: Stamp) -> Route {
        let routed = self.judge_call(Step::Review, ONCE_MORE, &verdict, stamp);
        if routed != Route::Rework {
            self.stop_at(Step::Review, verdict.because(Cause::NoVerdict), routed);
        }
        routed
    }

    pub fn judge_validation(
        &mut self,
        evidence: Evidence,
        verdict: Verdict,
        limits: Limits,
        stamp: Stamp,
    ) -> Route {
        (self.0.work.evidence, self.0.job.fallback) = (Some(evidence), None);
        self.judge(Gate::Validate, verdict, limits, stamp)
    }

    /// The spec, validation or review gate, whose reworks go back to an earlier step.
    pub fn judge(&mut self, gate: Gate, verdict: Verdict, limits: Limits, stamp: Stamp) -> Route {
        let reworks = &mut self.0.work.reworks;
        let count = match gate {
            Gate::Spec => &mut reworks.spec,
            Gate::Validate => &mut reworks.validate,
            Gate::Reviewer => &mut reworks.reviewer,
            Gate::Implementation => return self.judge_implementation(verdict, limits, stamp),
        };
        let max_rework = if self.0.job.no_rework {
            0
        } else {
            ceiling(gate.step(), limits).max_rework
        };
        let routed = route(GateSpec { max_rework }, verdict.outcome, *count);
        *count += u32::from(routed == Route::Rework);
        let spent = *count;
        self.record(gate.step(), &verdict, routed, stamp);
        self.0.work.remarks = None;
        match (gate, verdict.outcome) {
            (Gate::Reviewer, Outcome::Pass) => self.0.work.review_notes = None,
            (Gate::Reviewer, Outcome::Rework) => {
                self.0.work.review_notes = Some(verdict.details.clone())
            }
            (_, Outcome::Rework) => self.0.work.remarks = Some(verdict.details.clone()),
            _ => {}
        }
        match routed {
            Route::Proceed => self.pass_gate(gate, None),
            Route::Rework => {
                self.amend(routed, &format!("rework {spent} of {max_rework} follows"));
                self.withdraw_passes(gate);
                self.go_to(gate.step().stage().rework_at);
            }
            Route::Halt | Route::Escalate => self.stop_at(gate.step(), verdict, routed),
        }
        if gate == Gate::Validate {
            self.0.work.by_hand = false;
        }
        routed
    }

    /// Lets the ticket through a gate that the planner asked to skip.
    pub fn skip(&mut self, gate: Gate, reason: &str, stamp: Stamp) {
        let verdict = Verdict::new(
            Outcome::Pass,
            format!("The planner skipped `{}`", gate.step()),
        );
        self.record(
            gate.step(),
            &verdict,
            route(FINAL, verdict.outcome, 0),
            stamp,
        );
        self.0.work.evidence.take_if(|_| gate == Gate::Validate);
        self.pass_gate(gate, Some(reason.to_owned()));
    }

    pub fn mark_published(&mut self) {
        match &mut self.0.phase {
            Phase::Running { next: Step::OpenPr } => {
                (self.0.phase, self.0.job.start) = (Phase::Done, None)
            }
            Phase::Waiting { published, .. }
            | Phase::Escalated(Stop { published, .. })
            | Phase::Halted(Stop { published, .. }) => *published = true,
            Phase::Running { .. } | Phase::Done => {}
        }
    }

    /// Routes a verdict on one agent call, whose rework is another call.
    pub(super) fn judge_call(
        &mut self,
        step: Step,
        gate: GateSpec,
        verdict: &Verdict,
        stamp: Stamp,
    ) -> Route {
        let routed = route(gate, verdict.outcome, self.0.work.calls.repeats);
        self.record(step, verdict, routed, stamp);
        self.0.work.calls.unverified = false;
        if routed == Route::Rework {
            self.0.work.calls.repeats += 1;
            self.0.work.calls.remarks = Some(verdict.details.clone());
            self.amend(
                routed,
                &format!(
                    "call {} of {} follows",
                    self.work.calls.repeats + 1,
                    gate.max_rework + 1
                ),
            );
        }
        routed
    }

    fn pass_gate(&mut self, gate: Gate, skipped: Option<String>) {
        self.withdraw_passes(gate);
        self.0.work.passed.insert(
            gate,
            Pass {
                on: self.0.seen.revision.clone(),
                skipped,
            },
        );
        if gate == Gate::Spec && std::mem::take(&mut self.0.work.adopted_code) {
            return self.pass_gate(Gate::Implementation, None);
        }
        if gate != Gate::Spec {
            self.0.work.conflicts.clear();
        }
        if gate == Gate::Reviewer {
            self.0
                .notes
                .iter_mut()
                .for_each(|note| note.is_reviewed = true);
        }
        if gate == Gate::Validate {
            // Validation covers all that the implementation gate asks, so it also passes a person's code.
            self.0.work.passed.insert(
                Gate::Implementation,
                Pass {
                    on: self.0.seen.revision.clone(),
                    skipped: None,
                },
            );
        }
        self.go_to(gate.step().next());
    }

    pub(super) fn withdraw_passes(&mut self, from: Gate) {
        self.0.work.passed.retain(|gate, _| *gate < from);
    }

    pub(super) fn go_to(&mut self, next: Step) {
        self.0.job.start.take_if(|start| start.ends_with_step);
        self.0.work.calls = Calls::default();
        self.0.phase = Phase::Running { next };
    }

    fn stop_at(&mut self, step: Step, verdict: Verdict, routed: Route) {
        if verdict.outcome == Outcome::Rework {
            self.amend(routed, "no attempt is left");
        }
        if step != Step::Plan {
            self.withdraw_passes(step.gate());
        }
        (self.0.work.calls, self.0.job.start, self.0.job.fallback) = (Calls::default(), None, None);
        let stop = Stop {
            step,
            cause: verdict.cause,
            details: verdict.details,
            published: false,
        };
        self.0.phase = if routed == Route::Halt {
            Phase::Halted(stop)
        } else {
            Phase::Escalated(stop)
        };
    }

    pub(super) fn record(&mut self, step: Step, verdict: &Verdict, routed: Route, stamp: Stamp) {
        self.log(step, &verdict.reason, stamp);
        self.0.outcome = Some(verdict.outcome);
        if let Some(decision) = self.0.history.last_mut() {
            (decision.outcome, decision.route) = (self.0.outcome, Some(routed));
        }
    }

    /// Adds what follows from the latest decision to its record.
    pub(super) fn amend(&mut self, routed: Route, consequence: &str) {
        self.0.reason = format!("{}; {consequence}.", self.0.reason.trim_end_matches('.'));
        if let Some(Decision { route, reason, .. }) = self.0.history.last_mut() {
            (*route, *reason) = (Some(routed), self.0.reason.clone());
        }
    }
}

fn ceiling(step: Step, limits: Limits) -> GateSpec {
    GateSpec {
        max_rework: (step.stage().max_rework)(limits),
    }
}
