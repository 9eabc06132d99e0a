//! Whose turn it is, and what a person's doing changes about that.

use std::collections::BTreeMap;

use super::{
    Base, Calls, Checkpoint, Decision, Fields, Gate, Inbox, Job, Limits, Observed, Pass, Phase,
    STATE_VERSION, Stamp, State, Step, Ticket, Work,
};

impl State {
    pub fn new(ticket: Ticket, base: Base, seen: Observed) -> Self {
        Self(Fields {
            version: STATE_VERSION,
            ticket,
            base,
            phase: Phase::Running { next: Step::Plan },
            outcome: None,
            reason: "The ticket has started.".into(),
            seen,
            work: Work::default(),
            job: Job {
                retries: 0,
                no_rework: false,
                start: None,
                fallback: None,
            },
            resumes: 0,
            review_rounds: 0,
            accepted: BTreeMap::new(),
            answers: BTreeMap::new(),
            warnings: Vec::new(),
            pull_request: None,
            inbox: Inbox::default(),
            before_improving: None,
            notes: Vec::new(),
            blind: None,
            unreported: Default::default(),
            history: Vec::new(),
        })
    }

    /// Starts at the gate, with a spec that caf did not plan. Its `answers` count as seen.
    pub fn adopted(mut self, answers: BTreeMap<String, String>, has_code: bool) -> Self {
        (self.0.work.seen_answers, self.0.work.adopted_code) = (answers, has_code);
        self.at_spec_gate()
    }

    /// The ticket as if the spec gate were next, to ask what it would decide.
    pub fn at_spec_gate(mut self) -> Self {
        self.0.phase = Phase::Running { next: Step::Gate };
        self
    }

    pub fn in_turn(&self, step: Step) -> bool {
        match self.0.phase {
            _ if step == Step::OpenPr => true,
            Phase::Running { next } => {
                step == next
                    || (next, step, self.0.work.by_hand) == (Step::Implement, Step::Validate, true)
            }
            Phase::Waiting { .. } => step == Step::Gate,
            Phase::Escalated(_) | Phase::Halted(_) | Phase::Done => false,
        }
    }

    /// Whether a person's answer or verdict has a gate to go to.
    pub fn takes_verdict(&self) -> bool {
        match &self.0.phase {
            Phase::Waiting { .. } | Phase::Running { next: Step::Gate } => true,
            Phase::Escalated(stop) => stop.step.gate() == Gate::Spec,
            _ => false,
        }
    }

    /// Takes in whatever a person changed, and returns the step that this sends the ticket back to.
    /// A stopped ticket keeps the difference for `resume` to find.
    pub fn notice(&mut self, now: &Observed, stamp: Stamp) -> Option<Step> {
        if self.stop().is_some() || *now == self.0.seen {
            return None;
        }
        let (spec, code) = (
            now.revision.spec != self.0.seen.revision.spec,
            now.revision.code != self.0.seen.revision.code,
        );
        self.take_in(now);
        let next = match self.0.phase {
            Phase::Running { next } => next,
            Phase::Done => Step::OpenPr,
            _ => return None,
        };
        self.new_job();
        let (back_to, reason) = match next {
            _ if spec && next != Step::Gate => {
                (Step::Gate, "The spec has changed, so the gates run again")
            }
            Step::Review | Step::OpenPr if code => (
                Step::Validate,
                "The code has changed since it was validated",
            ),
            _ => return None,
        };
        self.0.outcome = None;
        self.trigger(back_to, reason, stamp);
        Some(back_to)
    }

    pub(super) fn take_in(&mut self, now: &Observed) {
        if now.revision != self.0.seen.revision {
            self.0.work.calls = Calls::default();
        }
        if now.revision.spec != self.0.seen.revision.spec {
            self.0.work.passed.clear();
            self.0.work.evidence = None;
            self.0.work.remarks = None;
            self.0.work.spec_warnings.clear();
        }
        if now.revision.code != self.0.seen.revision.code {
            // Anyone may implement.
            self.0.work.by_hand = true;
            self.0.work.passed.insert(
                Gate::Implementation,
                Pass {
                    on: now.revision.clone(),
                    skipped: None,
                },
            );
        }
        self.0.seen = now.clone();
    }

    /// A person's answer or verdict is in the spec, for the gate to read.
    pub fn take_verdict(&mut self, now: &Observed, act: &str, stamp: Stamp) {
        self.take_in(now);
        self.0.outcome = None;
        self.trigger(Step::Gate, act, stamp);
    }

    /// Starts a job at `next`.
    pub(super) fn trigger(&mut self, next: Step, reason: &str, stamp: Stamp) {
        self.new_job();
        self.0.work.calls = Calls::default();
        self.0.phase = Phase::Running { next };
        self.log(next, reason, stamp);
    }

    /// Records something that no gate decided.
    pub fn log(&mut self, step: Step, reason: &str, stamp: Stamp) {
        self.0.reason = format!("{reason}.");
        self.0.history.push(Decision {
            stamp,
            step,
            outcome: None,
            route: None,
            reason: self.0.reason.clone(),
        });
    }

    /// From here on, no retry goes back past this point.
    pub fn new_job(&mut self) {
        self.0.job.retries = 0;
        (self.0.job.start, self.0.job.fallback) = (None, None);
    }

    /// Marks where a retry would start, as `step` begins on `commit`.
    pub fn begin(&mut self, step: Step, commit: &str, limits: Limits) {
        if self.0.job.start.is_none() || limits.restart_at_step {
            let (seen, work) = (self.0.seen.clone(), self.0.work.clone());
            self.0.job.start = Some(Checkpoint {
                step,
                ends_with_step: limits.restart_at_step,
                commit: commit.to_owned(),
                seen,
                work,
            });
        }
    }
}
