//! A run as a report shows it: short, and free of secrets. Pure.

use std::collections::BTreeSet;

use super::reason::Reason;
use super::run::{End, Run};
use super::transcript::excerpt;
use crate::judge::evidence::{CommandRun, Purpose};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::redact;
use crate::sys::sandbox::{Denial, told};
use crate::sys::text::{list, shorten};

const COMMAND_CHARS: usize = 300;

#[derive(Clone, Default)]
pub struct Describer {
    /// The lab's place, with a `/`. It means nothing to a reader, or to an agent that works elsewhere.
    pub root: String,
    /// The secret variables that commands do not get.
    pub removed_variables: Vec<String>,
}

impl Describer {
    /// With no output.
    pub fn passed(purpose: Purpose, run: &Run) -> CommandRun {
        let mut ending = match &run.end {
            End::Finished(ending) => ending.to_string(),
            End::NotStarted(why) => why.clone(),
        };
        if run.exited_zero() && !run.has_passed() {
            ending += ", but tests failed";
        } else if !run.changed.is_empty() && purpose != Purpose::Setup {
            ending += &format!(", but {}", changed_files(&run.changed));
        }
        CommandRun {
            purpose,
            command: shown(&run.line),
            ending,
            failed: false,
            output: String::new(),
            explanation: None,
            no_result: None,
            denied_by_sandbox: false,
            denials: BTreeSet::new(),
        }
    }

    /// For a check that did not fit the budget.
    pub fn unfinished(line: &str) -> CommandRun {
        let run = Run::new(line.into(), End::NotStarted("not finished".into()));
        CommandRun {
            no_result: Some(Reason::OutOfTime.to_string()),
            ..Self::passed(Purpose::Check, &run)
        }
    }

    pub fn with_output(&self, purpose: Purpose, run: &Run) -> CommandRun {
        CommandRun {
            output: excerpt(&run.output.text.replace(&self.root, "")),
            ..Self::passed(purpose, run)
        }
    }

    pub fn failed(&self, purpose: Purpose, run: &Run, denials: BTreeSet<Denial>) -> CommandRun {
        let mut command = self.with_output(purpose, run);
        let removed = self.removed_variables.join(", ");
        let removed =
            (!removed.is_empty()).then(|| format!("caf removed from the environment: {removed}"));
        for remark in told(&denials).into_iter().chain(removed) {
            command.output = format!("{}\n({remark})", command.output)
                .trim_start()
                .into();
        }
        CommandRun {
            failed: true,
            denied_by_sandbox: !denials.is_empty(),
            denials,
            ..command
        }
    }

    /// For a row. Those that the output mentions come first.
    pub fn removed_variables(&self, run: &Run) -> Option<String> {
        let mut removed = self.removed_variables.clone();
        removed.sort_by_cached_key(|name| !run.output.text.contains(name));
        (!removed.is_empty()).then(|| format!("removed from its environment: {}", list(&removed)))
    }

    pub fn undone_writes(run: &Run, paths: &[String]) -> Option<Warning> {
        let message = || format!("`{}` {}", shown(&run.line), changed_files(paths));
        (!paths.is_empty()).then(|| Warning::new(WarningKind::WriteUndone, message()))
    }
}

pub fn changed_files(paths: &[String]) -> String {
    format!("changed tracked files, which caf put back: {}", list(paths))
}

pub fn shown(line: &str) -> String {
    shorten(&redact(line), COMMAND_CHARS)
}
