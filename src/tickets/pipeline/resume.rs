//! Re-arming a ticket that has stopped or finished.

use super::{Cause, Gate, Limits, Observed, Phase, Reworks, Stamp, State, Step};

#[derive(Debug, PartialEq)]
pub enum Resumed {
    Armed,
    /// It is running or waiting, or done with no gate named.
    NotStopped,
    Refused(String),
}

impl State {
    /// Gives the implementer people's notes, each as (who, text). For work that it has finished, that is a round of review.
    pub fn send_back(
        &mut self,
        now: &Observed,
        notes: &[(String, String)],
        from: Option<Gate>,
        limits: Limits,
        stamp: Stamp,
    ) -> Resumed {
        self.call_off_improving(stamp.clone());
        let is_past_spec = self.pass(Gate::Spec, &now.revision).is_some();
        let resumed = match self.next() {
            _ if self.stop().is_some() => self.resume(
                now,
                from.or(is_past_spec.then_some(Gate::Implementation)),
                limits,
                stamp,
            ),
            None | Some(Step::Validate | Step::Review | Step::OpenPr) if is_past_spec => {
                self.start_round(now, limits, stamp)
            }
            _ => Resumed::Armed,
        };
        if resumed == Resumed::Armed {
            // A retry must not go back to before the notes.
            self.new_job();
            notes.iter().for_each(|(by, text)| self.add_note(by, text));
        }
        resumed
    }

    fn start_round(&mut self, now: &Observed, limits: Limits, stamp: Stamp) -> Resumed {
        let most = limits.review_rounds;
        if self.review_rounds >= most {
            return Resumed::Refused(format!(
                "No review round is left: orchestration.maxReviewRounds is {most}."
            ));
        }
        if let Some(why) = self.over_budget(limits) {
            return Resumed::Refused(why);
        }
        self.take_in(now);
        self.0.review_rounds += 1;
        (self.0.work.reworks, self.0.outcome, self.0.job.no_rework) =
            (Reworks::default(), None, false);
        let reason = format!(
            "The implementer gets a person's notes (review round {} of {most})",
            self.review_rounds
        );
        self.trigger(Step::Implement, &reason, stamp);
        Resumed::Armed
    }

    pub fn resume(
        &mut self,
        now: &Observed,
        from: Option<Gate>,
        limits: Limits,
        stamp: Stamp,
    ) -> Resumed {
        let stop = self.stop().cloned();
        if stop.is_none() && (self.0.phase != Phase::Done || from.is_none()) {
            return Resumed::NotStopped;
        }
        let spec_changed = now.revision.spec != self.0.seen.revision.spec
            || now.spec_status != self.0.seen.spec_status;
        let code_changed = now.revision.code != self.0.seen.revision.code;
        let mut resumed = self.clone();
        resumed.take_in(now);

        let wanted = match (from, &stop) {
            (Some(gate), _) => gate.step(),
            _ if spec_changed => Step::Gate,
            (_, Some(stop)) if stop.step == Step::Gate && stop.cause == Cause::Environment => {
                Step::Gate
            }
            _ if resumed.pass(Gate::Spec, &now.revision).is_none() => Step::Plan,
            _ if code_changed => Step::Validate,
            (_, Some(stop)) => match stop.cause {
                Cause::AgentFailed | Cause::Environment | Cause::CostLimit | Cause::NoVerdict => {
                    stop.step
                }
                Cause::NothingProved => Step::Plan,
                Cause::Conflict if self.work.conflicts.is_empty() => Step::Validate,
                Cause::Gate | Cause::Conflict => Step::Implement,
            },
            (None, None) => Step::Implement,
        };
        let owed = [Gate::Spec, Gate::Implementation, Gate::Validate].into_iter();
        let owed = owed
            .filter(|gate| *gate < wanted.gate())
            .find(|gate| resumed.pass(*gate, &now.revision).is_none());
        let next = owed.map_or(wanted, Gate::step);

        if let Some(why) = self.over_budget(limits).filter(|_| next.calls_agent()) {
            return Resumed::Refused(why);
        }
        let is_free = |stop: &super::Stop| {
            stop.cause == Cause::Environment
                || (stop.cause == Cause::Conflict && next == Step::Validate)
        };
        let mut reason = if stop.as_ref().is_some_and(is_free) {
            format!("Resumed at {next}, for free")
        } else if self.0.resumes < limits.resumes {
            resumed.0.resumes += 1;
            resumed.0.job.no_rework = false;
            format!(
                "Resumed at {next} ({} of {})",
                resumed.0.resumes, limits.resumes
            )
        } else if code_changed && next == Step::Validate {
            resumed.0.job.no_rework = true;
            "No resume is left, so the changed code is validated and reviewed with no rework".into()
        } else {
            let limit = limits.resumes;
            return Resumed::Refused(format!(
                "No resume is left: orchestration.maxOrchestrationRetries is {limit}."
            ));
        };
        if let Some(gate) = owed.filter(|_| from.is_some()) {
            reason +=
                &format!(", because the {gate} gate has not passed on the present spec and code");
        }

        let reported = |stop: &super::Stop| {
            matches!(stop.cause, Cause::Gate | Cause::NothingProved) && stop.step != Step::Review
        };
        if let Some(stop) =
            stop.filter(|stop| reported(stop) && !stop.details.is_empty() && !spec_changed)
        {
            resumed.0.work.remarks = Some(stop.details);
        }
        resumed.0.work.reworks = Reworks::default();
        resumed.0.outcome = None;
        resumed.trigger(next, &reason, stamp);
        *self = resumed;
        Resumed::Armed
    }
}
