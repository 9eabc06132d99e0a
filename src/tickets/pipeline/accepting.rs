//! A person's word for the criteria that caf could not prove. It holds for one spec and one code tree.

use super::{
    Acceptance, Cause, Gate, Limits, Outcome, Phase, Revision, Stamp, State, Step, Stop, Verdict,
};
use crate::judge::Validation;

impl State {
    pub fn acceptance(&self, id: &str, present: &Revision) -> Option<&Acceptance> {
        self.accepted
            .get(id)
            .filter(|acceptance| acceptance.on == *present)
    }

    /// `ids` are UNVERIFIED in the evidence for `acceptance.on`.
    pub fn accept(
        &mut self,
        ids: &[String],
        acceptance: &Acceptance,
        limits: Limits,
        stamp: Stamp,
    ) {
        self.0
            .accepted
            .extend(ids.iter().map(|id| (id.clone(), acceptance.clone())));
        // The sentence that says why the ticket stands where it does stays.
        let reason = self.reason.clone();
        self.log(
            Step::Validate,
            &format!("{} accepted {}", acceptance.by, ids.join(", ")),
            stamp.clone(),
        );
        self.0.reason = reason;
        let lacks_proof = self
            .stop()
            .is_some_and(|stop| stop.cause == Cause::NothingProved);
        let evidence = self.evidence(&acceptance.on).filter(|_| lacks_proof);
        if let Some(verdict) =
            evidence.and_then(|evidence| self.all_accepted(&evidence.validation, &acceptance.on))
        {
            self.new_job();
            self.judge(Gate::Validate, verdict, limits, stamp);
        }
        match &mut self.0.phase {
            Phase::Done => self.0.phase = Phase::Running { next: Step::OpenPr },
            Phase::Escalated(Stop { published, .. }) | Phase::Halted(Stop { published, .. }) => {
                *published = false
            }
            Phase::Running { .. } | Phase::Waiting { .. } => {}
        }
    }

    /// What takes the place of "nothing was proved" once every criterion is accepted.
    pub fn all_accepted(&self, validation: &Validation, present: &Revision) -> Option<Verdict> {
        let is_all = validation
            .criteria
            .iter()
            .all(|row| self.acceptance(&row.id, present).is_some());
        is_all.then(|| {
            Verdict::new(
                Outcome::Pass,
                "Nothing was proved, and a person has accepted every criterion",
            )
        })
    }
}
