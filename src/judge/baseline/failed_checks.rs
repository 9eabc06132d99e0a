//! Telling a check that the change broke from one that was broken before.

use anyhow::Result;

use super::checkout::Checkout;
use crate::change::{Change, Diff};
use crate::config::BaselineMode;
use crate::ecosystems::Reading;
use crate::judge::checks::Checks;
use crate::judge::context::Judge;
use crate::judge::evidence::Excuse;
use crate::judge::proof::{Criterion, Proof};
use crate::judge::run::Run;
use crate::shell;

/// Marks each failed check that no criterion names and that fails on the merge base too.
pub fn blame_base(judge: &Judge, change: Change, criteria: &[Criterion], checks: &mut Checks) -> Result<()> {
    let Checks { commands, ran, .. } = checks;
    let failed = ran.iter().filter(|ran| commands[ran.record].failed && !ran.run.exited_zero());
    let failed: Vec<_> = failed.filter(|ran| !is_named(criteria, &ran.line, &ran.run)).collect();
    if failed.is_empty() || judge.config.agents.validator.baseline == BaselineMode::Off {
        return Ok(());
    }
    let diff = Diff::of(judge.repo, change)?;
    let Ok(base) = diff.base else { return Ok(()) };
    let Ok(mut checkout) = Checkout::set_up(judge, "the base", base, &[])? else { return Ok(()) };
    for ran in failed {
        if shell::simple_commands(&ran.line).iter().flatten().any(|word| diff.adds(word)) {
            continue;
        }
        let on_base = checkout.run(&checkout.planner().shell(&ran.line), false)?;
        let broke_more = ran.run.counts().failed > on_base.counts().failed;
        if !on_base.exited_zero() && !broke_more && !could_not_run(&on_base, &ran.run, &checkout) {
            commands[ran.record].excuse = Some(Excuse::FailsOnBase);
        }
    }
    Ok(())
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

/// The scratch checkout lacks a tool, a module, a script or a test that the work tree has.
fn could_not_run(on_base: &Run, on_branch: &Run, checkout: &Checkout) -> bool {
    let obstacle = |run: &Run, root: &std::path::Path| {
        let idle = run.readings.iter().find(|reading| matches!(reading, Reading::Idle(_) | Reading::FoundNothing));
        let words = idle.and_then(Reading::proves_nothing).or_else(|| run.load_failure().map(str::to_owned))?;
        Some(words.replace(&*root.to_string_lossy(), ""))
    };
    let here = obstacle(on_branch, checkout.judge.repo.root());
    (on_base.timed_out() && !on_branch.timed_out())
        || obstacle(on_base, checkout.root()).is_some_and(|there| Some(there) != here)
}
