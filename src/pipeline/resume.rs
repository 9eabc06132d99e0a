//! Re-arming a stopped ticket.

use super::{Cause, Gate, Limits, Observed, Phase, Reworks, Stamp, State, Step};

#[derive(Debug, PartialEq)]
pub enum Resumed {
    Armed,
    /// It is running or waiting, or done with no gate named.
    NotStopped,
    Refused(String),
}

impl State {
    pub fn resume(&mut self, now: &Observed, from: Option<Gate>, limits: Limits, stamp: Stamp) -> Resumed {
        let stop = self.stop().cloned();
        if stop.is_none() && (self.0.phase != Phase::Done || from.is_none()) {
            return Resumed::NotStopped;
        }
        let spec_changed = now.revision.spec != self.0.seen.revision.spec || now.spec_status != self.0.seen.spec_status;
        let code_changed = now.revision.code != self.0.seen.revision.code;
        let mut resumed = self.clone();
        resumed.take_in(now);

        let wanted = match (from, &stop) {
            (Some(gate), _) => gate.step(),
            _ if spec_changed => Step::Gate,
            (_, Some(stop)) if stop.step == Step::Gate && stop.cause == Cause::Environment => Step::Gate,
            _ if resumed.pass(Gate::Spec, &now.revision).is_none() => Step::Plan,
            _ if code_changed => Step::Validate,
            (_, Some(stop)) => match stop.cause {
                Cause::AgentFailed | Cause::Environment | Cause::CostLimit | Cause::NoVerdict => stop.step,
                Cause::NothingProved => Step::Plan,
                Cause::Gate => Step::Implement,
            },
            (None, None) => Step::Implement,
        };
        let owed = [Gate::Spec, Gate::Implementation, Gate::Validate].into_iter();
        let owed = owed.filter(|gate| *gate < wanted.gate()).find(|gate| resumed.pass(*gate, &now.revision).is_none());
        let next = owed.map_or(wanted, Gate::step);

        if next.role().is_some() && self.is_over_budget(limits) {
            return Resumed::Refused("The cost is still over orchestration.maxCostUsd; raise it to go on.".into());
        }
        let mut reason = if stop.as_ref().is_some_and(|stop| stop.cause == Cause::Environment) {
            format!("Resumed at {next}, for free")
        } else if self.0.resumes < limits.resumes {
            resumed.0.resumes += 1;
            resumed.0.job.no_rework = false;
            format!("Resumed at {next} ({} of {})", resumed.0.resumes, limits.resumes)
        } else if code_changed && next == Step::Validate {
            resumed.0.job.no_rework = true;
            "No resume is left, so the changed code is validated and reviewed with no rework".into()
        } else {
            let limit = limits.resumes;
            return Resumed::Refused(format!("No resume is left: orchestration.maxOrchestrationRetries is {limit}."));
        };
        if let Some(gate) = owed.filter(|_| from.is_some()) {
            reason += &format!(", because the {gate} gate has not passed on the present spec and code");
        }

        let reported =
            |stop: &super::Stop| matches!(stop.cause, Cause::Gate | Cause::NothingProved) && stop.step != Step::Review;
        if let Some(stop) = stop.filter(|stop| reported(stop) && !stop.details.is_empty() && !spec_changed) {
            resumed.0.work.remarks = Some(stop.details);
        }
        resumed.0.work.reworks = Reworks::default();
        resumed.0.outcome = None;
        resumed.trigger(next, &reason, stamp);
        *self = resumed;
        Resumed::Armed
    }
}
