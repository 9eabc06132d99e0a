//! Taking one step, or all of them, when it is their turn.

use anyhow::Result;

use super::gate::{gate, rearm_on_verdict};
use super::implement::implement;
use super::plan::plan;
use super::publish::{DraftState, publish, take_in_remote, tell_of_conflict};
use super::review::review;
use super::syncing::start_from_latest_base;
use super::validate::validate;
use crate::judge::ServiceFault;
use crate::judge::sandboxing;
use crate::judge::warning::Warning;
use crate::sys::config::Role;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::process;
use crate::sys::sandbox::require_sandbox;
use crate::tickets::agent::Agent;
use crate::tickets::opening::recovery::take_over;
use crate::tickets::opening::session::Session;
use crate::tickets::opening::start::{Request, open_or_start};
use crate::tickets::opening::sync::Fetch;
use crate::tickets::people::conversation::commands::{Scope, read_conversation, take_commands};
use crate::tickets::people::conversation::replies::refuse_idle_commands;
use crate::tickets::pipeline::{Cause, Id, Outcome, Phase, Route, Status, Step, Verdict};
use crate::tickets::store::{LocalNote, state_file};
use crate::tickets::summary::{Reply, Signal, reply_of, with_view};

/// `caf plan`, `caf gate` and the others. With `chain`, a step that is out of turn does nothing.
pub fn step(context: &Context, step: Step, request: &Request, chain: bool) -> Result<Reply> {
    let _lock = take_over(context)?;
    let when = if step == Step::OpenPr { Fetch::Always } else { Fetch::IfUnknown };
    let opened = open_or_start(context, request, when, step == Step::Gate);
    let mut session = opened.inspect_err(|error| {
        if step == Step::OpenPr {
            tell_of_conflict(context, request.key.as_deref(), error);
        }
    })?;
    if session.catch_up()?.is_some_and(|back_to| back_to < step) {
        match step {
            Step::OpenPr => drop(take(&mut session, step)?),
            _ => session.save_findings()?,
        }
        return reply_of(&session, Signal::Back);
    }
    if step == Step::Gate {
        rearm_on_verdict(&mut session)?;
    }
    if session.state.in_turn(step) {
        let signal = take(&mut session, step)?;
        LocalNote::Resuming.clear(&context.repo)?;
        return reply_of(&session, signal);
    }
    if chain {
        return reply_of(&session, Signal::Fine);
    }
    Err(out_of_turn(&session, step)?)
}

/// `caf run`.
pub fn run(context: &Context, request: &Request, until: Option<Step>) -> Result<Reply> {
    let _lock = take_over(context)?;
    run_on(&mut open_or_start(context, request, Fetch::Always, true)?, until)
}

pub fn run_on(session: &mut Session, until: Option<Step>) -> Result<Reply> {
    if session.catch_up()?.is_some() {
        session.note(&session.state.reason);
    }
    rearm_on_verdict(session)?;
    // A tracker starts no run, so this may be the only one to read its comments.
    let issue = session.state.ticket.issue.clone();
    let reads_tracker = until.is_none() && issue.as_ref().is_some_and(Id::is_in_tracker);
    if reads_tracker && session.state.stop().is_some() {
        take_commands(session, Scope::Retries)?;
    }
    let mut next = if session.state.status() == Status::Waiting { Some(Step::Gate) } else { session.state.next() };
    require_tools(session, next, until)?;
    while let Some(step) = next.filter(|step| Some(*step) != until) {
        if let Some(interrupted) = process::interrupted() {
            return Err(interrupted.into());
        }
        if step == Step::OpenPr {
            take_in_remote(session)?;
        }
        if step != Step::OpenPr || session.state.next() == Some(step) {
            take(session, step)?;
        }
        next = session.state.next();
    }
    if session.state.next().is_some() {
        session.save_findings()?;
    }
    if reads_tracker && session.published.is_none() && session.settings.require_tokens(issue.as_ref()).is_ok() {
        let conversation = read_conversation(session)?;
        if refuse_idle_commands(session, &conversation)?.is_some() {
            session.note("A command is left for the workflow. Here, use `caf resume -m`, `caf sync` or `caf accept`.");
        }
    }
    let reply = reply_of(session, Signal::ByStatus)?;
    LocalNote::Resuming.clear(session.repo)?;
    Ok(reply)
}

/// Finds what the steps from `first` on will need, before any agent is paid for.
pub fn require_tools(session: &Session, first: Option<Step>, until: Option<Step>) -> Result<()> {
    let Some(first) = first else { return Ok(()) };
    let written = |step| step == Step::Implement && session.state.work.adopted_code;
    let will_run =
        |step: Step| first <= step && !written(step) && until.is_none_or(|until| step < until || until < first);
    for role in Role::ALL.into_iter().filter(|role| will_run(Step::of(*role))) {
        require_agent(session, role)?;
    }
    if will_run(Step::OpenPr) { session.settings.require_tokens(session.state.ticket.issue.as_ref()) } else { Ok(()) }
}

fn require_agent(session: &Session, role: Role) -> Result<()> {
    Agent::find(session.config(), role, session.repo.root())?;
    require_sandbox(session.config().sandbox.mode, "an agent")
}

pub fn take(session: &mut Session, step: Step) -> Result<Signal> {
    if let Some(role) = step.role() {
        require_agent(session, role)?;
    }
    if !matches!(step, Step::Gate | Step::OpenPr)
        && let Some(Warning { kind, message, .. }) = sandboxing::probe_sandbox(session.repo, session.config())?
    {
        session.warn(kind, message);
    }
    if !state_file::exists(session.repo, session.folder.head, &session.key) {
        session.save_findings()?;
    }
    if step == Step::Implement {
        start_from_latest_base(session)?;
    }
    let progress = &session.context.progress;
    progress.begin(&format!("{} {step}", session.key));
    if step != Step::OpenPr && session.state.status() == Status::Running {
        session.state.begin(step, &session.folder.head.to_string(), session.limits());
    }
    let taken = match step {
        Step::Plan => plan(session),
        Step::Gate => gate(session),
        Step::Implement => implement(session),
        Step::Validate => validate(session),
        Step::Review => review(session),
        // With nothing new to say, a Draft is a person's hold.
        Step::OpenPr if session.state.status() == Status::Done => publish(session, DraftState::Stays).map(drop),
        Step::OpenPr => publish(session, DraftState::Follows).map(drop),
    };
    let taken = taken.or_else(|error| halt_for_service(session, step, error.downcast()?));
    progress.end(match (&taken, step) {
        (Err(_), _) => "not finished",
        (_, Step::OpenPr) => "published",
        _ => session.state.reason.trim_end_matches('.'),
    });
    taken?;
    let last_route = session.state.history.last().and_then(|decision| decision.route);
    let went_back = step != Step::OpenPr && last_route == Some(Route::Rework);
    Ok(if went_back { Signal::Back } else { Signal::ByStatus })
}

fn halt_for_service(session: &mut Session, step: Step, fault: ServiceFault) -> Result<()> {
    let verdict = Verdict::new(Outcome::Fail, fault.to_string()).with_details(fault.output).because(Cause::Environment);
    let stamp = session.stamp("caf");
    session.state.judge_final(step, verdict, stamp);
    session.save(&format!("stop at {step}"))
}

fn out_of_turn(session: &Session, step: Step) -> Result<anyhow::Error> {
    let (key, state) = (&session.key, &session.state);
    let message = match state.phase {
        Phase::Running { next } => format!("`{next}` is next for {key}, so `{step}` cannot run"),
        Phase::Waiting { waiting_for, .. } => format!("{key} is waiting for {waiting_for}, so `{step}` cannot run"),
        _ => format!("{key} is {}, so `{step}` cannot run", state.status()),
    };
    let again = || format!("`caf resume {key} --from-gate {}` takes it through that gate again", step.gate());
    Ok(hinted(message, with_view(session, |view| view.next_step())?.unwrap_or_else(again)))
}
