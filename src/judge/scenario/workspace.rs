//! The lab with one tree in it. Commands run there, and it is put back after each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::budget::OutOfTime;
use super::change_lab::ChangeLab;
use super::describe::{Describer, shown};
use super::execute::{Executor, Seen};
use super::failure_files;
use super::job::Tree;
use super::outcome::ProofResult;
use super::plan::{Plan, Planner};
use super::proof::Expectation;
use super::run::Run;
use super::swap::Swap;
use crate::judge::evidence::Purpose;
use crate::sys::config::Config;
use crate::sys::lab::Input;
use crate::sys::progress::elapsed;
use crate::sys::sandbox::{Confinement, Denial, Work};

pub struct Workspace<'a> {
    lab: &'a ChangeLab<'a>,
    tree: Tree,
    config: Config,
    pub confinement: Confinement,
    /// The file that full output is appended to; `None` keeps no log.
    pub log: Option<PathBuf>,
}

/// How a run is announced, and whether caf sees the paths that it asks for.
pub struct Manner<'a> {
    pub purpose: Purpose,
    /// The word for it in a line of progress.
    pub label: String,
    pub is_repeat: bool,
    pub watched: bool,
    /// It is undone before the lab is put back.
    pub swap: Option<Swap<'a>>,
}

impl<'a> Workspace<'a> {
    /// For the tree that the lab holds now.
    pub fn new(
        lab: &'a ChangeLab<'a>,
        tree: Tree,
        work: Work,
        log: Option<PathBuf>,
    ) -> Result<Self> {
        Ok(Self {
            lab,
            tree,
            config: lab.config.clone(),
            confinement: lab.confinement(work)?,
            log,
        })
    }

    /// Shortens the time that each further command may take.
    pub fn limit_time(&mut self, limit: Duration) {
        let timeout = &mut self.config.agents.validator.timeout;
        *timeout = limit.min(*timeout);
    }

    pub fn root(&self) -> &Path {
        self.lab.lab.root()
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner {
            config: &self.config,
            root: self.root(),
            environment: self.confinement.environment(),
        }
    }

    pub fn describer(&self) -> Describer {
        Describer {
            root: format!("{}/", self.root().display()),
            removed_variables: self.confinement.environment().removed_variables().to_vec(),
        }
    }

    pub fn executor(&self) -> Executor<'_> {
        Executor {
            config: &self.config,
            root: self.root(),
            confinement: &self.confinement,
            log: self.log.as_deref(),
            on_base: self.tree != Tree::Change,
            enough: &|_| false,
            services_lock: None,
            watched: false,
        }
    }

    /// Fails with [`OutOfTime`] if the budget ends first.
    pub fn run(
        &self,
        plan: &Plan,
        Manner {
            purpose,
            label,
            is_repeat,
            watched,
            swap,
        }: Manner,
    ) -> Result<(Run, Seen)> {
        let ChangeLab {
            progress,
            lab,
            repo,
            services_lock,
            diff,
            ..
        } = self.lab;
        let place = if self.tree == Tree::Change {
            label
        } else {
            "on the base".into()
        };
        let how = if is_repeat { ", once more" } else { "" };
        let action = format!("{place}{how}: {}{}", shown(&plan.line), plan.selection());
        let budget = self.lab.budget.get();
        if budget.is_spent() {
            return Err(OutOfTime(shown(&plan.line)).into());
        }
        progress.action(&action);
        let started = SystemTime::now();
        let services_lock = (purpose != Purpose::Setup).then_some(services_lock.as_path());
        let (mut run, seen) = Executor {
            services_lock,
            watched,
            enough: &|_| budget.is_spent(),
            ..self.executor()
        }
        .run(plan)?;
        run.hits = swap.and_then(|swap| swap.hits());
        if let (false, Tree::Change, Some(log)) = (run.has_passed(), self.tree, &self.log)
            && let Some(folder) = failure_files::keep(self.root(), started, log)
        {
            progress.note(&format!(
                "Screenshots and traces are kept in {}.",
                repo.shown(&folder)
            ));
        }
        run.changed = if purpose == Purpose::Setup {
            lab.area.put_back_tracked()?
        } else {
            lab.area.put_back(&[])?
        };
        if run.timed_out() && budget.is_spent() {
            progress.result(&action, "ended, since it does not fit the budget");
            return Err(OutOfTime(shown(&plan.line)).into());
        }
        // Any other untracked file, a fresh clone would lack too.
        run.denials.retain(
            |denial| !matches!(denial, Denial::Ignored(path) if !diff.ignored.contains(path)),
        );
        let result = ProofResult::of(&run, &Expectation::default());
        let is_hoped_for =
            self.tree == Tree::BaseWithTests && purpose != Purpose::Setup && result.failed();
        let lead = if is_hoped_for {
            "as it should without the change: "
        } else {
            ""
        };
        progress.result(
            &action,
            &format!(
                "{lead}{result} ({})",
                elapsed(started.elapsed().unwrap_or_default())
            ),
        );
        Ok((run, seen))
    }

    /// What the commands of a set-up have read. Where caf cannot see that, it may be anything.
    pub fn inputs(&self, seen: &Seen) -> BTreeSet<Input> {
        let lab = &self.lab.lab;
        if seen.is_incomplete {
            return lab.inputs_unseen();
        }
        lab.tracked()
            .inputs(&seen.lookups, lab.root(), &lab.area.home(), |path| {
                self.confinement.is_read_only(path)
            })
    }
}
