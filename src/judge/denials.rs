//! A failure is not the change's if the sandbox kept something from the run, unless a run has passed without that.

use std::collections::BTreeSet;

use super::context::Judge;
use super::evidence::{CommandRun, CriterionStatus, Excuse, Purpose};
use super::run::Run;
use super::trial::Trial;
use crate::sys::sandbox::{Denial, told};

/// Leaves in `run` the denials that may have made it fail.
pub fn weigh(judge: &Judge, run: &mut Run) {
    // Any other untracked file, a fresh clone would lack too.
    run.denials.retain(|denial| !matches!(denial, Denial::Ignored(path) if !judge.diff.ignored.contains(path)));
    if run.exited_zero() {
        judge.harmless_denials.borrow_mut().append(&mut run.denials);
    }
    run.denials = outstanding(judge, &run.denials);
}

/// Those that no passing run has met so far.
pub fn outstanding(judge: &Judge, denials: &BTreeSet<Denial>) -> BTreeSet<Denial> {
    denials - &judge.harmless_denials.borrow()
}

/// For the set-up and the checks, once the base has had its say.
pub fn excuse_commands(judge: &Judge, commands: &mut [CommandRun]) {
    for run in commands.iter_mut().filter(|run| run.failed && run.purpose != Purpose::Proof) {
        run.denials = outstanding(judge, &run.denials);
        run.denied_by_sandbox = !run.denials.is_empty();
        if run.denied_by_sandbox {
            run.excuse.get_or_insert(Excuse::Denied);
        }
    }
}

/// The same for a proof. Returns what it was denied, if that excuses it.
pub fn excuse_trial(judge: &Judge, trial: &mut Trial) -> Option<String> {
    let why = told(&outstanding(judge, &trial.denials)).filter(|_| trial.verdict.status() == CriterionStatus::Fail)?;
    trial.excuse(&why, |_| true);
    Some(why)
}
