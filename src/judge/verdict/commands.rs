//! The commands that ran with the change, as a report lists them, and the warnings that their runs give.

use std::collections::BTreeMap;

use super::checks::{CheckResult, writes_of_the_change};
use super::record::Trial;
use super::subjects::Judging;
use crate::judge::evidence::{CommandRun, Explanation, Purpose};
use crate::judge::scenario::{Describer, Job, ProofResult, Reason, shown};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::redact;
use crate::sys::tools::is_build_output;

pub fn commands(judging: &Judging) -> (Vec<CommandRun>, Vec<Warning>) {
    let record = judging.record;
    let mut commands = Vec::from_iter(
        record
            .set_up
            .commands
            .iter()
            .map(|run| of_set_up(judging, run)),
    );
    let mut warnings = record.set_up.warnings.clone();
    let mut results = results_by_trial(judging);
    for (at, trial) in record.trials.iter().enumerate() {
        let results = results.remove(&at).unwrap_or_default();
        let check = judging
            .checks
            .iter()
            .find(|(place, _)| *place == at)
            .map(|(_, check)| check);
        if is_dropped(judging, at) {
            continue;
        }
        let is_flaky = check == Some(&CheckResult::Flaky)
            || results
                .iter()
                .any(|result| matches!(result, ProofResult::None(Reason::Flaky, _)));
        let mut command = described(judging, trial, check, &results);
        if is_flaky {
            command.explanation = command
                .explanation
                .or((!command.failed).then_some(Explanation::Flaky));
            command.ending += ", then passed when run again";
            let message = format!(
                "`{}` failed, then passed on the same code, so it proves nothing",
                command.command
            );
            warnings.push(Warning::new(WarningKind::Flaky, message));
        }
        let mut written = writes_of_the_change(&trial.runs.first, trial.on_base.as_ref());
        written.retain(|path| !is_build_output(path));
        warnings.extend(Describer::undone_writes(&trial.runs.first, &written));
        commands.push(command);
    }
    commands.extend(
        record
            .unfinished
            .iter()
            .map(|line| Describer::unfinished(line)),
    );
    let mut seen = std::collections::BTreeSet::new();
    warnings.retain(|warning| seen.insert(warning.message.clone()));
    (commands, warnings)
}

fn is_dropped(judging: &Judging, at: usize) -> bool {
    let record = judging.record;
    let is_optional =
        matches!(&record.trials[at].job, Job::Check(line) if record.optional.contains(line));
    let mut results = judging.checks.iter().filter(|(place, _)| *place == at);
    is_optional && results.any(|(_, check)| matches!(check, CheckResult::FailsOnBase(_)))
}

/// The guessed checks that are no part of the verdict.
pub fn dropped(judging: &Judging) -> Vec<String> {
    let trials = judging.record.trials.iter().enumerate();
    trials
        .filter(|(at, _)| is_dropped(judging, *at))
        .map(|(_, trial)| shown(&trial.runs.first.line))
        .collect()
}

fn of_set_up(judging: &Judging, run: &CommandRun) -> CommandRun {
    let is_alike = |base: &CommandRun| base.command == run.command && base.ending == run.ending;
    let explanation = match &judging.record.failed_on_base {
        Some(base) if run.failed && is_alike(base) => Some(Explanation::FailsOnBase),
        _ => run.denied_by_sandbox.then_some(Explanation::Denied),
    };
    CommandRun {
        explanation,
        ..run.clone()
    }
}

fn results_by_trial(judging: &Judging) -> BTreeMap<usize, Vec<ProofResult>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for proof in judging.record.proofs() {
        if let Some(Ok(tried)) = proof
            .subject
            .as_ref()
            .ok()
            .and_then(|subject| judging.tried(subject))
        {
            all.entry(tried.answer.trial)
                .or_default()
                .push(judging.proof(&tried, &proof.expect));
        }
    }
    for subject in judging
        .record
        .answers
        .keys()
        .filter(|subject| subject.test().is_some())
    {
        if let Some(Ok(tried)) = judging.tried(subject) {
            all.entry(tried.answer.trial)
                .or_default()
                .push(judging.own_file(&tried));
        }
    }
    all
}

/// A check that passed stays passed, whatever a criterion expected of it.
fn described(
    judging: &Judging,
    trial: &Trial,
    check: Option<&CheckResult>,
    results: &[ProofResult],
) -> CommandRun {
    let describer = &judging.record.describer;
    let purpose = trial.job.purpose();
    let run = &trial.runs.first;
    let failed = || describer.failed(purpose, run, &trial.runs.denials() - &judging.harmless);
    let why = |reason: &Reason| Some(redact(&reason.to_string()));
    let is_denied =
        |result: &ProofResult| matches!(result, ProofResult::None(Reason::Denied(_), _));
    match check {
        Some(CheckResult::Fails(_)) => CommandRun {
            denied_by_sandbox: false,
            ..describer.failed(purpose, run, Default::default())
        },
        Some(CheckResult::FailsOnBase(stop)) => CommandRun {
            explanation: Some(Explanation::FailsOnBase),
            no_result: stop.as_ref().and_then(why),
            ..failed()
        },
        Some(CheckResult::Hindered(reason)) => CommandRun {
            explanation: Some(Explanation::Denied),
            no_result: why(reason),
            ..failed()
        },
        Some(CheckResult::Idle(reason)) => CommandRun {
            no_result: why(reason),
            ..describer.with_output(purpose, run)
        },
        Some(CheckResult::Flaky) => describer.with_output(purpose, run),
        _ if purpose == Purpose::Proof
            && results
                .iter()
                .any(|result| result.failed() || is_denied(result)) =>
        {
            failed()
        }
        _ if results.iter().all(ProofResult::passed) => Describer::passed(purpose, run),
        _ => describer.with_output(purpose, run),
    }
}
