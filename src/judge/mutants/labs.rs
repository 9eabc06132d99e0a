//! Hands the mutants out to one lab, or to several where that is worth it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::attempt::Attempt;
use super::mutant_lab::MutantLab;
use super::switch::Switches;
use super::worker::{Task, Worker};
use crate::judge::contents::Contents;
use crate::judge::languages::dialect;
use crate::judge::scenario::{ChangeLab, set_up_change};

const MOST_LABS: usize = 4;
/// With less to do, a further lab is not worth its set-up, or its first copy of the dependencies.
const WORTH_A_LAB: Duration = Duration::from_secs(4);
const WORTH_A_COPY: Duration = Duration::from_secs(15);
/// About what it takes to have a mutant served, and to start a runner for it.
const A_REQUEST: Duration = Duration::from_millis(100);
const A_START: Duration = Duration::from_millis(700);

pub struct Labs<'a> {
    /// The first is the change's own.
    pub all: Vec<MutantLab>,
    /// Runs in two of them can get in each other's way.
    may_meet: bool,
    spares: Vec<ChangeLab<'a>>,
}

impl Drop for Labs<'_> {
    /// They are let go in the reverse of the order in which they were taken.
    fn drop(&mut self) {
        self.all.clear();
        while self.spares.pop().is_some() {}
    }
}

impl<'a> Labs<'a> {
    /// `originals` are the change's texts of the files that will be given others.
    pub fn one(change: &ChangeLab<'a>, originals: BTreeMap<String, String>) -> Result<Self> {
        Ok(Self {
            all: vec![MutantLab::of(change, originals)?],
            may_meet: false,
            spares: Vec::new(),
        })
    }

    /// With further ones, where there are cores for them, enough to do, and nothing that tests would share.
    pub fn open(
        change: &ChangeLab<'a>,
        contents: &Contents,
        task: &Task,
        waiting: &[usize],
        has_namespaces: bool,
    ) -> Result<Self> {
        let config = change.config;
        let mut labs = Self::one(change, originals(task, waiting))?;
        labs.may_meet = !has_namespaces || !config.sandbox.writable.is_empty();
        // A further lab would have to build the project anew.
        let is_compiled = waiting
            .iter()
            .any(|at| dialect(&task.all[*at].file.path).switch.is_some());
        if is_compiled || (!has_namespaces && may_share(change, contents)) {
            return Ok(labs);
        }
        let expected: Duration = waiting.iter().map(|at| expected_time(task, *at)).sum();
        let installs_nothing = config.install.is_empty() && change.diff.installed.is_empty();
        let is_worth_it = |spare: &ChangeLab| {
            expected >= WORTH_A_COPY || installs_nothing || !spare.lab.area.snapshot().0.is_empty()
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        while expected >= WORTH_A_LAB
            && labs.spares.len() + 1 < cores.min(MOST_LABS).min(waiting.len() / 4)
        {
            let Some(spare) = change.spare()?.filter(is_worth_it) else {
                break;
            };
            if set_up_change(&spare, None)?.passed() {
                labs.all
                    .push(MutantLab::of(&spare, originals(task, waiting))?);
            }
            labs.spares.push(spare);
        }
        Ok(labs)
    }

    /// `note` hears of each mutant that has been tried, by its place among all.
    pub fn hand_out<'t>(
        &self,
        task: &'t Task<'t>,
        waiting: &[usize],
        switches: Switches<'t>,
        note: &mut dyn FnMut(usize, Attempt),
    ) -> Result<()> {
        let queue = Queue {
            waiting,
            next: AtomicUsize::new(0),
            failures: AtomicUsize::new(0),
            ready: Barrier::new(self.all.len()),
        };
        let (sender, tried) = mpsc::channel();
        let mut switches = Some(switches);
        thread::scope(|scope| {
            for (number, lab) in self.all.iter().enumerate() {
                let (queue, sender, switches) =
                    (&queue, sender.clone(), switches.take().unwrap_or_default());
                let must_show = self.may_meet && self.all.len() > 1;
                scope.spawn(move || {
                    thread::scope(|scope| {
                        let mut worker = Worker::new(scope, task, lab, switches);
                        if must_show && !queue.pass_side_by_side(&mut worker) {
                            if number > 0 {
                                return;
                            }
                            worker = Worker::new(scope, task, lab, Switches::default());
                        }
                        while let Some(at) = queue.take().filter(|_| Instant::now() < task.deadline)
                        {
                            let attempt = worker.try_mutant(at);
                            let has_failed = attempt.is_err();
                            if sender.send((at, attempt)).is_err() || has_failed {
                                break;
                            }
                        }
                    })
                });
            }
            drop(sender);
            tried
                .into_iter()
                .try_for_each(|(at, attempt)| attempt.map(|attempt| note(at, attempt)))
        })
    }
}

struct Queue<'q> {
    waiting: &'q [usize],
    next: AtomicUsize,
    failures: AtomicUsize,
    ready: Barrier,
}

impl Queue<'_> {
    fn take(&self) -> Option<usize> {
        self.waiting
            .get(self.next.fetch_add(1, Ordering::Relaxed))
            .copied()
    }

    /// Each lab calls it. They all run the unchanged code at once, and tests that cannot share a machine show it.
    fn pass_side_by_side(&self, worker: &mut Worker) -> bool {
        self.ready.wait();
        let has_failed = !worker.can_work().is_ok_and(|can| can);
        self.failures.fetch_add(has_failed.into(), Ordering::SeqCst);
        self.ready.wait();
        self.failures.load(Ordering::SeqCst) == 0
    }
}

pub fn originals(task: &Task, waiting: &[usize]) -> BTreeMap<String, String> {
    let files = BTreeMap::from_iter(
        waiting
            .iter()
            .map(|at| task.all[*at].file)
            .map(|file| (&file.path, &file.after)),
    );
    files
        .into_iter()
        .map(|(path, text)| (path.clone(), text.clone()))
        .collect()
}

fn expected_time(task: &Task, mutant: usize) -> Duration {
    let course = &task.courses[mutant];
    match (&course.requests[..], &course.stages[..]) {
        ([_, ..], _) => A_REQUEST + course.took / 2,
        (_, [_, ..]) => A_START + course.took / 2,
        _ => task
            .general
            .first()
            .map(|stage| stage.took)
            .unwrap_or_default(),
    }
}

/// Whether the tests may use a port, a database or a file that runs side by side would share.
fn may_share(change: &ChangeLab, contents: &Contents) -> bool {
    let shares = regex!(
        r"(?i)\b(listen|bind|serve_forever|localhost|playwright|postgres\w*|mysql|redis|django)\b|127\.0\.0\.1|/tmp/"
    );
    !change.config.services.is_empty()
        || contents
            .files
            .iter()
            .any(|file| file.is_code() && shares.is_match(&file.after))
        || contents
            .audit
            .test_files
            .iter()
            .any(|file| shares.is_match(&change.ends.text_after(change.repo, &file.path)))
}
