//! The ways by which one mutant can meet the tests that reach it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::of_file::Mutant;
use super::reaching::Tests;
use super::stage::{Need, Stage};
use crate::judge::languages::starts::Narrowing;
use crate::judge::languages::syntax::{FaultKind, Statements};
use crate::judge::languages::{Selection, Serving, Start, TestId, runner_named};
use crate::judge::scenario::{Job, Planner, Scenario, TestRef, Tree};
use crate::judge::verdict::Judging;

/// A file whose tests take less is run whole by a runner that has to start for it anyway.
const WORTH_SELECTING: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Course {
    /// Empty if it cannot be served.
    pub requests: Vec<Request>,
    /// A start for each runner that has tests which reach it. Empty if caf does not know those.
    pub stages: Vec<Stage>,
    /// The checks of which it meets only the quicker tests.
    pub too_slow: BTreeSet<usize>,
    /// How long its tests take, without any start.
    pub took: Duration,
}

pub struct Request {
    /// Its place among [`Courses::servers`].
    pub server: usize,
    pub tests: Vec<TestId>,
    pub took: Duration,
}

/// One start of a runner that can stay loaded.
pub struct ServedRunner {
    pub serving: Serving,
    /// The commands that may start it with all the files that are needed, the quicker first.
    pub scenarios: Vec<Scenario>,
}

pub struct Courses<'c, 'r> {
    judging: &'c Judging<'r>,
    planner: &'c Planner<'c>,
    /// How long the tests of one mutant may take.
    most_time: Duration,
    /// With the tests that are asked of each.
    served: Vec<(usize, &'r Start, Serving, BTreeSet<usize>)>,
}

impl<'c, 'r> Courses<'c, 'r> {
    pub fn new(judging: &'c Judging<'r>, planner: &'c Planner<'c>, most_time: Duration) -> Self {
        Self {
            judging,
            planner,
            most_time,
            served: Vec::new(),
        }
    }

    /// `statements` are those of its file. Unless it `is_waiting` to be tried, only its tests' time is worked out.
    pub fn of(
        &mut self,
        mutant: &Mutant,
        statements: &Statements,
        tests: &Tests<'r>,
        reaching: &[usize],
        is_waiting: bool,
    ) -> Course {
        let mut course = Course::default();
        let mut by_start = BTreeMap::<_, Vec<_>>::new();
        for &at in reaching {
            let test = &tests.all[at];
            if test.is_changed || by_start.is_empty() || course.took + test.took <= self.most_time {
                course.took += test.took;
                by_start
                    .entry((test.trial, test.start))
                    .or_default()
                    .push(at);
            } else {
                course.too_slow.insert(test.trial);
            }
        }
        // Their data would outlive a mutant.
        let mut can_be_served = self.planner.config.services.is_empty();
        for ((trial, start), own) in by_start.into_iter().filter(|_| is_waiting) {
            let widened = widened(tests, &own);
            let run = &self.judging.record.trials[trial].runs.first;
            let scenario = self
                .scenarios(trial, start, tests, &widened, true)
                .swap_remove(0);
            course
                .stages
                .push(Stage::new(scenario, run, Need::Required));
            let serving = runner_named(&start.runner).and_then(|runner| runner.habits().server);
            match serving {
                Some(serving @ Serving::Fork) if is_in_body(mutant, statements) => {
                    // The change's own tests catch most of its mutants.
                    let mut likeliest = own.clone();
                    likeliest.sort_by_key(|at| !tests.all[*at].is_changed);
                    course
                        .requests
                        .push(self.request(trial, start, serving, tests, &likeliest));
                    // A later test of the file may use what an earlier one has worked out.
                    if widened.len() > own.len() && tests.time_of(&widened) < WORTH_SELECTING {
                        course
                            .requests
                            .push(self.request(trial, start, serving, tests, &widened));
                    }
                }
                Some(serving @ Serving::Script { .. }) => course
                    .requests
                    .push(self.request(trial, start, serving, tests, &widened)),
                _ => can_be_served = false,
            }
        }
        course.requests.retain(|_| can_be_served);
        course
    }

    fn request(
        &mut self,
        trial: usize,
        start: &'r Start,
        serving: Serving,
        tests: &Tests,
        asked: &[usize],
    ) -> Request {
        let known = self
            .served
            .iter()
            .position(|one| (one.0, one.1) == (trial, start));
        let server = known.unwrap_or_else(|| {
            self.served.push((trial, start, serving, BTreeSet::new()));
            self.served.len() - 1
        });
        self.served[server].3.extend(asked);
        Request {
            server,
            tests: asked
                .iter()
                .map(|at| tests.all[*at].result.id.clone())
                .collect(),
            took: tests.time_of(asked),
        }
    }

    /// For the requests of all courses so far.
    pub fn servers(&self, tests: &Tests) -> Vec<ServedRunner> {
        let runner =
            |(trial, start, serving, asked): &(usize, &Start, Serving, BTreeSet<usize>)| {
                ServedRunner {
                    serving: *serving,
                    scenarios: self.scenarios(
                        *trial,
                        start,
                        tests,
                        &Vec::from_iter(asked.iter().copied()),
                        false,
                    ),
                }
            };
        self.served.iter().map(runner).collect()
    }

    /// The runner by itself, if the project's command may lint or build before it, and then that command.
    fn scenarios(
        &self,
        trial: usize,
        start: &Start,
        tests: &Tests,
        wanted: &[usize],
        names_tests: bool,
    ) -> Vec<Scenario> {
        let ids = || wanted.iter().map(|at| &tests.all[*at].result.id);
        let mut selection = Selection {
            files: ids().filter_map(|id| id.file.clone()).collect(),
            ..Selection::default()
        };
        let whole = BTreeSet::from_iter(wanted.iter().flat_map(|at| tests.beside(*at)));
        if names_tests && whole.len() != wanted.len() {
            selection.tests.extend(ids().cloned());
        }
        let files = Vec::from_iter(selection.files.iter().map(|file| TestRef::file(file)));
        let by_itself = Job::Tests(files.clone())
            .on(Tree::Change)
            .narrowed(vec![Narrowing {
                start: None,
                selection: selection.clone(),
            }]);
        let job = &self.judging.record.trials[trial].job;
        let own = job.on(Tree::Change).narrowed(vec![Narrowing {
            start: Some(start.clone()),
            selection,
        }]);
        let is_direct = |scenario| {
            self.planner
                .plan(scenario)
                .is_ok_and(|plan| plan.is_direct() && !plan.skips_build)
        };
        let can_be_alone = self.planner.calls(&files).len() == 1 && is_direct(&by_itself);
        match job {
            Job::Tests(_) if can_be_alone => vec![by_itself],
            _ if can_be_alone && !is_direct(&own) => vec![by_itself, own],
            _ => vec![own],
        }
    }
}

/// With the other tests of their files, where those are quick. Each file's tests stay together.
fn widened(tests: &Tests, own: &[usize]) -> Vec<usize> {
    let mut all = Vec::new();
    let mut seen = BTreeSet::new();
    let wanted = BTreeSet::from_iter(own);
    for at in own {
        if seen.contains(at) {
            continue;
        }
        let beside = tests.beside(*at);
        let is_quick = tests.time_of(beside) < WORTH_SELECTING;
        let of_file = beside
            .iter()
            .filter(|other| is_quick || wanted.contains(other));
        all.extend(of_file.chain([at]).filter(|one| seen.insert(**one)));
    }
    all
}

/// Whether it changes only what a function does when it is called, unlike its defaults or decorators.
fn is_in_body(mutant: &Mutant, statements: &Statements) -> bool {
    let fault = &mutant.fault;
    let defines = fault.kind == FaultKind::Reverted
        && regex!(r"(?m)^\S|^\s*(def |async def |class |@)")
            .is_match(&[mutant.original(), &fault.replacement].concat());
    !defines
        && statements.functions.iter().any(|function| {
            let first = function.entry.map(|at| statements.all[at].span.start);
            let line_start = first.map(|first| {
                mutant.file.after[..first]
                    .trim_end_matches([' ', '\t'])
                    .len()
            });
            line_start.is_some_and(|start| start <= fault.span.start)
                && fault.span.start < function.span.end
        })
}
