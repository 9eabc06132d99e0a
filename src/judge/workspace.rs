//! The lab with one tree in it. Commands run there, and it is put back after each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::context::Judge;
use super::denials;
use super::evidence::{CommandRun, Purpose};
use super::failure_files;
use super::plan::{Plan, Planner};
use super::proof::Expectation;
use super::run::{End, Executor, Run, Seen};
use super::transcript::excerpt;
use super::verdict::{Verdict, changed_files};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::Config;
use crate::sys::lab::Input;
use crate::sys::process::redact;
use crate::sys::progress::elapsed;
use crate::sys::sandbox::{Confinement, Work, told};
use crate::sys::text::{list, shorten};

const COMMAND_CHARS: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    WithChange,
    WithoutChange,
}

pub struct Workspace<'a> {
    judge: &'a Judge<'a>,
    side: Side,
    config: Config,
    pub(super) confinement: Confinement,
    /// The file that full output is appended to; `None` keeps no log.
    pub log: Option<PathBuf>,
    pub(super) warnings: Vec<Warning>,
    /// What the commands of a set-up have asked for.
    pub(super) seen: Seen,
}

impl<'a> Workspace<'a> {
    /// For the tree that the lab holds now.
    pub(super) fn new(judge: &'a Judge<'a>, side: Side, work: Work, log: Option<PathBuf>) -> Result<Self> {
        let confinement = judge.confinement(work)?;
        Ok(Self {
            judge,
            side,
            config: judge.config.clone(),
            confinement,
            log,
            warnings: Vec::new(),
            seen: Seen::default(),
        })
    }

    /// Shortens the time that each further command may take.
    pub(super) fn limit_time(&mut self, limit: Duration) {
        let timeout = &mut self.config.agents.validator.timeout;
        *timeout = limit.min(*timeout);
    }

    pub(super) fn root(&self) -> &Path {
        self.judge.lab.root()
    }

    pub(super) fn planner(&self) -> Planner<'_> {
        Planner { config: &self.config, root: self.root(), environment: self.confinement.environment() }
    }

    pub(super) fn executor(&self) -> Executor<'_> {
        Executor {
            config: &self.config,
            root: self.root(),
            confinement: &self.confinement,
            log: self.log.as_deref(),
            on_base: self.side == Side::WithoutChange,
            enough: &|| false,
            services_lock: None,
            watched: false,
        }
    }

    pub(super) fn run(&mut self, plan: &Plan, purpose: Purpose, verbatim: bool) -> Result<Run> {
        // A check runs on the base only after a failure, to show what is usual.
        let watched = purpose == Purpose::Setup || (purpose, self.side) == (Purpose::Check, Side::WithoutChange);
        self.run_as("", plan, purpose, verbatim, watched)
    }

    /// This time caf sees which paths it is denied.
    pub(super) fn run_again(&mut self, plan: &Plan, purpose: Purpose, verbatim: bool) -> Result<Run> {
        self.run_as(", once more", plan, purpose, verbatim, self.side == Side::WithChange)
    }

    fn run_as(&mut self, how: &str, plan: &Plan, purpose: Purpose, verbatim: bool, watched: bool) -> Result<Run> {
        let Judge { progress, lab, repo, services_lock, .. } = self.judge;
        let what = if self.side == Side::WithoutChange { "on the base".into() } else { purpose.to_string() };
        let action = format!("{what}{how}: {}", shown(&plan.line));
        progress.action(&action);
        let started = SystemTime::now();
        let services_lock = (purpose != Purpose::Setup).then_some(services_lock.as_path());
        let (mut run, seen) = Executor { services_lock, watched, ..self.executor() }.run_and_see(plan, verbatim)?;
        if let (false, Side::WithChange, Some(log)) = (run.exited_zero(), self.side, &self.log)
            && let Some(folder) = failure_files::keep(self.root(), started, log)
        {
            progress.note(&format!("Screenshots and traces are kept in {}.", repo.shown(&folder)));
        }
        let changed = if purpose == Purpose::Setup {
            self.seen.extend(seen);
            lab.area.put_back_tracked()?
        } else {
            lab.area.put_back(&[])?
        };
        denials::weigh(self.judge, &mut run);
        let result = Verdict::of(&run, &Expectation::default()).reason;
        progress.result(&action, &format!("{result} ({})", elapsed(started.elapsed().unwrap_or_default())));
        if !changed.is_empty() && self.side == Side::WithChange {
            let message = format!("`{}` {}", shown(&run.line), changed_files(&changed));
            self.warnings.push(Warning::new(WarningKind::WriteUndone, message));
            // Installers rewrite lock files as a matter of course, which is no failure.
            if purpose != Purpose::Setup {
                run.changed = changed;
            }
        }
        Ok(run)
    }

    /// What the commands of a set-up have read. Where caf cannot see that, it may be anything.
    pub(super) fn inputs(&self) -> BTreeSet<Input> {
        let lab = &self.judge.lab;
        if self.seen.is_incomplete {
            return lab.inputs_unseen();
        }
        lab.tracked()
            .inputs(&self.seen.lookups, lab.root(), &lab.area.home(), |path| self.confinement.is_read_only(path))
    }

    /// Gives the record the end of the output, for a command that failed or proved nothing.
    pub(super) fn explain(&self, record: &mut CommandRun, run: &Run, failed: bool) {
        // The lab's place means nothing to a reader, or to an agent that works elsewhere.
        let output = run.output.text.replace(&format!("{}/", self.root().display()), "");
        record.output = excerpt(&output);
        if !failed {
            return;
        }
        record.denials = run.denials.clone();
        let removed = self.confinement.environment().removed_variables().join(", ");
        let removed = (!removed.is_empty()).then(|| format!("caf removed from the environment: {removed}"));
        for remark in told(&run.denials).into_iter().chain(removed) {
            record.output = format!("{}\n({remark})", record.output).trim_start().into();
        }
    }

    /// The removed variables, for a row; those that the output mentions come first.
    pub(super) fn removed_variables(&self, run: &Run) -> Option<String> {
        let mut removed = self.confinement.environment().removed_variables().to_vec();
        removed.sort_by_cached_key(|name| !run.output.text.contains(name));
        (!removed.is_empty()).then(|| format!("removed from its environment: {}", list(&removed)))
    }
}

/// The entry for a report, as yet with no failure or output.
pub fn record(purpose: Purpose, run: &Run) -> CommandRun {
    let ending = match &run.end {
        End::Finished(finished) if run.changed.is_empty() => finished.ending.to_string(),
        End::Finished(finished) => format!("{}, but {}", finished.ending, changed_files(&run.changed)),
        End::NotStarted(why) => why.clone(),
    };
    CommandRun {
        purpose,
        command: shown(&run.line),
        ending,
        failed: false,
        output: String::new(),
        excuse: None,
        denied_by_sandbox: false,
        denials: BTreeSet::new(),
    }
}

pub fn shown(line: &str) -> String {
    shorten(&redact(line), COMMAND_CHARS)
}
