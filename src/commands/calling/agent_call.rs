//! One call to an agent, from `setup` to the exit gate.

use std::cell::Cell;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, AgentExit, Call, Called};
use crate::commands::checking;
use crate::commands::session::Session;
use crate::config::Role;
use crate::lab::{Watch, leave_note, new_log};
use crate::pipeline::verifiers::{self, Verdict};
use crate::pipeline::{AfterExit, Cause, Outcome, Stamp, Step, Usage};
use crate::spec::{REVIEW_NOTES, VERIFY_REPORT};
use crate::warning::WarningKind;
use crate::{files, report};

/// How a call ended. It is noted at once, so that a kill before the next commit neither repeats nor refunds the call.
#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    agent: String,
    usage: Usage,
    /// `None` if it was cut short.
    called: Option<Called>,
}

pub const RECEIPT: &str = "receipt.json";

impl Session<'_> {
    /// Returns whether there is work to verify. If not, the ticket has stopped or its job starts over, and is saved.
    pub fn call_agent(&mut self, role: Role) -> Result<bool> {
        self.land()?;
        if self.state.work.calls.unverified {
            return Ok(true);
        }
        let (step, limits) = (Step::of(role), self.limits());
        let agent = Agent::find(self.config(), role, self.repo.root())?;
        let stamp = self.stamp("caf");
        if self.state.judge_cost(step, limits, stamp) || self.halt_if_setup_fails_on_base(role)? {
            self.save(&format!("stop before {step}"))?;
            return Ok(false);
        }

        let log_name = format!("{step}.{}.transcript", self.config().agent(role).runner);
        let (prompt, transcript) = (self.prompt(role)?, new_log(self.repo, self.key.as_str(), &log_name)?);
        let watch = Watch::agent(self.repo, self.config(), self.key.as_str(), role, &|path| self.is_guarded(path))?;
        self.remove_earlier_report(role)?;
        let usage = Cell::default();
        let called = agent.call(&Call {
            config: self.config(),
            root: self.repo.root(),
            key: &self.key,
            prompt: &prompt,
            budget_usd: limits.cost_usd.map(|limit| limit - self.state.cost_usd().unwrap_or_default()),
            transcript: &transcript,
            progress: &self.context.progress,
            usage: &usage,
        });
        let (called, cut_short) = match called {
            Ok(called) => (Some(called), Ok(())),
            Err(error) => (None, Err(error)),
        };
        let receipt = Receipt { agent: agent.name(), usage: usage.get(), called };
        let settled = leave_note(self.repo, RECEIPT, &receipt).and_then(|()| self.settle_call(&watch, role, receipt));
        cut_short.and(settled)
    }

    /// Keeps the agent's work and judges its exit. Returns as [`Self::call_agent`] does.
    pub fn settle_call(&mut self, watch: &Watch, role: Role, receipt: Receipt) -> Result<bool> {
        let (step, limits, Receipt { agent, usage, called }) = (Step::of(role), self.limits(), receipt);
        self.enforce_write_limit(watch, role)?;
        let Some(called) = called else { return self.save_unfinished(role, usage).map(|()| false) };
        if limits.cost_usd.is_some() && usage.cost_usd.is_none() && called.exit == AgentExit::Finished {
            let message = format!("`{agent}` reported no cost, so `maxCostUsd` does not limit it.");
            self.warn(WarningKind::CostUnknown, message);
        }
        let verdict = verifiers::exit_verdict(role, &called.exit, &called.output);
        let stamp = Stamp { usage: Some(usage), ..self.stamp(&agent) };
        match self.state.judge_exit(step, verdict, limits, stamp) {
            AfterExit::Verify => return Ok(true),
            AfterExit::Retry(start) => {
                self.commit_files(&format!("the {role}'s abandoned work"))?;
                self.wind_back_to(self.repo.commits.find(&start)?)?;
                self.save("start the job over")?;
            }
            AfterExit::Stopped => self.save(&format!("stop at {step}"))?,
        }
        Ok(false)
    }

    /// Keeps what an agent wrote before it was cut short. That spends no attempt, and the step is still next.
    fn save_unfinished(&mut self, role: Role, usage: Usage) -> Result<()> {
        let stamp = Stamp { usage: Some(usage), ..self.stamp("caf") };
        self.state.log(Step::of(role), &format!("The {role} was interrupted, and its work is kept"), stamp);
        self.save(&format!("the {role}'s unfinished work"))
    }

    /// On the branch's own code a failure is left for verifying to report, since the agent may be about to mend it.
    fn halt_if_setup_fails_on_base(&mut self, role: Role) -> Result<bool> {
        if self.state.work.calls.repeats > 0 {
            return Ok(false);
        }
        let ran = self.set_up()?;
        let halts = !checking::passed(&ran) && self.code_is_the_bases()?;
        if halts {
            let verdict = Verdict::new(Outcome::Fail, "`setup` fails on the base branch, before any change");
            let stamp = self.stamp("caf");
            let verdict = verdict.with_details(report::failures(&ran.commands)).because(Cause::Environment);
            self.state.judge_final(Step::of(role), verdict, stamp);
        }
        Ok(halts)
    }

    /// Whatever report is there afterwards is then this call's.
    fn remove_earlier_report(&self, role: Role) -> Result<()> {
        let name = match role {
            Role::Planner => return Ok(()),
            Role::Implementer => VERIFY_REPORT,
            Role::Reviewer => REVIEW_NOTES,
        };
        files::remove(&self.repo.root().join(self.key.file(name)))
    }
}
