//! Taking one step, or all of them, when it is their turn.

use anyhow::Result;

use super::gate::{gate, rearm_on_verdict};
use super::implement::implement;
use super::plan::plan;
use super::publish::{DraftState, hold, publish, take_in_remote, tell_of_conflict};
use super::review::review;
use super::syncing::{follow_workflows_of_base, start_from_latest_base};
use super::validate::validate;
use crate::judge::ServiceFault;
use crate::judge::sandboxing;
use crate::judge::warning::Warning;
use crate::sys::config::Role;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::Repo;
use crate::sys::process;
use crate::sys::sandbox::require_sandbox;
use crate::tickets::agent::{Agent, Duties};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::recovery::take_over;
use crate::tickets::opening::start::{Request, open_or_start};
use crate::tickets::opening::sync::Fetch;
use crate::tickets::people::conversation::commands::{Scope, read_conversation, take_commands};
use crate::tickets::people::conversation::replies::refuse_idle_commands;
use crate::tickets::people::red_ci::fix_ci_unasked;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::State;
use crate::tickets::pipeline::{Cause, Id, Outcome, Phase, Route, Status, Step, Verdict};
use crate::tickets::remote::settings::Settings;
use crate::tickets::store::{LocalNote, state_file};
use crate::tickets::summary::{Reply, Signal, reply_of};

/// `caf plan`, `caf gate` and the others. With `chain`, a step that is out of turn does nothing.
pub fn step(context: &Context, step: Step, request: &Request, chain: bool) -> Result<Reply> {
    let _lock = take_over(context)?;
    let when = if step == Step::OpenPr {
        Fetch::Always
    } else {
        Fetch::IfUnknown
    };
    let opened = open_or_start(context, request, when, step == Step::Gate);
    let (mut ticket, mut settings) = opened.inspect_err(|error| {
        if step == Step::OpenPr {
            tell_of_conflict(context, request.key.as_deref(), error);
        }
    })?;
    if ticket.catch_up()?.is_some_and(|back_to| back_to < step) {
        match step {
            Step::OpenPr => drop(take(&mut ticket, &mut settings, step)?),
            _ => ticket.save_findings()?,
        }
        return reply_of(&ticket, &settings, Signal::Back);
    }
    if step == Step::Gate {
        rearm_on_verdict(&mut ticket, &settings)?;
    }
    if ticket.state.in_turn(step) {
        let signal = take(&mut ticket, &mut settings, step)?;
        LocalNote::Resuming.clear(&context.repo)?;
        return reply_of(&ticket, &settings, signal);
    }
    if chain {
        return reply_of(&ticket, &settings, Signal::Fine);
    }
    Err(out_of_turn(&ticket, &settings, step)?)
}

/// `caf run`.
pub fn run(context: &Context, request: &Request, until: Option<Step>) -> Result<Reply> {
    let _lock = take_over(context)?;
    let (mut ticket, mut settings) = open_or_start(context, request, Fetch::Always, true)?;
    run_on(&mut ticket, &mut settings, until)
}

pub fn run_on(
    ticket: &mut OpenTicket,
    settings: &mut Settings,
    until: Option<Step>,
) -> Result<Reply> {
    if ticket.catch_up()?.is_some() {
        ticket.note(&ticket.state.reason);
    }
    rearm_on_verdict(ticket, settings)?;
    if until == Some(Step::OpenPr) {
        follow_workflows_of_base(ticket, settings)?;
    }
    // A tracker starts no run, so this may be the only one to read its comments.
    let issue = ticket.state.ticket.issue.clone();
    let reads_tracker = until.is_none() && issue.as_ref().is_some_and(Id::is_in_tracker);
    if reads_tracker && ticket.state.stop().is_some() {
        take_commands(ticket, settings, Scope::Retries)?;
    }
    if until.is_none() {
        start_round(ticket, settings)?;
    }
    let mut next = if ticket.state.status() == Status::Waiting {
        Some(Step::Gate)
    } else {
        ticket.state.next()
    };
    require_tools(&ticket.state, ticket.repo, settings, next, until)?;
    hold(ticket, settings);
    while let Some(step) = next.filter(|step| Some(*step) != until) {
        if let Some(interrupted) = process::interrupted() {
            return Err(interrupted.into());
        }
        if step == Step::OpenPr {
            take_in_remote(ticket, settings)?;
        }
        if step != Step::OpenPr || ticket.state.next() == Some(step) {
            take(ticket, settings, step)?;
        }
        // A comment may have come while the steps ran.
        if step == Step::OpenPr && until.is_none() && start_round(ticket, settings)? {
            hold(ticket, settings);
        }
        next = ticket.state.next();
    }
    if ticket.state.next().is_some() {
        ticket.save_findings()?;
    }
    if reads_tracker
        && ticket.published.is_none()
        && settings.require_tokens(issue.as_ref()).is_ok()
    {
        let conversation = read_conversation(&ticket.state, &ticket.key, settings)?;
        if refuse_idle_commands(ticket, settings, &conversation)?.is_some() {
            ticket
                .note("A command is left for the workflow. Here, use `caf sync` or `caf accept`.");
        }
    }
    let reply = reply_of(ticket, settings, Signal::ByStatus)?;
    LocalNote::Resuming.clear(ticket.repo)?;
    Ok(reply)
}

/// Sends a finished pull request back, if a comment or its CI asks for that. Returns whether it did.
fn start_round(ticket: &mut OpenTicket, settings: &Settings) -> Result<bool> {
    let is_asked = ticket.state.status() == Status::Done
        && (take_commands(ticket, settings, Scope::Rounds)? || fix_ci_unasked(ticket, settings)?);
    if is_asked {
        ticket.save("take in what people did")?;
    }
    Ok(is_asked)
}

/// Finds what the steps from `first` on will need, before any agent is paid for.
pub fn require_tools(
    state: &State,
    repo: &Repo,
    settings: &Settings,
    first: Option<Step>,
    until: Option<Step>,
) -> Result<()> {
    let Some(first) = first else { return Ok(()) };
    let written = |step| step == Step::Implement && state.work.adopted_code;
    let will_run = |step: Step| {
        first <= step && !written(step) && until.is_none_or(|until| step < until || until < first)
    };
    for role in settings
        .config
        .roles()
        .filter(|role| will_run(Duties::of(*role).step))
    {
        require_agent(repo, settings, role)?;
    }
    if will_run(Step::OpenPr) {
        settings.require_tokens(state.ticket.issue.as_ref())
    } else {
        Ok(())
    }
}

fn require_agent(repo: &Repo, settings: &Settings, role: Role) -> Result<()> {
    Agent::find(&settings.config, role, repo.root())?;
    require_sandbox(settings.config.sandbox.mode, "an agent")
}

pub fn take(ticket: &mut OpenTicket, settings: &mut Settings, step: Step) -> Result<Signal> {
    for role in settings
        .config
        .roles()
        .filter(|role| Duties::of(*role).step == step)
    {
        require_agent(ticket.repo, settings, role)?;
    }
    if !matches!(step, Step::Gate | Step::OpenPr)
        && let Some(Warning { kind, message, .. }) =
            sandboxing::probe_sandbox(ticket.repo, &settings.config)?
    {
        ticket.warn(kind, message);
    }
    if !state_file::exists(ticket.repo, ticket.folder.head, &ticket.key) {
        ticket.save_findings()?;
    }
    if step == Step::Implement {
        start_from_latest_base(ticket, settings)?;
    }
    let progress = &ticket.context.progress;
    progress.begin(&format!("{} {step}", ticket.key));
    if step != Step::OpenPr && ticket.state.status() == Status::Running {
        ticket.state.begin(
            step,
            &ticket.folder.commit_for_retry().to_string(),
            Limits::of(&settings.config),
        );
    }
    let taken = match step {
        Step::Plan => plan(ticket, settings),
        Step::Gate => gate(ticket, settings),
        Step::Implement => implement(ticket, settings),
        Step::Validate => validate(ticket, settings),
        Step::Review => review(ticket, settings),
        // With nothing new to say, a Draft is a person's hold.
        Step::OpenPr if ticket.state.status() == Status::Done => {
            publish(ticket, settings, DraftState::Stays).map(drop)
        }
        Step::OpenPr => publish(ticket, settings, DraftState::Follows).map(drop),
    };
    let taken = taken.or_else(|error| halt_for_service(ticket, step, error.downcast()?));
    progress.end(match (&taken, step) {
        (Err(_), _) => "not finished",
        (_, Step::OpenPr) => "published",
        _ => ticket.state.reason.trim_end_matches('.'),
    });
    taken?;
    let last_route = ticket
        .state
        .history
        .last()
        .and_then(|decision| decision.route);
    let went_back = step != Step::OpenPr && last_route == Some(Route::Rework);
    Ok(if went_back {
        Signal::Back
    } else {
        Signal::ByStatus
    })
}

fn halt_for_service(ticket: &mut OpenTicket, step: Step, fault: ServiceFault) -> Result<()> {
    let verdict = Verdict::new(Outcome::Fail, fault.to_string())
        .with_details(fault.output)
        .because(Cause::Environment);
    let stamp = ticket.stamp("caf");
    ticket.state.judge_final(step, verdict, stamp);
    ticket.save(&format!("stop at {step}"))
}

fn out_of_turn(ticket: &OpenTicket, settings: &Settings, step: Step) -> Result<anyhow::Error> {
    let (key, state) = (&ticket.key, &ticket.state);
    let message = match state.phase {
        Phase::Running { next } => format!("`{next}` is next for {key}, so `{step}` cannot run"),
        Phase::Waiting { waiting_for, .. } => {
            format!("{key} is waiting for {waiting_for}, so `{step}` cannot run")
        }
        _ => format!("{key} is {}, so `{step}` cannot run", state.status()),
    };
    let again = || {
        format!(
            "`caf resume {key} --from-gate {}` takes it through that gate again",
            step.gate()
        )
    };
    Ok(hinted(
        message,
        reply_of(ticket, settings, Signal::Fine)?
            .next_step
            .unwrap_or_else(again),
    ))
}
