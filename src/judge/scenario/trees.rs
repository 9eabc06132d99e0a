//! Runs any scenario: it puts the scenario's tree into the lab, unless that is there already.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::budget::OutOfTime;
use super::change_lab::ChangeLab;
use super::describe::Describer;
use super::job::{Job, Scenario, Swapped, Tree};
use super::leaks;
use super::plan::{Plan, Planner};
use super::reason::Reason;
use super::repeat::{Repeat, Runs};
use super::run::Run;
use super::set_up::{SetUp, set_up};
use super::swap::{Swap, Texts};
use super::workspace::{Manner, Workspace};
use crate::judge::evidence::CommandRun;
use crate::judge::languages;
use crate::sys::config::TASKS_DIR;
use crate::sys::git::{Oid, digest};
use crate::sys::lab::Overlay;
use crate::sys::sandbox::Access;

const LEAST_PATIENCE: Duration = Duration::from_mins(1);

pub struct Trees<'a> {
    lab: &'a ChangeLab<'a>,
    log: Option<PathBuf>,
    /// `None` after a set-up that did not fit the budget.
    present: Option<Tree>,
    workspace: Workspace<'a>,
    /// How the set-up of the present tree went.
    set_up: SetUp,
    /// What [`Tree::BaseWithTests`] has on top of the base.
    pub tests: Overlay,
    /// The files whose tests are of interest, which a runner that names no files is asked about.
    pub test_files: BTreeSet<String>,
    /// The files of which caf wants to know whether a run on the change reads them.
    pub watched_files: BTreeSet<String>,
    /// For [`Swapped::Probes`].
    pub probed: Texts,
    /// For [`Swapped::OldTests`].
    pub old_tests: Texts,
    /// Whether a test's first run may have the probes.
    pub probes_at_once: bool,
    /// The guessed builds, which may fail on the base.
    pub tolerated_on_base: BTreeSet<String>,
    /// The command that kept the base from being set up.
    pub failed_on_base: Option<CommandRun>,
}

impl<'a> Trees<'a> {
    /// Starts with the change. Full output is appended to `log`.
    pub fn open(lab: &'a ChangeLab<'a>, log: Option<PathBuf>) -> Result<Self> {
        let (workspace, set_up) = set_up(
            lab,
            Tree::Change,
            lab.diff.head,
            &lab.uncommitted,
            &BTreeSet::new(),
            log.clone(),
        )?;
        Ok(Self {
            lab,
            log,
            present: Some(Tree::Change),
            workspace,
            set_up,
            tests: Overlay::default(),
            test_files: BTreeSet::new(),
            watched_files: BTreeSet::new(),
            probed: Texts::new(),
            old_tests: Texts::new(),
            probes_at_once: false,
            tolerated_on_base: BTreeSet::new(),
            failed_on_base: None,
        })
    }

    pub fn log_to(&mut self, log: Option<PathBuf>) {
        self.workspace.log.clone_from(&log);
        self.log = log;
    }

    pub fn set_up(&self) -> &SetUp {
        &self.set_up
    }

    pub fn describer(&self) -> Describer {
        self.workspace.describer()
    }

    /// For the present tree.
    pub fn planner(&self) -> Planner<'_> {
        self.workspace.planner()
    }

    /// Returns why nothing can run there, if that is so.
    pub fn switch_to(&mut self, tree: Tree) -> Result<Option<Reason>> {
        let lab = self.lab;
        let (commit, overlay) = match (tree, lab.diff.base) {
            (Tree::Change, _) => (lab.diff.head, &lab.uncommitted),
            (_, Err(why)) => return Ok(Some(Reason::NoBase(why))),
            (Tree::Base, Ok(base)) => (base, &Overlay::default()),
            (Tree::BaseWithTests, Ok(base)) => (base, &self.tests),
        };
        if Some(tree) != self.present {
            if lab.budget.get().is_spent() {
                return Ok(Some(Reason::OutOfTime));
            }
            // A test of a fix for a hang will hang there. All that ran so far has included a build, if one is needed.
            let patience =
                LEAST_PATIENCE.max(Duration::from_secs(lab.opened.elapsed().as_secs() * 2));
            self.present = None;
            let is_base = tree != Tree::Change;
            let tolerated = if is_base {
                &self.tolerated_on_base
            } else {
                &BTreeSet::new()
            };
            let Some(ready) = in_time(prepare(lab, tree, commit, overlay, tolerated, &self.log))?
            else {
                return Ok(Some(Reason::OutOfTime));
            };
            (self.workspace, self.set_up) = ready;
            self.present = Some(tree);
            if let Some(failed) = self.set_up.failure().filter(|_| is_base) {
                self.failed_on_base = Some(failed.clone());
            }
            if tree == Tree::BaseWithTests {
                self.workspace.limit_time(patience);
            }
        }
        Ok(self.set_up.failure().map(|failed| match tree {
            Tree::Change => Reason::SetUpFailed,
            _ => Reason::SetUpFailedOnBase(failed.command.clone()),
        }))
    }

    pub fn run(&mut self, scenario: &Scenario) -> Result<Result<Run, Reason>> {
        self.run_as(scenario, false)
    }

    fn run_as(&mut self, scenario: &Scenario, is_repeat: bool) -> Result<Result<Run, Reason>> {
        if let Some(reason) = self.switch_to(scenario.tree)? {
            return Ok(Err(reason));
        }
        let root = self.workspace.root();
        let (swap, label) = match scenario.swapped {
            Swapped::Nothing => (None, None),
            Swapped::Probes => (Some(Swap::lay_probes(root, &self.probed)?), None),
            Swapped::OldTests => (
                Some(Swap::lay(root, &self.old_tests)?),
                Some("the old tests".into()),
            ),
        };
        if swap.is_some()
            && self
                .probed
                .iter()
                .any(|(path, _)| languages::dialect(path).is_compiled)
        {
            self.lab.lab.distrust_builds()?;
        }
        let plan = match self.planner().plan(scenario) {
            Ok(plan) => plan,
            Err(reason) => return Ok(Err(reason)),
        };
        // After a failure caf looks at what the sandbox denies, and on the base at what is usual.
        let watched = match scenario.tree {
            Tree::Change => is_repeat || !self.watched_files.is_empty(),
            Tree::Base => true,
            Tree::BaseWithTests => false,
        };
        let ran = self.workspace.run(
            &plan,
            Manner {
                purpose: scenario.job.purpose(),
                label: label.unwrap_or_else(|| scenario.job.purpose().to_string()),
                swap,
                is_repeat,
                watched,
            },
        );
        let Some((mut run, seen)) = in_time(ran)? else {
            return Ok(Err(Reason::OutOfTime));
        };
        let opened = seen
            .lookups
            .iter()
            .filter(|lookup| lookup.access == Access::Read);
        let opened = opened.filter_map(|lookup| {
            lookup
                .path
                .strip_prefix(self.workspace.root())
                .ok()?
                .to_str()
        });
        let opened = opened.filter(|path| self.watched_files.contains(*path));
        run.read = (!seen.is_incomplete).then(|| opened.map(str::to_owned).collect());
        self.find_files_of(&mut run);
        Ok(Ok(run))
    }

    /// Gives the tests of `test_files` their files, where their runner names none. The tree must be the run's.
    pub fn find_files_of(&self, run: &mut Run) {
        for results in run
            .readings
            .iter_mut()
            .filter_map(|reading| reading.results_mut())
        {
            languages::claim(self.workspace.root(), &self.test_files, results);
        }
    }

    /// Adds the repeats that a failure of `scenario` calls for.
    pub fn repeat(&mut self, scenario: &Scenario, runs: &mut Runs) -> Result<()> {
        while let Some(repeat) = runs.next() {
            tracing::debug!(
                "`{}` failed, so it runs again: {}",
                runs.first.line,
                if repeat == Repeat::Whole {
                    "all of it"
                } else {
                    "its failed tests"
                }
            );
            let (only, slot) = match repeat {
                Repeat::Failed(only) => (only, &mut runs.failed_again),
                Repeat::Whole => (Vec::new(), &mut runs.whole_again),
            };
            match self.run_as(&scenario.narrowed(only), true)? {
                Ok(again) => *slot = Some(again),
                Err(reason) => {
                    runs.is_unsettled = reason == Reason::OutOfTime;
                    break;
                }
            }
        }
        Ok(())
    }

    /// The same on the base with the change's tests. A failure that has held once is not tried again in a later call.
    pub fn confirm(&mut self, scenario: &Scenario, runs: &mut Runs) -> Result<()> {
        let ChangeLab {
            lab, diff, config, ..
        } = self.lab;
        let failed = runs.first.failed_tests();
        let failure = digest(format!(
            "{:?}{}{config:?}{:?}{failed:?}",
            diff.base,
            self.tests.digest(TASKS_DIR),
            scenario.job
        ));
        if !lab.has_confirmed(&failure) {
            self.repeat(scenario, runs)?;
            let is_steady = runs
                .whole_again
                .as_ref()
                .is_none_or(|again| again.ends_like(&runs.first));
            let needs_repeat = runs.forgive_names_found_again();
            if is_steady
                && !needs_repeat
                && !runs.is_unsettled
                && (runs.failed_again.is_none() || runs.whole_again.is_none())
            {
                lab.mark_confirmed(failure)?;
            }
        }
        Ok(())
    }

    /// Why a pass of `job` on the present tree may have been a pass of the work tree's code.
    pub fn leak(&self, job: &Job, run: &Run) -> Result<Option<&'static str>> {
        if self.workspace.confinement.is_confined() {
            return Ok(None);
        }
        let plan: Option<Plan> = self
            .present
            .and_then(|tree| self.planner().plan(&job.on(tree)).ok());
        let Some(plan) = plan else { return Ok(None) };
        leaks::find(
            &self.workspace.executor(),
            self.lab.repo.root(),
            &self.lab.diff,
            &plan,
            run,
        )
    }
}

/// A build that works on the base until it gets the change's tests has compiled one that names what is new.
/// The tests may run all the same.
fn prepare<'a>(
    lab: &'a ChangeLab<'a>,
    tree: Tree,
    commit: Oid,
    overlay: &Overlay,
    tolerated: &BTreeSet<String>,
    log: &Option<PathBuf>,
) -> Result<(Workspace<'a>, SetUp)> {
    let ready = set_up(lab, tree, commit, overlay, tolerated, log.clone())?;
    if tree != Tree::BaseWithTests || ready.1.passed() {
        return Ok(ready);
    }
    let bare = set_up(
        lab,
        Tree::Base,
        commit,
        &Overlay::default(),
        tolerated,
        log.clone(),
    )?;
    if !bare.1.passed() {
        return Ok(bare);
    }
    let builds = lab.config.setup.on_base().iter().cloned().collect();
    set_up(lab, tree, commit, overlay, &builds, log.clone())
}

/// `None` if the budget ended first.
fn in_time<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<OutOfTime>() => Ok(None),
        result => result.map(Some),
    }
}
