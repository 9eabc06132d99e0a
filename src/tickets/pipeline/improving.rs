//! The implementer's one turn at the mutants that survived. It spends nothing, and cannot leave the ticket worse off.

use super::{Checkpoint, Gate, Limits, Outcome, Phase, Route, Stamp, State, Step};
use crate::judge::{CriterionStatus, Mutants, Validation};

impl State {
    /// The mutants of a validation that has just passed, if some survived or a changed line never ran, and the implementer may be given them.
    pub fn mutants_to_improve(&self, limits: Limits) -> Option<&Mutants> {
        let has_implemented = self
            .history
            .iter()
            .any(|past| past.step == Step::Implement && past.stamp.usage.is_some());
        let is_due =
            self.phase == Phase::Running { next: Step::Review } && self.before_improving.is_none();
        let may_call = has_implemented && !self.job.no_rework && self.over_budget(limits).is_none();
        let validation = &self.work.evidence.as_ref()?.validation;
        let has_unrun_lines = validation
            .files
            .iter()
            .any(|file| !file.never_run.is_empty());
        let mutants = validation.mutants.as_ref();
        mutants.filter(|mutants| (mutants.survived > 0 || has_unrun_lines) && is_due && may_call)
    }

    /// `commit` holds the validated code and its report. `remarks` are what the implementer is told.
    pub fn start_improving(&mut self, commit: String, before: Mutants, remarks: String) {
        self.0.job.fallback = Some(Checkpoint {
            step: Step::Review,
            ends_with_step: false,
            commit,
            seen: self.seen.clone(),
            work: self.work.clone(),
        });
        self.0.before_improving = Some(Mutants {
            survivors: Vec::new(),
            note: None,
            ..before
        });
        self.0.work.remarks = Some(remarks);
        self.amend(
            Route::Rework,
            "the implementer gets the faults that the tests missed",
        );
        self.withdraw_passes(Gate::Implementation);
        self.go_to(Step::Implement);
    }

    pub fn is_improving(&self) -> bool {
        self.job.fallback.is_some()
    }

    /// Whether `validation` proves or catches less than the one before the implementer's turn.
    pub fn is_worse_than_before(&self, validation: &Validation) -> bool {
        let proved =
            |validation: &Validation| validation.with_status(CriterionStatus::Pass).count();
        let before = self
            .job
            .fallback
            .as_ref()
            .and_then(|fallback| fallback.work.evidence.as_ref());
        let catches_less = self
            .before_improving
            .iter()
            .zip(&validation.mutants)
            .any(|(before, now)| now.caught < before.caught && now.survived > before.survived);
        before.is_some_and(|before| catches_less || proved(validation) < proved(&before.validation))
    }

    /// Says beside the earlier count what else a reader should know of the turn.
    pub fn note_on_improving(&mut self, note: &str) {
        self.0
            .before_improving
            .iter_mut()
            .for_each(|before| before.note = Some(note.into()));
    }

    /// For a turn that has not begun. After a person's commit, it could no longer be taken back.
    pub fn call_off_improving(&mut self, stamp: Stamp) -> Option<Step> {
        let has_not_begun = self.phase
            == Phase::Running {
                next: Step::Implement,
            };
        let Checkpoint {
            step, seen, work, ..
        } = self.0.job.fallback.take().filter(|_| has_not_begun)?;
        (
            self.0.seen,
            self.0.work,
            self.0.before_improving,
            self.0.outcome,
        ) = (seen, work, None, None);
        self.trigger(
            step,
            "A person has committed, so the implementer does not get the missed faults",
            stamp,
        );
        Some(step)
    }

    /// Goes on from before the turn, and gives the commit whose files hold again. `None` if there is no such turn.
    pub fn stop_improving(&mut self, step: Step, why: &str, stamp: Stamp) -> Option<String> {
        let Checkpoint {
            step: next,
            commit,
            seen,
            work,
            ..
        } = self.0.job.fallback.take()?;
        (self.0.seen, self.0.work, self.0.phase) = (seen, work, Phase::Running { next });
        self.log(
            step,
            &format!("{why}, so the ticket goes on from the commit that had passed"),
            stamp,
        );
        self.0.outcome = Some(Outcome::Pass);
        Some(commit)
    }
}
