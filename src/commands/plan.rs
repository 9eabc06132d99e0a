//! `plan`: the planner writes the spec, and is asked once more if it cannot be used.

use anyhow::Result;

use super::session::Session;
use crate::config::Role;
use crate::judge::{self, Readiness};
use crate::pipeline::verifiers::{self, Verdict};
use crate::pipeline::{Outcome, Route};

impl Session<'_> {
    pub fn plan(&mut self) -> Result<()> {
        while self.call_agent(Role::Planner)? {
            let spec = self.spec()?;
            let mut faults = verifiers::spec_faults(spec.as_ref());
            for criterion in spec.iter().flat_map(|spec| &spec.criteria) {
                if let Readiness::Refused(why) = judge::readiness(self.config(), criterion) {
                    faults.push(format!("the judge would refuse the proof of {}: {why}", criterion.id));
                }
            }
            let verdict = match faults.first() {
                None => Verdict::new(Outcome::Pass, "The planner wrote the spec"),
                Some(first) => Verdict::new(Outcome::Rework, format!("The spec has a fault: {first}"))
                    .with_details(faults.join("\n")),
            };
            self.state.work.seen_answers = spec.as_ref().map(verifiers::answers).unwrap_or_default();
            let stamp = self.stamp("caf");
            let routed = self.state.judge_plan(verdict, stamp);
            self.save("plan")?;
            if routed != Route::Rework {
                break;
            }
            self.note(&self.state.reason);
        }
        Ok(())
    }
}
