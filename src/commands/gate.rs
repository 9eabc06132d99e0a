//! `gate`: the spec gate. It believes nothing but what it reads now.

use anyhow::Result;

use super::conversation::commands::Scope;
use super::session::Session;
use crate::config::Approval;
use crate::judge::{self, Readiness};
use crate::pipeline::verifiers::{self, SpecReading};
use crate::pipeline::{Gate, Route};
use crate::process::variable;
use crate::spec::{REQUIREMENTS, Requirements, Skip, SpecStatus, TASKS, Tasks};
use crate::text::list;
use crate::warning::{Warning, WarningKind};

pub fn skips_enabled() -> bool {
    variable("AGENT_SKIP_ENABLED").is_some_and(|value| value == "true")
}

impl Session<'_> {
    pub fn gate(&mut self) -> Result<()> {
        self.take_commands(Scope::Verdicts)?;
        let (spec, mut reading) = (self.spec()?, self.read_spec()?);
        if let SpecReading::Verdict(verdict) = &mut reading
            && spec.as_ref().is_some_and(|spec| spec.status == SpecStatus::NeedsHuman)
        {
            verdict.details = self.text(REQUIREMENTS)?;
        }
        let stamp = self.stamp("caf");
        if let (Some(Route::Proceed), Some(spec)) = (self.state.judge_spec(reading, self.limits(), stamp), spec) {
            self.state.work.spec_warnings = self.spec_warnings(&spec)?;
            self.state.work.spec_warnings.iter().for_each(|warning| self.note(&warning.message));
        }
        self.save("spec gate")
    }

    pub fn read_spec(&self) -> Result<SpecReading> {
        Ok(verifiers::read_spec(self.spec()?.as_ref(), &self.state.work.seen_answers, self.needs_approval()?))
    }

    /// A verdict moves a ticket that is escalated at this gate.
    pub fn rearm_on_verdict(&mut self) -> Result<()> {
        if self.state.stop().is_some() && self.state.takes_verdict() {
            self.take_commands(Scope::Verdicts)?;
        }
        self.rearm_on_status()
    }

    /// Setting the Status by hand is a verdict too.
    pub fn rearm_on_status(&mut self) -> Result<()> {
        if self.state.stop().is_none() || !self.state.takes_verdict() {
            return Ok(());
        }
        let (now, status) = (self.observe()?, self.requirements()?.status);
        if matches!(status, SpecStatus::Approved | SpecStatus::Rejected)
            && now.spec_status != self.state.seen.spec_status
        {
            let stamp = self.stamp(&self.person());
            self.state.take_verdict(&now, &format!("A person set the spec to {status}"), stamp);
        }
        Ok(())
    }

    fn needs_approval(&self) -> Result<bool> {
        let (config, ticket) = (self.config(), &self.state.ticket);
        let has_label =
            |labels: &[String]| labels.iter().any(|label| label.eq_ignore_ascii_case(&config.forge.spec_gate_label));
        if config.spec.approval == Approval::Always || has_label(&ticket.labels) {
            return Ok(true);
        }
        ticket.issue.map_or(Ok(false), |number| Ok(has_label(&self.forge().issue(number)?.labels)))
    }

    pub fn spec_warnings(&self, spec: &Requirements) -> Result<Vec<Warning>> {
        let tasks = Tasks::parse(&self.text(TASKS)?);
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
        if !spec
            .criteria
            .iter()
            .any(|criterion| matches!(judge::readiness(self.config(), criterion), Readiness::Runnable))
        {
            let why = spec.criteria.iter().filter_map(|criterion| match judge::readiness(self.config(), criterion) {
                Readiness::Refused(why) | Readiness::NotAutomated(why) => Some(format!("{}: {why}", criterion.id)),
                Readiness::Runnable => None,
            });
            let why = list(&why.collect::<Vec<_>>());
            let message = format!("No criterion has a proof that caf can run, so nothing can be proved ({why}).");
            warnings.push(Warning::new(WarningKind::NoRunnableProof, message));
        }
        Ok(warnings)
    }

    /// The planner's reason for skipping `gate`, if that is allowed.
    pub fn skip_reason(&self, gate: Gate) -> Result<Option<String>> {
        let skips = Tasks::parse(&self.text(TASKS)?).skips;
        Ok(skips.into_iter().find(|skip| skip.gate == gate && skips_enabled()).map(|skip| skip.reason))
    }

    pub fn skip(&mut self, gate: Gate, reason: &str) -> Result<()> {
        let stamp = self.stamp("planner");
        self.state.skip(gate, reason, stamp);
        self.save(&format!("skip {}", gate.step()))
    }
}
