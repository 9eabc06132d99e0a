//! `plan`: the planner writes the spec, and is asked once more if it cannot be used.

use anyhow::Result;

use super::calling::agent_call::call_agent;
use super::verifiers;
use crate::judge::{self, Readiness};
use crate::sys::config::Role;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Outcome, Route, Verdict};
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{REQUIREMENTS, Requirements, SpecStatus, foreign, with_questions};

pub fn plan(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    let has_answers = !verifiers::answers(&ticket.folder.requirements()?).is_empty()
        || !ticket.state.answers.is_empty();
    while call_agent(ticket, settings, Role::Planner)? {
        if !has_answers {
            ask_the_tickets_questions(ticket)?;
        }
        let spec = ticket.folder.spec()?;
        let mut faults = verifiers::spec_faults(spec.as_ref());
        // A spec that turns to a person may be a first draft.
        if spec.as_ref().is_some_and(|spec| {
            spec.status != SpecStatus::NeedsHuman && spec.open_questions().is_empty()
        }) {
            let dropped = foreign::dropped_ids(
                &ticket.state.ticket.body,
                &ticket.folder.text(REQUIREMENTS)?,
            );
            faults.extend(
                dropped
                    .iter()
                    .map(|id| format!("{REQUIREMENTS} does not name the ticket's \"{id}\"")),
            );
        }
        for criterion in spec.iter().flat_map(|spec| &spec.criteria) {
            if let Readiness::Refused(why) =
                judge::readiness(&settings.config, ticket.repo.root(), criterion)
            {
                faults.push(format!(
                    "the validator would refuse the proof of {}: {why}",
                    criterion.id
                ));
            }
        }
        for note in ticket.state.open_notes().filter(|note| note.amends_spec) {
            let is_settled = |spec: &Requirements| {
                spec.status == SpecStatus::NeedsHuman
                    || !spec.open_questions().is_empty()
                    || spec.criteria_naming(&note.id).next().is_some()
            };
            if !spec.as_ref().is_some_and(is_settled) {
                faults.push(format!("no criterion names the note {}", note.id));
            }
        }
        let verdict = match faults.first() {
            None if ticket.state.work.calls.repeats > 0 => {
                Verdict::new(Outcome::Pass, "The planner corrected the spec")
            }
            None => Verdict::new(Outcome::Pass, "The planner wrote the spec"),
            Some(first) => Verdict::new(Outcome::Rework, format!("The spec has a fault: {first}"))
                .with_details(faults.join("\n")),
        };
        let answers = spec.as_ref().map(verifiers::answers).unwrap_or_default();
        let stamp = ticket.stamp("caf");
        let routed = ticket
            .state
            .judge_plan(verdict, answers, Limits::of(&settings.config), stamp);
        ticket.save("plan")?;
        if routed != Route::Rework {
            break;
        }
        ticket.note(&ticket.state.reason);
    }
    Ok(())
}

/// What the ticket marks as needing clarification is for a person to settle, whatever the planner made of it.
fn ask_the_tickets_questions(ticket: &mut OpenTicket) -> Result<()> {
    let Some(spec) = ticket
        .folder
        .spec()?
        .filter(|spec| !spec.is_empty && spec.status != SpecStatus::NeedsHuman)
    else {
        return Ok(());
    };
    let unasked = foreign::unasked(&ticket.state.ticket.body, &spec);
    if !unasked.is_empty() {
        let text = with_questions(&ticket.folder.text(REQUIREMENTS)?, &unasked);
        ticket.folder.write(REQUIREMENTS, text);
    }
    Ok(())
}
