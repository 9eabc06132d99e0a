//! The passing proofs, run on the base's code with the change's tests.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::context::Judge;
use super::evidence::{CriterionStatus, Purpose, WithoutChange};
use super::leaks;
use super::plan::{Plan, rule_for};
use super::proof::Runnable;
use super::run::Run;
use super::set_up::set_up;
use super::trial::{OnBase, OrWhyNot, Reported, Trial};
use super::verdict::Verdict;
use super::workspace::{Side, Workspace};
use crate::judge::languages::{Reading, may_hold_inline_tests};
use crate::sys::config::TASKS_DIR;
use crate::sys::git::{Oid, digest};
use crate::sys::lab::Overlay;
use crate::sys::sandbox::told;
use crate::sys::shell;

const LEAST_PATIENCE: Duration = Duration::from_mins(1);

/// The lab with the base's code in it.
pub fn open_base<'a>(
    judge: &'a Judge<'a>,
    base: Oid,
    overlay: &Overlay,
    log: Option<PathBuf>,
) -> Result<OrWhyNot<Workspace<'a>>> {
    let (workspace, ran) = set_up(judge, Side::WithoutChange, base, overlay, log)?;
    Ok(match ran.commands.iter().find(|run| run.failed) {
        Some(failed) => Err(format!("`{}` of `setup` failed on the base", failed.command)),
        None => Ok(workspace),
    })
}

/// One finding for each of `proofs`.
pub fn compare(judge: &Judge, proofs: &[&Trial], tests: &Overlay, log: Option<PathBuf>) -> Result<Vec<OnBase>> {
    let diff = &judge.diff;
    let is_tangled = |path: &String| diff.inline_tests.get(path) == Some(&None) && !diff.adds(path);
    let obstacle = |proof: &&Trial| match proof.runnable.test_file().filter(is_tangled) {
        _ if diff.base.is_err() => diff.base.err().map(str::to_owned),
        path => path.map(|path| shares_file(&path)),
    };
    let (Ok(base), true) = (diff.base, proofs.iter().any(|proof| obstacle(proof).is_none())) else {
        return Ok(proofs.iter().filter_map(obstacle).map(OnBase::unknown).collect());
    };
    // A test of a fix for a hang will hang here. All that ran so far has included a build, if one is needed.
    let patience = LEAST_PATIENCE.max(judge.opened.elapsed() * 2);
    let mut workspace = open_base(judge, base, tests, log)?;
    workspace.iter_mut().for_each(|workspace| workspace.limit_time(Duration::from_secs(patience.as_secs())));
    let tree = format!("{base}{}{:?}", tests.digest(TASKS_DIR), judge.config);
    let mut ran = BTreeMap::new();
    let try_proof = |proof: &&Trial| match (obstacle(proof), &mut workspace) {
        (Some(why), _) => Ok(OnBase::unknown(why)),
        (None, Err(why)) => Ok(OnBase::unknown(why.clone())),
        (None, Ok(workspace)) => try_on_base(judge, workspace, proof, &tree, &mut ran),
    };
    proofs.iter().map(try_proof).collect()
}

/// The change's tests, as they go on top of the base. `named` are all the spec's proofs. The lab must still hold the change.
pub fn tests_for_base(Judge { diff, lab, .. }: &Judge, named: &[Runnable]) -> Result<Overlay> {
    let files: Vec<_> = named.iter().filter_map(Runnable::test_file).collect();
    let is_test = |path: &&String| diff.tests.contains(*path) || (files.contains(path) && !may_hold_inline_tests(path));
    let mut tests = lab.hold("tests", lab.root(), &diff.paths.iter().filter(is_test).cloned().collect::<Vec<_>>())?;
    // Tests that do not build spoil their whole crate, so only those are put in that a proof may run.
    let has_command = named.iter().any(|proof| matches!(proof, Runnable::Command(_)));
    for (path, grafted) in diff.inline_tests.iter().filter(|(path, _)| has_command || files.contains(path)) {
        grafted.iter().filter(|_| !diff.adds(path)).try_for_each(|text| tests.add(path, text))?;
    }
    Ok(tests)
}

struct BaseRun {
    run: Run,
    reported: Vec<Reported>,
    /// It failed only by chance.
    is_chance: bool,
}

/// `ran` has the earlier runs by their line. `tree` tells what the lab holds.
fn try_on_base(
    judge: &Judge,
    workspace: &mut Workspace,
    proof: &Trial,
    tree: &str,
    ran: &mut BTreeMap<String, BaseRun>,
) -> Result<OnBase> {
    let diff = &judge.diff;
    let plan = match workspace.planner().proof(&proof.runnable) {
        Ok(plan) => plan,
        // The test's package or project came with the change, or the source file that it is in.
        Err(_) if proof.runnable.test_file().is_some_and(|path| diff.adds(&path)) => {
            return Ok(OnBase { whole: Ok(WithoutChange::Errors), reported: Vec::new() });
        }
        Err(unplanned) => return Ok(OnBase::unknown(Verdict::unplanned(unplanned, false).reason)),
    };
    if ran.get(&plan.line).is_none_or(|earlier| proof.verbatim && earlier.run.output_altered) {
        ran.insert(plan.line.clone(), run_and_confirm(judge, workspace, proof, &plan, tree)?);
    }
    let BaseRun { run, reported, is_chance } = &ran[&plan.line];
    let (verdict, counts) = (Verdict::of(run, &proof.expect), run.counts());
    // The script may be started directly or through an interpreter.
    let is_new_script = |word: &String| diff.adds(word) && !workspace.root().join(word).exists();
    let lacks_script = shell::simple_commands(&plan.line).iter().any(|argv| argv.iter().take(2).any(is_new_script))
        || run.readings.iter().any(|reading| matches!(reading, Reading::Idle(_)));
    let whole = match verdict.status() {
        _ if run.timed_out() => Err("it timed out on the base".into()),
        CriterionStatus::Fail if let Some(why) = told(&run.denials) => Err(format!("on the base, {why}")),
        CriterionStatus::Fail if *is_chance => Err("on the base it failed, then did not fail in that way".into()),
        CriterionStatus::Fail if counts.failed > 0 => Ok(WithoutChange::Fails),
        CriterionStatus::Fail if counts.unloadable > 0 || lacks_script || run.load_failure().is_some() => {
            Ok(WithoutChange::Errors)
        }
        CriterionStatus::Fail => Ok(WithoutChange::Fails),
        CriterionStatus::Unverified if lacks_script && counts.passed == 0 => Ok(WithoutChange::Errors),
        status => match (mixed_file(judge, proof, &plan), status) {
            (Some(path), _) => Err(shares_file(&path)),
            (None, CriterionStatus::Pass) => leaks::find(&workspace.executor(), judge.repo.root(), diff, &plan, run)?
                .map_or(Ok(WithoutChange::Passes), |why| Err(why.into())),
            (None, _) => Err(format!("on the base, {}", verdict.reason)),
        },
    };
    Ok(OnBase { whole, reported: reported.clone() })
}

/// A test can fail by chance, so a failure is tried once more, unless an earlier validation has done that.
fn run_and_confirm(
    judge: &Judge,
    workspace: &mut Workspace,
    proof: &Trial,
    plan: &Plan,
    tree: &str,
) -> Result<BaseRun> {
    let run = workspace.run(plan, Purpose::Proof, proof.verbatim)?;
    let fails = |run: &Run| Verdict::of(run, &proof.expect).status() == CriterionStatus::Fail;
    let (counts, failed) = (run.counts(), run.failed_tests());
    let failure = digest(format!("{tree}{}{failed:?}", plan.line));
    let never_loaded = counts.failed == 0 && (counts.unloadable > 0 || run.load_failure().is_some());
    if !fails(&run) || never_loaded || !run.is_worth_repeating() || judge.lab.has_confirmed(&failure) {
        return Ok(BaseRun { reported: Reported::all(&run, None), run, is_chance: false });
    }
    let again = workspace.run_again(plan, Purpose::Proof, proof.verbatim)?;
    let failed_again = again.failed_tests();
    let is_confirmed =
        fails(&again) && (failed.is_empty() || failed_again.is_empty() || !failed.is_disjoint(&failed_again));
    let reported = Reported::all(&run, Some(&again));
    if is_confirmed && reported.iter().all(|test| test.excuse.is_none()) {
        judge.lab.mark_confirmed(failure)?;
    }
    Ok(BaseRun { run, reported, is_chance: !is_confirmed })
}

/// A changed file with both code and tests of this proof, so that the base ran old tests or new code.
fn mixed_file(Judge { diff, config, .. }: &Judge, proof: &Trial, plan: &Plan) -> Option<String> {
    let mut runners = plan.links.iter().flat_map(|link| link.tests.runners());
    match proof.runnable.test_file() {
        Some(path) => {
            let only_tests = diff.tests.contains(&path) || rule_for(config, &path).is_some();
            (diff.paths.contains(&path) && !only_tests && !may_hold_inline_tests(&path)).then_some(path)
        }
        None if runners.any(|runner| runner.runs_inline_tests(&plan.line)) => diff
            .inline_tests
            .iter()
            .find(|(path, grafted)| grafted.is_none() || diff.adds(path))
            .map(|(path, _)| path.clone()),
        None => None,
    }
}

fn shares_file(path: &str) -> String {
    format!("`{path}` holds both changed tests and code, so its tests cannot run on the old code")
}
