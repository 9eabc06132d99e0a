//! `plan`: the planner writes the spec, and is asked once more if it cannot be used.

use anyhow::Result;

use super::calling::agent_call::call_agent;
use super::verifiers;
use crate::judge::{self, Readiness};
use crate::sys::config::Role;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::{Outcome, Route, Verdict};
use crate::tickets::spec::{REQUIREMENTS, SpecStatus, foreign, with_questions};

pub fn plan(session: &mut Session) -> Result<()> {
    let has_answers =
        !verifiers::answers(&session.folder.requirements()?).is_empty() || !session.state.answers.is_empty();
    while call_agent(session, Role::Planner)? {
        if !has_answers {
            ask_the_tickets_questions(session)?;
        }
        let spec = session.folder.spec()?;
        let mut faults = verifiers::spec_faults(spec.as_ref());
        // A spec that turns to a person may be a first draft.
        if spec.as_ref().is_some_and(|spec| spec.status != SpecStatus::NeedsHuman && spec.open_questions().is_empty()) {
            let dropped = foreign::dropped_ids(&session.state.ticket.body, &session.folder.text(REQUIREMENTS)?);
            faults.extend(dropped.iter().map(|id| format!("{REQUIREMENTS} does not name the ticket's \"{id}\"")));
        }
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

/// What the ticket marks as needing clarification is for a person to settle, whatever the planner made of it.
fn ask_the_tickets_questions(session: &mut Session) -> Result<()> {
    let Some(spec) = session.folder.spec()?.filter(|spec| !spec.is_empty && spec.status != SpecStatus::NeedsHuman)
    else {
        return Ok(());
    };
    let unasked = foreign::unasked(&session.state.ticket.body, &spec);
    if !unasked.is_empty() {
        let text = with_questions(&session.folder.text(REQUIREMENTS)?, &unasked);
        session.folder.write(REQUIREMENTS, text);
    }
    Ok(())
}
