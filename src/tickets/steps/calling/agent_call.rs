//! One call to an agent, from `setup` to the exit gate.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::briefing::prompt;
use super::write_limit::take_work;
use crate::judge::change::Ends;
use crate::judge::warning::WarningKind;
use crate::judge::{ChangeLab, Services, SetUp, set_up_change};
use crate::sys::config::Role;
use crate::sys::files;
use crate::sys::git::Oid;
use crate::sys::lab::{AgentNote, Lab, new_log};
use crate::sys::sandbox::{Author, Work};
use crate::tickets::agent::{Agent, AgentExit, Call, Called};
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::{AfterExit, Cause, Outcome, Stamp, Step, Usage, Verdict};
use crate::tickets::spec::{REVIEW_NOTES, VERIFY_REPORT};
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
pub fn call_agent(session: &mut Session, role: Role) -> Result<bool> {
    session.land()?;
    if session.state.work.calls.unverified {
        return Ok(true);
    }
    let (step, limits) = (Step::of(role), session.limits());
    let mut agent = Agent::find(session.config(), role, session.repo.root())?;
    let stamp = session.stamp("caf");
    if session.state.judge_cost(step, limits, stamp) {
        return session.save(&format!("stop before {step}")).map(|()| false);
    }
    let config = session.config().clone();
    let head = session.folder.head;
    let change = Ends { base: session.merge_base().ok(), head: Some(head) };
    let change_lab = ChangeLab::open(session.repo, &config, &session.context.progress, change, Author::Agent)?;
    let log = if config.install_and_setup().is_empty() { None } else { log_for(session, "setup.log")? };
    let ran = set_up_change(&change_lab, log)?;
    if halt_if_setup_fails_on_base(session, role, &ran)? {
        return session.save(&format!("stop before {step}")).map(|()| false);
    }

    let lab = &change_lab.lab;
    agent.move_to_lab(session.repo.root(), lab.root())?;
    // After a crash caf looks at which paths the agent is denied, which slows it a little.
    let is_watched = session.state.job.retries > 0;
    let enclosure = Arc::new(change_lab.confinement(Work::Agent(role, agent.needs()))?.open(is_watched)?);
    let mut services = Services::default();
    if role == Role::Implementer && !config.services.is_empty() {
        let log = log_for(session, "services.log")?;
        services = Services::start(&config, &enclosure, lab.root(), &change_lab.services_lock, log.as_deref())?;
    }
    let log_name = format!("{step}.{}.transcript", config.agent(role).runner);
    let (prompt, transcript) = (prompt(session, role)?, new_log(session.repo, session.key.as_str(), &log_name)?);
    earlier_report(session, role).iter().try_for_each(|path| files::remove(&lab.root().join(path)))?;
    lab.distrust_builds()?;
    let mut note = AgentNote {
        owner: session.key.to_string(),
        role,
        head: head.to_string(),
        lab: lab.dir().into(),
        receipt: None,
    };
    note.leave(session.repo)?;
    let usage = Cell::default();
    let called = agent.call(&Call {
        enclosure: &enclosure,
        root: lab.root(),
        key: &session.key,
        prompt: &prompt,
        budget_usd: limits.cost_usd.map(|limit| limit - session.state.cost_usd().unwrap_or_default()),
        transcript: &transcript,
        progress: &session.context.progress,
        usage: &usage,
    });
    drop(services);
    drop(enclosure);
    let (called, cut_short) = match called {
        Ok(called) => (Some(called), Ok(())),
        Err(error) => (None, Err(error)),
    };
    let receipt = Receipt { agent: agent.name(), usage: usage.get(), called };
    note.receipt = Some(serde_json::to_value(&receipt)?);
    let settled = note.leave(session.repo).and_then(|()| {
        require_unmoved(session.repo, &session.key.branch(), head)?;
        settle_call(session, lab, head, role, receipt)
    });
    cut_short.and(settled)
}

/// Keeps the work that the agent did in `lab` on the commit `start`, and judges its exit. Returns as [`call_agent`] does.
pub fn settle_call(session: &mut Session, lab: &Lab, start: Oid, role: Role, receipt: Receipt) -> Result<bool> {
    let (step, limits, Receipt { agent, usage, called }) = (Step::of(role), session.limits(), receipt);
    take_work(session, lab, start, role)?;
    let Some(called) = called else { return save_unfinished(session, role, usage).map(|()| false) };
    if limits.cost_usd.is_some() && usage.cost_usd.is_none() && called.exit == AgentExit::Finished {
        let message = format!("`{agent}` reported no cost, so `maxCostUsd` does not limit it.");
        session.warn(WarningKind::CostUnknown, message);
    }
    let verdict = verifiers::exit_verdict(role, &called.exit, &called.output);
    let stamp = Stamp { usage: Some(usage), ..session.stamp(&agent) };
    if verdict.outcome != Outcome::Pass && take_back(session, step, &verdict.reason, stamp.clone())? {
        return Ok(false);
    }
    match session.state.judge_exit(step, verdict, limits, stamp) {
        AfterExit::Verify => return Ok(true),
        AfterExit::Retry(start) => {
            session.folder.commit(&format!("the {role}'s abandoned work"))?;
            session.folder.take_files_of(session.repo.commits.find(&start)?)?;
            session.save("start the job over")?;
        }
        AfterExit::Stopped if session.folder.has_new_code()? => {
            session.save(&format!("the {role}'s unfinished work"))?
        }
        AfterExit::Stopped => session.save(&format!("stop at {step}"))?,
    }
    Ok(false)
}

/// Keeps what an agent wrote before it was cut short. That spends no attempt, and the step is still next.
fn save_unfinished(session: &mut Session, role: Role, usage: Usage) -> Result<()> {
    let stamp = Stamp { usage: Some(usage), ..session.stamp("caf") };
    session.state.log(Step::of(role), &format!("The {role} was interrupted, and its work is kept"), stamp);
    session.save(&format!("the {role}'s unfinished work"))
}

/// On the branch's own code a failure is left for verifying to report, since the agent may be about to mend it.
fn halt_if_setup_fails_on_base(session: &mut Session, role: Role, ran: &SetUp) -> Result<bool> {
    let halts = session.state.work.calls.repeats == 0 && !ran.passed() && session.code_is_the_bases()?;
    if halts {
        let verdict = Verdict::new(Outcome::Fail, "`setup` fails on the base branch, before any change");
        let stamp = session.stamp("caf");
        let verdict =
            verdict.with_details(crate::judge::wording::commands::failures(&ran.commands)).because(Cause::Environment);
        session.state.judge_final(Step::of(role), verdict, stamp);
    }
    Ok(halts)
}

/// It is removed, so that whatever report is there afterwards is this call's.
fn earlier_report(session: &Session, role: Role) -> Option<String> {
    match role {
        Role::Planner => None,
        Role::Implementer => Some(session.key.file(VERIFY_REPORT)),
        Role::Reviewer => Some(session.key.file(REVIEW_NOTES)),
    }
}
