//! Runs commands in the user's work tree, and puts the tree back after each.

use anyhow::Result;

use super::context::Judge;
use super::evidence::{CommandRun, Purpose};
use super::plan::{Plan, Planner};
use super::run::{End, Executor, Run};
use super::transcript::excerpt;
use super::verdict::changed_files;
use crate::lab::Watch;
use crate::process::redact;
use crate::sandbox::Confinement;
use crate::text::{list, shorten};
use crate::warning::{Warning, WarningKind};

const COMMAND_CHARS: usize = 300;

pub struct WorkTree<'a> {
    judge: &'a Judge<'a>,
    confinement: Confinement,
    /// Taken before the first command, since it reads the whole tree.
    watch: Option<Watch<'a>>,
    pub warnings: Vec<Warning>,
}

impl<'a> WorkTree<'a> {
    pub fn new(judge: &'a Judge<'a>) -> Result<Self> {
        let confinement = Confinement::for_commands(judge.config, judge.repo.root())?;
        Ok(Self { judge, confinement, watch: None, warnings: Vec::new() })
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner { config: self.judge.config, root: self.judge.repo.root(), confinement: &self.confinement }
    }

    pub fn run(&mut self, plan: &Plan, purpose: Purpose, verbatim: bool) -> Result<Run> {
        let Judge { repo, config, progress, owner, log } = self.judge;
        let watch = match &mut self.watch {
            Some(watch) => watch,
            empty => empty.insert(Watch::commands(repo, config, owner)?),
        };
        progress.action(&format!("{purpose}: {}", shown(&plan.line)));
        let (confinement, log) = (&self.confinement, log.as_deref());
        let executor = Executor { config, root: repo.root(), confinement, log, scratch: None };
        // The tree is put back even if the run was interrupted.
        let run = executor.run(plan, verbatim);
        let restored = if purpose == Purpose::Setup { watch.restore_tracked()? } else { watch.restore()? };
        let mut run = run?;
        if !restored.tracked.is_empty() {
            if let Some(patch) = restored.patch {
                progress.note(&format!("The changes that caf undid are saved in {}.", repo.shown(&patch)));
            }
            let message = format!("`{}` {}", shown(&run.line), changed_files(&restored.tracked));
            self.warnings.push(Warning::new(WarningKind::WriteUndone, message));
            // Installers rewrite lock files as a matter of course, which is no failure.
            if purpose != Purpose::Setup {
                run.changed = restored.tracked;
            }
        }
        Ok(run)
    }

    /// Gives the record the end of the output, for a command that failed or proved nothing.
    pub fn explain(&self, record: &mut CommandRun, run: &Run, failed: bool) {
        let denial = failed.then(|| self.confinement.explain_denial(&run.output.text)).flatten();
        record.denied_by_sandbox = denial.is_some();
        record.output = excerpt(&run.output.text) + &denial.unwrap_or_default();
        let removed = self.confinement.removed_variables().join(", ");
        if failed && !removed.is_empty() {
            record.output =
                format!("{}\n(caf removed from the environment: {removed})", record.output).trim_start().into();
        }
    }

    /// The removed variables, for a row; those that the output mentions come first.
    pub fn removed_variables(&self, run: &Run) -> Option<String> {
        let mut removed = self.confinement.removed_variables().to_vec();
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
    }
}

pub fn shown(line: &str) -> String {
    shorten(&redact(line), COMMAND_CHARS)
}
