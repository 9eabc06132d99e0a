//! Taking in the base. No retry goes back past a merge, since that would undo the base's changes.

use super::{Calls, Gate, Observed, Pass, Phase, Reworks, Stamp, State, Step};

impl State {
    /// Before the first implementer, which is still next. `now` is the ticket after the merge of `commit`.
    pub fn start_from(&mut self, commit: String, now: Observed, stamp: Stamp) {
        (self.0.base.commit, self.0.seen, self.0.job.start) = (commit, now, None);
        self.log(
            Step::Implement,
            &format!("The ticket took in the latest {}", self.base.branch),
            stamp,
        );
    }

    /// A person has taken the markers out before the implementer began.
    pub fn resolved_by_hand(&mut self, stamp: Stamp) {
        self.0.work.conflicts.clear();
        self.trigger(Step::Validate, "A person resolved the conflict", stamp);
    }

    /// A person asked for the merge of `commit`, which took the ticket from `before` to `now`.
    pub fn sync(
        &mut self,
        commit: String,
        [before, now]: [&Observed; 2],
        conflicts: Vec<String>,
        stamp: Stamp,
    ) {
        self.call_off_improving(stamp.clone());
        let base = self.base.branch.clone();
        let reason = match conflicts.is_empty() {
            true => format!("{base} is merged in"),
            false => format!(
                "{base} is merged in, with conflicts in {}",
                crate::sys::text::list(&conflicts)
            ),
        };
        let had_code = self.pass(Gate::Implementation, &before.revision).is_some()
            || (self.stop().is_some() && before.revision.code != self.seen.revision.code)
            || self.stop().is_some_and(|stop| stop.step == Step::Validate);
        let is_past_spec = self.pass(Gate::Spec, &before.revision).is_some();
        // A stopped ticket keeps a person's changes for `resume` to find.
        if is_past_spec || self.seen.revision.code == before.revision.code {
            self.0.seen.revision.code.clone_from(&now.revision.code);
        }
        self.0.base.commit = commit;
        self.0.work.adopted_code &= conflicts.is_empty();
        self.0.work.calls = Calls::default();
        self.0.work.conflicts = conflicts;
        self.new_job();
        if !is_past_spec {
            let stood = self.reason.clone();
            self.log(Step::Gate, &reason, stamp);
            self.0.reason = stood;
            return;
        }
        let awaits_implementer = self.phase
            == Phase::Running {
                next: Step::Implement,
            };
        let is_written = had_code && !awaits_implementer && self.work.conflicts.is_empty();
        self.withdraw_passes(Gate::Implementation);
        if is_written {
            self.0.work.passed.insert(
                Gate::Implementation,
                Pass {
                    on: now.revision.clone(),
                    skipped: None,
                },
            );
        }
        (self.0.work.reworks, self.0.outcome, self.0.job.no_rework) =
            (Reworks::default(), None, false);
        self.trigger(
            if is_written {
                Step::Validate
            } else {
                Step::Implement
            },
            &reason,
            stamp,
        );
    }
}
