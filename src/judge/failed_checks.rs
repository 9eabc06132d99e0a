//! Telling a check that the change broke from one that was broken before.

use std::path::PathBuf;

use anyhow::Result;

use super::checks::{Checks, SavedRun};
use super::context::Judge;
use super::denials;
use super::evidence::{CommandRun, Excuse, Purpose};
use super::proof::{Criterion, Proof};
use super::run::Run;
use super::set_up::set_up;
use super::without_change::open_base;
use super::workspace::Side;
use crate::judge::audit::Edit;
use crate::judge::languages::Reading;
use crate::sys::config::BaselineMode;
use crate::sys::lab::Overlay;
use crate::sys::shell;

/// Marks a failed set-up, or each failed check that no criterion names, if it fails on the merge base too.
/// Then marks those that the sandbox may have failed.
pub fn blame_base(judge: &Judge, criteria: &[Criterion], checks: &mut Checks, log: Option<PathBuf>) -> Result<()> {
    try_on_base(judge, criteria, checks, log)?;
    denials::excuse_commands(judge, &mut checks.commands);
    Ok(())
}

fn try_on_base(judge: &Judge, criteria: &[Criterion], checks: &mut Checks, log: Option<PathBuf>) -> Result<()> {
    let Checks { commands, ran, .. } = checks;
    if judge.config.agents.validator.baseline == BaselineMode::Off {
        return Ok(());
    }
    if let Some(failed) = commands.iter_mut().find(|run| run.failed && run.purpose == Purpose::Setup) {
        failed.excuse = fails_on_base_too(judge, failed, log)?.then_some(Excuse::FailsOnBase);
        return Ok(());
    }
    let failed = ran.iter().filter(|ran| {
        commands[ran.record].failed && commands[ran.record].purpose == Purpose::Check && !ran.run.exited_zero()
    });
    let failed: Vec<_> = failed.filter(|ran| !is_named(criteria, &ran.line, &ran.run)).collect();
    if failed.is_empty() {
        return Ok(());
    }
    let blamed = failing_on_base(judge, failed, log)?;
    blamed.iter().for_each(|ran| commands[ran.record].excuse = Some(Excuse::FailsOnBase));
    Ok(())
}

/// For a command of the set-up. One that names a file of the change cannot work on the base.
fn fails_on_base_too(judge: &Judge, failed: &CommandRun, log: Option<PathBuf>) -> Result<bool> {
    let is_new = shell::simple_commands(&failed.command).iter().flatten().any(|word| judge.diff.adds(word));
    let (Ok(base), false) = (judge.diff.base, is_new) else { return Ok(false) };
    let (_, ran) = set_up(judge, Side::WithoutChange, base, &Overlay::default(), log)?;
    Ok(ran.commands.iter().any(|run| run.failed && (&run.command, &run.ending) == (&failed.command, &failed.ending)))
}

fn failing_on_base<'r>(judge: &Judge, failed: Vec<&'r SavedRun>, log: Option<PathBuf>) -> Result<Vec<&'r SavedRun>> {
    let (diff, mut failing) = (&judge.diff, Vec::new());
    let Ok(base) = diff.base else { return Ok(failing) };
    let Ok(mut workspace) = open_base(judge, base, &Overlay::default(), log)? else { return Ok(failing) };
    // What the checkout has installed by hand may have come with the change.
    let is_borrowed = |word: &str| {
        judge.config.install_and_setup().is_empty() && diff.installed.iter().any(|folder| word.starts_with(folder))
    };
    for ran in failed {
        if shell::simple_commands(&ran.line).iter().flatten().any(|word| diff.adds(word) || is_borrowed(word)) {
            continue;
        }
        let on_base = workspace.run(&workspace.planner().shell(&ran.line), Purpose::Check, false)?;
        let (here, there) = (ran.run.failed_tests(), on_base.failed_tests());
        let broke_more =
            ran.run.counts().failed > on_base.counts().failed || !(there.is_empty() || here.is_subset(&there));
        if !on_base.exited_zero() && !broke_more && !could_not_run(&on_base, &ran.run) {
            failing.push(ran);
        }
        // An old test that does not fail there, with the same denials, was broken by the change.
        if !there.is_empty() && here.difference(&there).any(|(_, name)| !may_be_edited(judge, name)) {
            judge.harmless_denials.borrow_mut().extend(on_base.denials);
        }
    }
    Ok(failing)
}

fn may_be_edited(judge: &Judge, name: &str) -> bool {
    judge.test_files.iter().any(|file| {
        let mut edited = file.tests.iter().filter(|test| test.edit != Edit::Unchanged);
        file.tests.is_empty()
            || file.may_have_more
            || edited.any(|test| name.contains(&test.name) || test.title_pattern.is_some())
    })
}

/// A criterion names the command, or a test that it runs or reports as failed: mending it is the ticket's job.
fn is_named(criteria: &[Criterion], line: &str, run: &Run) -> bool {
    let commands = shell::simple_commands(line);
    let reports_failed = |name: &str| {
        run.output.text.lines().any(|line| line.contains(name) && regex!(r"FAIL|ERROR|not ok|✖").is_match(line))
    };
    criteria.iter().flat_map(|criterion| &criterion.proofs).any(|proof| match proof {
        Proof::Command { line, .. } => {
            let named = shell::simple_commands(line);
            commands.iter().all(|command| named.contains(command))
        }
        Proof::Test(Some(test)) => {
            test.checked_path().is_ok_and(|path| line.contains(&path) || reports_failed(&path))
                || test.name.as_deref().and_then(|name| name.rsplit("::").next()).is_some_and(reports_failed)
        }
        _ => false,
    })
}

/// The base lacks a tool, a module, a script or a test that the change has.
fn could_not_run(on_base: &Run, on_branch: &Run) -> bool {
    let obstacle = |run: &Run| {
        let idle = run.readings.iter().find(|reading| matches!(reading, Reading::Idle(_) | Reading::FoundNothing));
        idle.and_then(Reading::proves_nothing).or_else(|| run.load_failure().map(str::to_owned))
    };
    let here = obstacle(on_branch);
    (on_base.timed_out() && !on_branch.timed_out()) || obstacle(on_base).is_some_and(|there| Some(there) != here)
}
