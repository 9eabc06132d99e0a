//! `plan`: the planner writes the spec, and is asked once more if it cannot be used.

use anyhow::Result;

use super::calling::agent_call::call_agent;
use super::session::Session;
use crate::commands::verifiers;
use crate::config::Role;
use crate::judge::{self, Readiness};
use crate::pipeline::{Outcome, Route, Verdict};

pub fn plan(session: &mut Session) -> Result<()> {
    while call_agent(session, Role::Planner)? {
        let spec = session.folder.spec()?;
        let mut faults = verifiers::spec_faults(spec.as_ref());
        for criterion in spec.iter().flat_map(|spec| &spec.criteria) {
            if let Readiness::Refused(why) = judge::readiness(session.config(), session.repo.root(), criterion) {
                faults.push(format!("the validator would refuse the proof of {}: {why}", criterion.id));
            }
        }
        let verdict = match faults.first() {
            None if session.state.work.calls.repeats > 0 => {
                Verdict::new(Outcome::Pass, "The planner corrected the spec")
            }
            None => Verdict::new(Outcome::Pass, "The planner wrote the spec"),
            Some(first) => {
                Verdict::new(Outcome::Rework, format!("The spec has a fault: {first}")).with_details(faults.join("\n"))
            }
        };
        let answers = spec.as_ref().map(verifiers::answers).unwrap_or_default();
        let stamp = session.stamp("caf");
        let routed = session.state.judge_plan(verdict, answers, session.limits(), stamp);
        session.save("plan")?;
        if routed != Route::Rework {
            break;
        }
        session.note(&session.state.reason);
    }
    Ok(())
}
