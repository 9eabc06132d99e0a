//! `gate`: the spec gate. It believes nothing but what it reads now.

use anyhow::Result;

use super::skips::skips_enabled;
use super::tracking::{asks_approval, keep_reading};
use super::verifiers;
use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{self, Criterion, Readiness};
use crate::sys::config::Approval;
use crate::sys::text::list;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::people::conversation::commands::{Scope, take_commands};
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::State;
use crate::tickets::pipeline::{Outcome, Route, SpecReading};
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{REQUIREMENTS, Requirements, Skip, SpecStatus, TASKS, Tasks, foreign};
use crate::tickets::store::TaskFolder;

pub fn gate(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    take_commands(ticket, settings, Scope::Verdicts)?;
    if ticket.state.inbox.reading.is_some() {
        keep_reading(&mut ticket.state, settings)?;
    }
    let (spec, mut reading) = (
        ticket.folder.spec()?,
        spec_reading(&ticket.state, &ticket.folder, settings)?,
    );
    if let SpecReading::Verdict(verdict) = &mut reading
        && spec
            .as_ref()
            .is_some_and(|spec| spec.status == SpecStatus::NeedsHuman)
    {
        verdict.details = ticket.folder.text(REQUIREMENTS)?;
    }
    if let (SpecReading::Verdict(verdict), Some(spec)) = (&mut reading, &spec)
        && verdict.outcome == Outcome::Pass
    {
        let is_refused = |criterion: &&Criterion| {
            matches!(
                judge::readiness(&settings.config, ticket.repo.root(), criterion),
                Readiness::Refused(_)
            )
        };
        if let refused @ [_, ..] = &Vec::from_iter(
            spec.criteria
                .iter()
                .filter(is_refused)
                .map(|criterion| &criterion.id),
        )[..]
        {
            verdict.reason = format!(
                "The spec goes on, although caf will not run the proof of {}",
                list(refused)
            );
        }
        if spec.has_unknown_kind {
            ticket.note("The spec's `Kind` is ignored: it is none of fix, feature, refactor, dependencies and docs.");
        }
    }
    let stamp = ticket.stamp("caf");
    if let (Some(Route::Proceed), Some(spec)) = (
        ticket
            .state
            .judge_spec(reading, Limits::of(&settings.config), stamp),
        spec,
    ) {
        ticket
            .state
            .keep_spec_warnings(spec_warnings(ticket, settings, &spec)?);
        ticket
            .state
            .work
            .spec_warnings
            .iter()
            .for_each(|warning| ticket.note(&warning.message));
    }
    ticket.save("spec gate")
}

pub fn spec_reading(
    state: &State,
    folder: &TaskFolder,
    settings: &Settings,
) -> Result<SpecReading> {
    Ok(verifiers::read_spec(
        folder.spec()?.as_ref(),
        &state.work.seen_answers,
        needs_approval(state, settings)?,
    ))
}

/// A verdict moves a ticket that is escalated at this gate.
pub fn rearm_on_verdict(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    if ticket.state.stop().is_some() && ticket.state.takes_verdict() {
        take_commands(ticket, settings, Scope::Verdicts)?;
    }
    rearm_on_status(ticket)
}

/// Setting the Status by hand is a verdict too.
pub fn rearm_on_status(ticket: &mut OpenTicket) -> Result<()> {
    if ticket.state.stop().is_none() || !ticket.state.takes_verdict() {
        return Ok(());
    }
    let (now, status) = (
        ticket.folder.observe()?,
        ticket.folder.requirements()?.status,
    );
    if matches!(status, SpecStatus::Approved | SpecStatus::Rejected)
        && now.spec_status != ticket.state.seen.spec_status
    {
        let stamp = ticket.stamp(&ticket.person());
        ticket
            .state
            .take_verdict(&now, &format!("A person set the spec to {status}"), stamp);
    }
    Ok(())
}

fn needs_approval(state: &State, settings: &Settings) -> Result<bool> {
    Ok(settings.config.spec.approval == Approval::Always || asks_approval(settings, state)?)
}

pub fn spec_warnings(
    ticket: &OpenTicket,
    settings: &Settings,
    spec: &Requirements,
) -> Result<Vec<Warning>> {
    let tasks = Tasks::parse(&ticket.folder.text(TASKS)?);
    let mut ignored = tasks.ignored_skips;
    if !skips_enabled() {
        let refusal = |skip: &Skip| {
            format!(
                "The planner asked to skip `{}`, which runs anyway: AGENT_SKIP_ENABLED is not true.",
                skip.gate.step()
            )
        };
        ignored.extend(tasks.skips.iter().map(refusal));
    }
    let mut warnings: Vec<_> = ignored
        .into_iter()
        .map(|why| Warning::new(WarningKind::SkipIgnored, why))
        .collect();
    if let dropped @ [_, ..] = &foreign::dropped_ids(
        &ticket.state.ticket.body,
        &ticket.folder.text(REQUIREMENTS)?,
    )[..]
    {
        let message = format!(
            "The spec does not name these requirements of the ticket: {}.",
            list(dropped)
        );
        warnings.push(Warning::new(WarningKind::RequirementDropped, message));
    }
    if !spec.criteria.iter().any(|criterion| {
        matches!(
            judge::readiness(&settings.config, ticket.repo.root(), criterion),
            Readiness::Runnable
        )
    }) {
        let why = spec.criteria.iter().filter_map(|criterion| {
            match judge::readiness(&settings.config, ticket.repo.root(), criterion) {
                Readiness::Refused(why) | Readiness::NotAutomated(why) => {
                    Some(format!("{}: {why}", criterion.id))
                }
                Readiness::Runnable => None,
            }
        });
        let why = list(&why.collect::<Vec<_>>());
        let message =
            format!("No criterion has a proof that caf can run, so nothing can be proved ({why}).");
        warnings.push(Warning::new(WarningKind::NoRunnableProof, message));
    }
    Ok(warnings)
}
