//! Taking one step, or all of them, when it is their turn.

use anyhow::Result;

use super::context::Context;
use super::open_pr::DraftState;
use super::opening::locate::Fetch;
use super::opening::start::Request;
use super::session::Session;
use super::summary::{Reply, Signal};
use crate::agent::Agent;
use crate::config::Role;
use crate::error::hinted;
use crate::pipeline::{Phase, Route, Status, Step};
use crate::process;
use crate::ticket::{LocalNote, state_file};

/// `caf plan`, `caf gate` and the others. With `chain`, a step that is out of turn does nothing.
pub fn step(context: &Context, step: Step, request: &Request, chain: bool) -> Result<Reply> {
    let _lock = context.take_over()?;
    let fetch = if step == Step::OpenPr { Fetch::Always } else { Fetch::IfUnknown };
    let opened = context.open_or_start(request, fetch, step == Step::Gate);
    let mut session = opened.inspect_err(|error| {
        if step == Step::OpenPr {
            context.tell_of_conflict(request.key.as_deref(), error);
        }
    })?;
    if session.catch_up()?.is_some_and(|back_to| back_to < step) {
        match step {
            Step::OpenPr => drop(session.take(step)?),
            _ => session.save_findings()?,
        }
        return session.reply(Signal::Back);
    }
    if step == Step::Gate {
        session.rearm_on_verdict()?;
    }
    if session.state.in_turn(step) {
        let signal = session.take(step)?;
        LocalNote::Resuming.clear(&context.repo)?;
        return session.reply(signal);
    }
    if chain {
        return session.reply(Signal::Fine);
    }
    Err(session.out_of_turn(step)?)
}

/// `caf run`.
pub fn run(context: &Context, request: &Request, until: Option<Step>) -> Result<Reply> {
    let _lock = context.take_over()?;
    context.open_or_start(request, Fetch::Always, true)?.run_on(until)
}

impl Session<'_> {
    pub fn run_on(&mut self, until: Option<Step>) -> Result<Reply> {
        if self.catch_up()?.is_some() {
            self.note(&self.state.reason);
        }
        self.rearm_on_verdict()?;
        let mut next = if self.state.status() == Status::Waiting { Some(Step::Gate) } else { self.state.next() };
        self.require_tools(next, until)?;
        while let Some(step) = next.filter(|step| Some(*step) != until) {
            if let Some(interrupted) = process::interrupted() {
                return Err(interrupted.into());
            }
            if step == Step::OpenPr {
                self.take_in_remote()?;
            }
            if step != Step::OpenPr || self.state.next() == Some(step) {
                self.take(step)?;
            }
            next = self.state.next();
        }
        if self.state.next().is_some() {
            self.save_findings()?;
        }
        let reply = self.reply(Signal::Standing)?;
        LocalNote::Resuming.clear(self.repo)?;
        Ok(reply)
    }

    /// Finds what the steps from `first` on will need, before any agent is paid for.
    pub fn require_tools(&self, first: Option<Step>, until: Option<Step>) -> Result<()> {
        let Some(first) = first else { return Ok(()) };
        let written = |step| step == Step::Implement && self.state.work.adopted_code;
        let will_run =
            |step: Step| first <= step && !written(step) && until.is_none_or(|until| step < until || until < first);
        for role in Role::ALL.into_iter().filter(|role| will_run(Step::of(*role))) {
            Agent::find(self.config(), role, self.repo.root())?;
        }
        if will_run(Step::OpenPr) { self.forge().require_token() } else { Ok(()) }
    }

    /// Saves what opening the ticket brought: its start, or a person's change.
    pub fn save_findings(&mut self) -> Result<()> {
        self.save(if state_file::exists(self.repo, self.head, &self.key) { "note a person's change" } else { "start" })
    }

    pub fn take(&mut self, step: Step) -> Result<Signal> {
        if let Some(role) = step.role() {
            Agent::find(self.config(), role, self.repo.root())?;
        }
        self.probe_sandbox(step)?;
        if !state_file::exists(self.repo, self.head, &self.key) {
            self.save_findings()?;
        }
        let progress = &self.context.progress;
        progress.begin(&format!("{} {step}", self.key));
        if step != Step::OpenPr && self.state.status() == Status::Running {
            self.state.begin(step, &self.head.to_string(), self.limits());
        }
        let taken = match step {
            Step::Plan => self.plan(),
            Step::Gate => self.gate(),
            Step::Implement => self.implement(),
            Step::Validate => self.validate(),
            Step::Review => self.review(),
            Step::OpenPr => self.publish(DraftState::Follows).map(drop),
        };
        progress.end(match (&taken, step) {
            (Err(_), _) => "not finished",
            (_, Step::OpenPr) => "published",
            _ => self.state.reason.trim_end_matches('.'),
        });
        taken?;
        let last_route = self.state.history.last().and_then(|decision| decision.route);
        let went_back = step != Step::OpenPr && last_route == Some(Route::Rework);
        Ok(if went_back { Signal::Back } else { Signal::Standing })
    }

    fn out_of_turn(&self, step: Step) -> Result<anyhow::Error> {
        let (key, state) = (&self.key, &self.state);
        let message = match state.phase {
            Phase::Running { next } => format!("`{next}` is next for {key}, so `{step}` cannot run"),
            Phase::Waiting { waiting_for, .. } => format!("{key} is waiting for {waiting_for}, so `{step}` cannot run"),
            _ => format!("{key} is {}, so `{step}` cannot run", state.status()),
        };
        let again = || format!("`caf resume {key} --from-gate {}` takes it through that gate again", step.gate());
        Ok(hinted(message, self.with_standing(|standing| standing.way_on())?.unwrap_or_else(again)))
    }
}
