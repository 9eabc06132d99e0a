//! A scratch checkout after its own `setup`, and the commands that ran there.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::leaks;
use super::passed::Passed;
use crate::config::Config;
use crate::git::Oid;
use crate::judge::context::Judge;
use crate::judge::plan::{Plan, Planner};
use crate::judge::run::{Executor, Run};
use crate::judge::verdict::Verdict;
use crate::judge::work_tree::shown;
use crate::lab::Scratch;
use crate::sandbox::Confinement;

/// A value, or the words that say why there is none.
pub type OrWhyNot<T> = Result<T, String>;

pub struct Checkout<'a> {
    pub judge: &'a Judge<'a>,
    /// What it holds, for progress lines.
    label: &'static str,
    config: Config,
    confinement: Confinement,
    scratch: Scratch,
    ran: BTreeMap<String, Rc<Run>>,
}

impl<'a> Checkout<'a> {
    /// Always a new folder, so that no build output of other code is in it.
    pub fn set_up(
        judge: &'a Judge<'a>,
        label: &'static str,
        commit: Oid,
        overlay: &[String],
    ) -> Result<OrWhyNot<Self>> {
        if let Some(why) = crate::ecosystems::shared_install(&judge.config.setup) {
            return Ok(Err(why.into()));
        }
        let scratch = match Scratch::new(judge.repo, commit, overlay) {
            Ok(scratch) => scratch,
            Err(error) => return Ok(Err(format!("caf could not make a scratch checkout: {error:#}"))),
        };
        let config = leaks::redirected(judge.config, judge.repo.root(), scratch.root());
        let confinement = Confinement::for_commands(&config, scratch.root())?;
        let mut checkout = Self { judge, label, config, confinement, scratch, ran: BTreeMap::new() };
        for line in &judge.config.setup {
            if !checkout.run(&checkout.planner().shell(line), false)?.exited_zero() {
                return Ok(Err(format!("`{}` of `setup` failed in a scratch checkout of {label}", shown(line))));
            }
            checkout.ran.clear();
        }
        Ok(Ok(checkout))
    }

    pub fn root(&self) -> &Path {
        self.scratch.root()
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner { config: &self.config, root: self.root(), confinement: &self.confinement }
    }

    pub fn executor(&self) -> Executor<'_> {
        let (log, scratch) = (self.judge.log.as_deref(), Some(self.label));
        Executor { config: &self.config, root: self.root(), confinement: &self.confinement, log, scratch }
    }

    /// Each distinct command runs once.
    pub fn run(&mut self, plan: &Plan, verbatim: bool) -> Result<Rc<Run>> {
        if let Some(run) = self.ran.get(&plan.line).filter(|run| !(verbatim && run.output_altered)) {
            return Ok(run.clone());
        }
        self.judge.progress.action(&format!("on {}: {}", self.label, shown(&plan.line)));
        let run = Rc::new(self.executor().run(plan, verbatim)?);
        self.ran.insert(plan.line.clone(), run.clone());
        Ok(run)
    }

    pub fn prove(&mut self, proof: &Passed) -> Result<OrWhyNot<(Plan, Rc<Run>)>> {
        match self.planner().proof(&proof.runnable) {
            Ok(plan) => self.run(&plan, proof.verbatim).map(|run| Ok((plan, run))),
            Err(unplanned) => Ok(Err(Verdict::unplanned(unplanned, false).reason)),
        }
    }
}
