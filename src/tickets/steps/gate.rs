//! `gate`: the spec gate. It believes nothing but what it reads now.

use anyhow::Result;

use super::skips::skips_enabled;
use super::tracking::{asks_approval, keep_reading};
use super::verifiers;
use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{self, Criterion, Readiness};
use crate::sys::config::Approval;
use crate::sys::text::list;
use crate::tickets::opening::session::Session;
use crate::tickets::people::conversation::commands::{Scope, take_commands};
use crate::tickets::pipeline::{Outcome, Route, SpecReading};
use crate::tickets::spec::{REQUIREMENTS, Requirements, Skip, SpecStatus, TASKS, Tasks, foreign};

pub fn gate(session: &mut Session) -> Result<()> {
    take_commands(session, Scope::Verdicts)?;
    if session.state.inbox.reading.is_some() {
        keep_reading(session)?;
    }
    let (spec, mut reading) = (session.folder.spec()?, spec_reading(session)?);
    if let SpecReading::Verdict(verdict) = &mut reading
        && spec.as_ref().is_some_and(|spec| spec.status == SpecStatus::NeedsHuman)
    {
        verdict.details = session.folder.text(REQUIREMENTS)?;
    }
    if let (SpecReading::Verdict(verdict), Some(spec)) = (&mut reading, &spec)
        && verdict.outcome == Outcome::Pass
    {
        let is_refused = |criterion: &&Criterion| {
            matches!(judge::readiness(session.config(), session.repo.root(), criterion), Readiness::Refused(_))
        };
        if let refused @ [_, ..] =
            &Vec::from_iter(spec.criteria.iter().filter(is_refused).map(|criterion| &criterion.id))[..]
        {
            verdict.reason = format!("The spec goes on, although caf will not run the proof of {}", list(refused));
        }
        if spec.has_unknown_kind {
            session.note("The spec's `Kind` is ignored: it is none of fix, feature, refactor, dependencies and docs.");
        }
    }
    let stamp = session.stamp("caf");
    if let (Some(Route::Proceed), Some(spec)) = (session.state.judge_spec(reading, session.limits(), stamp), spec) {
        session.state.keep_spec_warnings(spec_warnings(session, &spec)?);
        session.state.work.spec_warnings.iter().for_each(|warning| session.note(&warning.message));
    }
    session.save("spec gate")
}

pub fn spec_reading(session: &Session) -> Result<SpecReading> {
    Ok(verifiers::read_spec(
        session.folder.spec()?.as_ref(),
        &session.state.work.seen_answers,
        needs_approval(session)?,
    ))
}

/// A verdict moves a ticket that is escalated at this gate.
pub fn rearm_on_verdict(session: &mut Session) -> Result<()> {
    if session.state.stop().is_some() && session.state.takes_verdict() {
        take_commands(session, Scope::Verdicts)?;
    }
    rearm_on_status(session)
}

/// Setting the Status by hand is a verdict too.
pub fn rearm_on_status(session: &mut Session) -> Result<()> {
    if session.state.stop().is_none() || !session.state.takes_verdict() {
        return Ok(());
    }
    let (now, status) = (session.folder.observe()?, session.folder.requirements()?.status);
    if matches!(status, SpecStatus::Approved | SpecStatus::Rejected)
        && now.spec_status != session.state.seen.spec_status
    {
        let stamp = session.stamp(&session.person());
        session.state.take_verdict(&now, &format!("A person set the spec to {status}"), stamp);
    }
    Ok(())
}

fn needs_approval(session: &Session) -> Result<bool> {
    Ok(session.config().spec.approval == Approval::Always || asks_approval(&session.settings, &session.state)?)
}

pub fn spec_warnings(session: &Session, spec: &Requirements) -> Result<Vec<Warning>> {
    let tasks = Tasks::parse(&session.folder.text(TASKS)?);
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
    let mut warnings: Vec<_> = ignored.into_iter().map(|why| Warning::new(WarningKind::SkipIgnored, why)).collect();
    if let dropped @ [_, ..] =
        &foreign::dropped_ids(&session.state.ticket.body, &session.folder.text(REQUIREMENTS)?)[..]
    {
        let message = format!("The spec does not name these requirements of the ticket: {}.", list(dropped));
        warnings.push(Warning::new(WarningKind::RequirementDropped, message));
    }
    if !spec.criteria.iter().any(|criterion| {
        matches!(judge::readiness(session.config(), session.repo.root(), criterion), Readiness::Runnable)
    }) {
        let why = spec.criteria.iter().filter_map(|criterion| {
            match judge::readiness(session.config(), session.repo.root(), criterion) {
                Readiness::Refused(why) | Readiness::NotAutomated(why) => Some(format!("{}: {why}", criterion.id)),
                Readiness::Runnable => None,
            }
        });
        let why = list(&why.collect::<Vec<_>>());
        let message = format!("No criterion has a proof that caf can run, so nothing can be proved ({why}).");
        warnings.push(Warning::new(WarningKind::NoRunnableProof, message));
    }
    Ok(warnings)
}
