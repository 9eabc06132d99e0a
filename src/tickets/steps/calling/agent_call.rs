//! One call to an agent, from `setup` to the exit gate.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::briefing::prompt;
use super::sight::narrowed_start;
use super::write_limit::take_work;
use crate::judge::change::Ends;
use crate::judge::warning::WarningKind;
use crate::judge::{ChangeLab, Services, SetUp, set_up_change};
use crate::sys::config::Role;
use crate::sys::files;
use crate::sys::git::Oid;
use crate::sys::lab::{AgentNote, Lab, new_log};
use crate::sys::sandbox::{Author, Work};
use crate::tickets::agent::{Agent, AgentExit, Call, Called, Duties, Writes};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{AfterExit, Cause, Outcome, Stamp, Usage, Verdict};
use crate::tickets::remote::settings::Settings;
use crate::tickets::steps::checking::log_for;
use crate::tickets::steps::improving::take_back;
use crate::tickets::steps::verifiers;
use crate::tickets::store::journal::require_unmoved;

/// How a call ended. It is noted at once, so that a kill before the next commit neither repeats nor refunds the call.
#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    agent: String,
    usage: Usage,
    /// `None` if it was cut short.
    called: Option<Called>,
}

/// Returns whether there is work to verify. If not, the ticket has stopped or its job starts over, and is saved.
pub fn call_agent(ticket: &mut OpenTicket, settings: &Settings, role: Role) -> Result<bool> {
    ticket.land()?;
    if ticket.state.work.calls.unverified {
        return Ok(true);
    }
    let duties = Duties::of(role);
    let (step, limits) = (duties.step, Limits::of(&settings.config));
    let mut agent = Agent::find(&settings.config, role, ticket.repo.root())?;
    let stamp = ticket.stamp("caf");
    if ticket.state.judge_cost(step, limits, stamp) {
        return ticket.save(&format!("stop before {step}")).map(|()| false);
    }
    let config = settings.config.clone();
    let head = ticket.folder.head;
    let narrowed = narrowed_start(ticket, settings, duties.writes)?;
    let start = narrowed.unwrap_or(head);
    let change = Ends {
        base: ticket.merge_base(settings).ok(),
        head: Some(start),
    };
    // A lab that has been used keeps builds of the change.
    let open = match duties.writes {
        Writes::Tests => ChangeLab::open_afresh,
        _ => ChangeLab::open,
    };
    let change_lab = open(
        ticket.repo,
        &config,
        &ticket.context.progress,
        change,
        Author::Agent,
    )?;
    let log = if config.install_and_setup().is_empty() {
        None
    } else {
        log_for(ticket.repo, &ticket.key, "setup.log")?
    };
    let ran = set_up_change(&change_lab, log)?;
    if halt_if_setup_fails_on_base(ticket, settings, role, &ran)? {
        return ticket.save(&format!("stop before {step}")).map(|()| false);
    }

    let lab = &change_lab.lab;
    if narrowed.is_some() {
        lab.cut_history(start)?;
    }
    agent.move_to_lab(ticket.repo.root(), lab.root())?;
    // After a crash caf looks at which paths the agent is denied, which slows it a little.
    let is_watched = ticket.state.job.retries > 0;
    let enclosure = Arc::new(
        change_lab
            .confinement(Work::Agent(agent.needs()))?
            .open(is_watched)?,
    );
    let mut services = Services::default();
    if duties.runs_project() && !config.services.is_empty() {
        let log = log_for(ticket.repo, &ticket.key, "services.log")?;
        services = Services::start(
            &config,
            &enclosure,
            lab.root(),
            &change_lab.services_lock,
            log.as_deref(),
        )?;
    }
    let log_name = format!("{}.{}.transcript", duties.log, config.agent(role).runner);
    let (prompt, transcript) = (
        prompt(ticket, settings, role, lab.root())?,
        new_log(ticket.repo, ticket.key.as_str(), &log_name)?,
    );
    // Whatever report is there afterwards is this call's.
    if let Some(report) = duties.report {
        files::remove(&lab.root().join(ticket.key.file(report)))?;
    }
    lab.distrust_builds()?;
    let mut note = AgentNote {
        owner: ticket.key.to_string(),
        role,
        head: start.to_string(),
        lab: lab.dir().into(),
        receipt: None,
    };
    note.leave(ticket.repo)?;
    let usage = Cell::default();
    let called = agent.call(&Call {
        enclosure: &enclosure,
        root: lab.root(),
        key: &ticket.key,
        prompt: &prompt,
        budget_usd: ticket.state.usd_left(limits),
        transcript: &transcript,
        progress: &ticket.context.progress,
        usage: &usage,
    });
    drop(services);
    drop(enclosure);
    let (called, cut_short) = match called {
        Ok(called) => (Some(called), Ok(())),
        Err(error) => (None, Err(error)),
    };
    let receipt = Receipt {
        agent: agent.name(),
        usage: usage.get(),
        called,
    };
    note.receipt = Some(serde_json::to_value(&receipt)?);
    let settled = note.leave(ticket.repo).and_then(|()| {
        require_unmoved(ticket.repo, &ticket.key.branch(), head)?;
        settle_call(ticket, settings, lab, start, role, receipt)
    });
    cut_short.and(settled)
}

/// Keeps the work that the agent did in `lab` on the commit `start`, and judges its exit. Returns as [`call_agent`] does.
pub fn settle_call(
    ticket: &mut OpenTicket,
    settings: &Settings,
    lab: &Lab,
    start: Oid,
    role: Role,
    receipt: Receipt,
) -> Result<bool> {
    let (
        step,
        limits,
        Receipt {
            agent,
            usage,
            called,
        },
    ) = (Duties::of(role).step, Limits::of(&settings.config), receipt);
    take_work(ticket, settings, lab, start, role)?;
    let Some(called) = called else {
        return save_unfinished(ticket, role, usage).map(|()| false);
    };
    let has_tokens = usage.input_tokens.or(usage.output_tokens).is_some();
    let is_limited = (limits.cost_usd.is_some() && usage.cost_usd.is_some())
        || (limits.tokens.is_some() && has_tokens);
    if called.exit == AgentExit::Finished && !is_limited {
        if limits.cost_usd.is_some() {
            let other = if has_tokens {
                " `maxTokens` would."
            } else {
                ""
            };
            let message =
                format!("`{agent}` reported no cost, so `maxCostUsd` does not limit it.{other}");
            ticket.warn(WarningKind::CostUnknown, message);
        } else if limits.tokens.is_some() {
            let message =
                format!("`{agent}` reported no tokens, so `maxTokens` does not limit it.");
            ticket.warn(WarningKind::CostUnknown, message);
        }
    }
    let verdict = verifiers::exit_verdict(role, &called.exit, &called.output);
    let stamp = Stamp {
        usage: Some(usage),
        ..ticket.stamp(&agent)
    };
    if verdict.cause == Cause::AgentFailed && usage == Usage::default() {
        ticket.state.charge_unreported(limits);
    }
    if verdict.outcome != Outcome::Pass && take_back(ticket, step, &verdict.reason, stamp.clone())?
    {
        return Ok(false);
    }
    match ticket.state.judge_exit(step, verdict, limits, stamp) {
        AfterExit::Verify => return Ok(true),
        AfterExit::Retry(start) => {
            ticket
                .folder
                .commit(&format!("the {role}'s abandoned work"))?;
            ticket
                .folder
                .take_files_of(ticket.repo.commits.find(&start)?)?;
            ticket.save("start the job over")?;
        }
        AfterExit::Stopped if ticket.folder.has_new_code()? => {
            ticket.save(&format!("the {role}'s unfinished work"))?
        }
        AfterExit::Stopped => ticket.save(&format!("stop at {step}"))?,
    }
    Ok(false)
}

/// Keeps what an agent wrote before it was cut short. That spends no attempt, and the step is still next.
fn save_unfinished(ticket: &mut OpenTicket, role: Role, usage: Usage) -> Result<()> {
    let stamp = Stamp {
        usage: Some(usage),
        ..ticket.stamp("caf")
    };
    ticket.state.log(
        Duties::of(role).step,
        &format!("The {role} was interrupted, and its work is kept"),
        stamp,
    );
    ticket.save(&format!("the {role}'s unfinished work"))
}

/// On the branch's own code a failure is left for verifying to report, since the agent may be about to mend it.
fn halt_if_setup_fails_on_base(
    ticket: &mut OpenTicket,
    settings: &Settings,
    role: Role,
    ran: &SetUp,
) -> Result<bool> {
    let halts = ticket.state.work.calls.repeats == 0
        && !ran.passed()
        && ticket.code_is_the_bases(settings)?;
    if halts {
        let verdict = Verdict::new(
            Outcome::Fail,
            "`setup` fails on the base branch, before any change",
        );
        let stamp = ticket.stamp("caf");
        let verdict = verdict
            .with_details(crate::judge::wording::commands::failures(&ran.commands))
            .because(Cause::Environment);
        ticket
            .state
            .judge_final(Duties::of(role).step, verdict, stamp);
    }
    Ok(halts)
}
