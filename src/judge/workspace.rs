//! A place where commands run, and which is put back after each: the lab, or the checkout in which an agent works.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::context::Judge;
use super::evidence::{CommandRun, Purpose};
use super::failure_files;
use super::leaks::redirected;
use super::plan::{Plan, Planner};
use super::proof::Expectation;
use super::run::{End, Executor, Run};
use super::services::Services;
use super::transcript::excerpt;
use super::verdict::{Verdict, changed_files};
use crate::config::Config;
use crate::git::Repo;
use crate::lab::Watch;
use crate::process::redact;
use crate::progress::{Progress, elapsed};
use crate::sandbox::Confinement;
use crate::text::{list, shorten};
use crate::warning::{Warning, WarningKind};

const COMMAND_CHARS: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    WithChange,
    WithoutChange,
}

enum Place<'a> {
    Lab(&'a Judge<'a>, Side),
    /// With no watch, nothing is undone.
    Checkout(&'a Repo, Option<&'a Watch<'a>>),
}

pub struct Workspace<'a> {
    place: Place<'a>,
    progress: &'a Progress,
    config: Config,
    confinement: Confinement,
    /// The file that full output is appended to; `None` keeps no log.
    pub log: Option<PathBuf>,
    pub(super) warnings: Vec<Warning>,
    /// Started for the first check or proof, since they may need what `setup` makes.
    services: Option<Services>,
}

impl<'a> Workspace<'a> {
    /// The lab, with the tree that it holds now.
    pub(super) fn in_lab(judge: &'a Judge<'a>, side: Side, log: Option<PathBuf>) -> Result<Self> {
        let config = redirected(judge.config, judge.repo.root(), judge.lab.root());
        let confinement = Confinement::for_lab(&config, judge.lab.root())?;
        Ok(Self {
            place: Place::Lab(judge, side),
            progress: judge.progress,
            config,
            confinement,
            log,
            warnings: Vec::new(),
            services: None,
        })
    }

    pub fn in_checkout(
        repo: &'a Repo,
        config: &Config,
        progress: &'a Progress,
        watch: Option<&'a Watch<'a>>,
        log: Option<PathBuf>,
    ) -> Result<Self> {
        let (config, confinement) = (config.clone(), Confinement::for_commands(config, repo.root())?);
        Ok(Self {
            place: Place::Checkout(repo, watch),
            progress,
            config,
            confinement,
            log,
            warnings: Vec::new(),
            services: None,
        })
    }

    /// Shortens the time that each further command may take.
    pub(super) fn limit_time(&mut self, limit: Duration) {
        let timeout = &mut self.config.agents.validator.timeout;
        *timeout = limit.min(*timeout);
    }

    pub(super) fn root(&self) -> &Path {
        match self.place {
            Place::Lab(judge, _) => judge.lab.root(),
            Place::Checkout(repo, _) => repo.root(),
        }
    }

    pub(super) fn planner(&self) -> Planner<'_> {
        Planner { config: &self.config, root: self.root(), confinement: &self.confinement }
    }

    pub(super) fn executor(&self) -> Executor<'_> {
        let (config, confinement, log) = (&self.config, &self.confinement, self.log.as_deref());
        Executor { config, root: self.root(), confinement, log, on_base: self.is_on_base(), enough: &|| false }
    }

    fn is_on_base(&self) -> bool {
        matches!(self.place, Place::Lab(_, Side::WithoutChange))
    }

    pub(super) fn run(&mut self, plan: &Plan, purpose: Purpose, verbatim: bool) -> Result<Run> {
        self.run_as("", plan, purpose, verbatim)
    }

    pub(super) fn run_again(&mut self, plan: &Plan, purpose: Purpose, verbatim: bool) -> Result<Run> {
        self.run_as(", once more", plan, purpose, verbatim)
    }

    /// Tries a command that failed with the files that only the checkout has. `None` if there are none.
    /// `failure` is what it printed, by which the files that it needs are told from the others.
    pub(super) fn run_with_local_files(
        &mut self,
        plan: &Plan,
        purpose: Purpose,
        verbatim: bool,
        failure: &Run,
    ) -> Result<Option<Run>> {
        let Place::Lab(judge, _) = self.place else { return Ok(None) };
        judge.lab.with_files(&judge.diff.local, |brought| {
            let mut run = self.run_as(", with your untracked files", plan, purpose, verbatim)?;
            run.local_files = brought.iter().filter(|path| mentions(&failure.output.text, path)).cloned().collect();
            if run.local_files.is_empty() {
                run.local_files = brought.to_vec();
            }
            Ok(run)
        })
    }

    /// Starts them if they have not been, and fails if one has ended.
    pub(super) fn require_services(&mut self) -> Result<()> {
        if let (Place::Lab(judge, _), None) = (&self.place, &self.services) {
            self.services =
                Some(Services::start(judge.repo, &self.config, self.root(), self.progress, self.log.as_deref())?);
        }
        self.services.iter_mut().try_for_each(Services::require_running)
    }

    fn run_as(&mut self, how: &str, plan: &Plan, purpose: Purpose, verbatim: bool) -> Result<Run> {
        let what = if self.is_on_base() { "on the base".into() } else { purpose.to_string() };
        if purpose != Purpose::Setup {
            self.require_services()?;
        }
        let action = format!("{what}{how}: {}", shown(&plan.line));
        self.progress.action(&action);
        let (started, run) = (SystemTime::now(), self.executor().run(plan, verbatim));
        if run.as_ref().is_ok_and(|run| !run.exited_zero())
            && let (Place::Lab(judge, Side::WithChange), Some(log)) = (&self.place, &self.log)
            && let Some(folder) = failure_files::keep(self.root(), started, log)
        {
            self.progress.note(&format!("Screenshots and traces are kept in {}.", judge.repo.shown(&folder)));
        }
        // The tree is put back even if the run was interrupted.
        let changed = self.put_back(purpose);
        let (mut run, changed) = (run?, changed?);
        let result = Verdict::of(&run, &Expectation::default()).reason;
        self.progress.result(&action, &format!("{result} ({})", elapsed(started.elapsed().unwrap_or_default())));
        self.services.iter_mut().try_for_each(Services::require_running)?;
        if !changed.is_empty() && !self.is_on_base() {
            let message = format!("`{}` {}", shown(&run.line), changed_files(&changed));
            self.warnings.push(Warning::new(WarningKind::WriteUndone, message));
            // Installers rewrite lock files as a matter of course, which is no failure.
            if purpose != Purpose::Setup {
                run.changed = changed;
            }
        }
        Ok(run)
    }

    /// Returns the tracked files that had changed.
    fn put_back(&self, purpose: Purpose) -> Result<Vec<String>> {
        match self.place {
            Place::Lab(judge, _) => judge.lab.put_back(purpose == Purpose::Setup),
            Place::Checkout(_, None) => Ok(Vec::new()),
            Place::Checkout(repo, Some(watch)) => {
                let restored = watch.restore_tracked()?;
                if let Some(patch) = restored.patch {
                    self.progress.note(&format!("The changes that caf undid are saved in {}.", repo.shown(&patch)));
                }
                Ok(restored.tracked)
            }
        }
    }

    /// Gives the record the end of the output, for a command that failed or proved nothing.
    pub(super) fn explain(&self, record: &mut CommandRun, run: &Run, failed: bool) {
        let denial = failed.then(|| self.confinement.explain_denial(&run.output.text)).flatten();
        record.denied_by_sandbox = denial.is_some();
        // The lab's place means nothing to a reader, or to an agent that works elsewhere.
        let output = run.output.text.replace(&format!("{}/", self.root().display()), "");
        record.output = excerpt(&output) + &denial.unwrap_or_default();
        let removed = self.confinement.removed_variables().join(", ");
        if failed && !removed.is_empty() {
            record.output =
                format!("{}\n(caf removed from the environment: {removed})", record.output).trim_start().into();
        }
    }

    /// The removed variables, for a row; those that the output mentions come first.
    pub(super) fn removed_variables(&self, run: &Run) -> Option<String> {
        let mut removed = self.confinement.removed_variables().to_vec();
        removed.sort_by_cached_key(|name| !run.output.text.contains(name));
        (!removed.is_empty()).then(|| format!("removed from its environment: {}", list(&removed)))
    }
}

/// An import names a source file without its extension.
fn mentions(text: &str, path: &str) -> bool {
    let name = Path::new(path);
    let name = if crate::change::is_source(path) { name.file_stem() } else { name.file_name() }
        .unwrap_or_default()
        .to_string_lossy();
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(&*name)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word))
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
    }
}

pub fn shown(line: &str) -> String {
    shorten(&redact(line), COMMAND_CHARS)
}
