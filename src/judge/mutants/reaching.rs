//! The tests that run a mutant's line, in the order in which it should meet them. Pure.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use super::of_file::Mutant;
use crate::judge::audit::Edit;
use crate::judge::languages::syntax::FaultKind;
use crate::judge::languages::{Outcome, Start, TestResult, dialect, function_name};
use crate::judge::reach::{PointKind, Reacher};
use crate::judge::verdict::{Judging, sort};

/// Tests in one of these classes of time keep their order, so that they can share their fixtures.
const CLASSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(500)];

/// A test that has passed with the change.
pub struct Test<'r> {
    pub trial: usize,
    pub start: &'r Start,
    pub result: &'r TestResult,
    pub took: Duration,
    /// The change adds or edits it.
    pub is_changed: bool,
}

pub struct Tests<'r> {
    pub all: Vec<Test<'r>>,
    by_file: HashMap<&'r str, Vec<usize>>,
    /// For runners that name no file: by their whole name, and by each of their titles.
    by_title: HashMap<String, Vec<usize>>,
    by_probe: HashMap<usize, Option<BTreeSet<usize>>>,
}

impl<'r> Tests<'r> {
    pub fn of(judging: &Judging<'r>) -> Self {
        let mut all = Vec::new();
        let mut seen = HashSet::new();
        for (at, trial) in judging.record.trials.iter().enumerate() {
            let run = &trial.runs.first;
            let usual = run.took / u32::try_from(run.counts().ran().max(1)).unwrap_or(u32::MAX);
            let mut changed = BTreeSet::new();
            for file in &judging.contents.audit.test_files {
                let tests = file.tests.iter().zip(sort(file, run.tests()).by_test);
                let results = tests
                    .filter(|(test, _)| test.edit != Edit::Unchanged)
                    .flat_map(|(_, results)| results);
                changed.extend(results.map(|result| &result.id));
            }
            for results in run.results() {
                let Some(start) = &results.start else {
                    continue;
                };
                for result in results
                    .tests
                    .iter()
                    .filter(|result| result.outcome == Outcome::Passed)
                {
                    // Each check may run it in another setting.
                    if seen.insert(&result.id) || trial.is_check() {
                        let took = result.millis.map_or(usual, Duration::from_millis);
                        all.push(Test {
                            trial: at,
                            start,
                            result,
                            took,
                            is_changed: changed.contains(&result.id),
                        });
                    }
                }
            }
        }
        let mut tests = Self {
            all,
            by_file: HashMap::new(),
            by_title: HashMap::new(),
            by_probe: HashMap::new(),
        };
        for (at, Test { result, .. }) in tests.all.iter().enumerate() {
            match &result.id.file {
                Some(file) => tests.by_file.entry(file).or_default().push(at),
                None => {
                    for title in result
                        .id
                        .titles
                        .iter()
                        .cloned()
                        .chain([result.id.titles.join("::")])
                    {
                        tests.by_title.entry(title).or_default().push(at);
                    }
                }
            }
        }
        tests
    }

    /// By their places among [`Self::all`]. `None` if caf does not know them all.
    pub fn reaching(&mut self, judging: &Judging, mutant: &Mutant) -> Option<Vec<usize>> {
        let probe = probe_of(judging, mutant).filter(|_| judging.reach.is_whole)?;
        if !self.by_probe.contains_key(&probe) {
            let found = self.named_by(judging.reach.hits.of(probe));
            self.by_probe.insert(probe, found);
        }
        let mut tests = Vec::from_iter(self.by_probe[&probe].clone()?);
        let changed_files = HashSet::<_>::from_iter(
            tests
                .iter()
                .map(|at| &self.all[*at])
                .filter(|test| test.is_changed)
                .map(|test| &test.result.id.file),
        );
        tests.sort_by_key(|at| {
            let Test { result, took, .. } = &self.all[*at];
            (
                CLASSES.partition_point(|most| most < took),
                !changed_files.contains(&result.id.file),
                &result.id.file,
            )
        });
        Some(tests).filter(|tests| !tests.is_empty())
    }

    fn named_by<'h>(&self, reachers: impl Iterator<Item = &'h Reacher>) -> Option<BTreeSet<usize>> {
        let mut found = BTreeSet::new();
        for of_file in Vec::from_iter(reachers).chunk_by(|one, next| one.file == next.file) {
            if of_file[0].file.is_empty() {
                for reacher in of_file {
                    found.extend(self.by_title.get(&reacher.name)?);
                }
                continue;
            }
            let files = self
                .by_file
                .iter()
                .filter(|(file, _)| of_file[0].may_be_in(file));
            let tests = Vec::from_iter(files.flat_map(|(_, tests)| tests).copied());
            tests.first()?;
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for at in &tests {
                let titles = &self.all[*at].result.id.titles;
                let own = titles.last().map_or("", String::as_str);
                for name in [own, function_name(own), &titles.join(" ")] {
                    by_name.entry(name.to_owned()).or_default().push(*at);
                }
            }
            // With no name, it was a fixture, or the loading of the file.
            for reacher in of_file {
                found.extend(by_name.get(&reacher.name).unwrap_or(&tests));
            }
        }
        Some(found)
    }

    /// The tests of its file in its run, if it has a file.
    pub fn beside(&self, test: usize) -> &[usize] {
        let Test { result, trial, .. } = &self.all[test];
        let of_file = result
            .id
            .file
            .as_deref()
            .and_then(|file| self.by_file.get(file));
        let mut by_run = of_file.into_iter().flat_map(|tests| {
            tests.chunk_by(|one, next| self.all[*one].trial == self.all[*next].trial)
        });
        by_run
            .find(|tests| self.all[tests[0]].trial == *trial)
            .unwrap_or_default()
    }

    pub fn time_of(&self, tests: &[usize]) -> Duration {
        tests.iter().map(|at| self.all[*at].took).sum()
    }

    /// Of those that reach a line, the one that is most about its function: by name, else a changed one.
    pub fn nearest(&self, reaching: &[usize], function: &str) -> Option<&Test<'r>> {
        let plain = |name: &str| name.to_lowercase().replace(['_', ' '], "");
        let function = plain(function);
        let tests = reaching.iter().map(|at| &self.all[*at]);
        tests.min_by_key(|test| {
            (
                function.is_empty() || !plain(&test.result.id.name()).contains(&function),
                !test.is_changed,
            )
        })
    }
}

/// That of its statement, or else of its function.
fn probe_of(judging: &Judging, mutant: &Mutant) -> Option<usize> {
    let points = &judging.contents.code_of(&mutant.file.path)?.points;
    let span = &mutant.fault.span;
    let dialect = dialect(&mutant.file.path);
    let entry = points.iter().find(|point| {
        matches!(point.kind, PointKind::Entry(_))
            && point.span.start < span.start
            && span.end <= point.span.end + 1
    });
    // Where tests share their modules, the first one to load a module or fill a cache is not the only one that uses it.
    let is_loaded_anew = !dialect.tests_are_functions;
    let keeps_result = regex!(
        r"(?m)^\s*(@[\w.]*(cache|memo)|global )|\b(OnceLock|OnceCell|get_or_init|[oO]nce\.Do)\b"
    );
    if !is_loaded_anew
        && entry.is_some_and(|entry| keeps_result.is_match(&mutant.file.after[entry.span.clone()]))
    {
        return None;
    }
    // Each choice of tests costs one run of the unchanged code, so a build for all mutants has one for a function.
    if dialect.switch.is_some() || mutant.fault.kind == FaultKind::Reverted {
        return Some(entry?.probe);
    }
    let statement = points
        .iter()
        .rfind(|point| point.kind == PointKind::Statement && point.span.contains(&span.start));
    Some(
        statement
            .filter(|_| entry.is_some() || is_loaded_anew)
            .or(entry)?
            .probe,
    )
}

/// The name of the changed function that it is in.
pub fn function_of<'r>(judging: &Judging<'r>, mutant: &Mutant) -> &'r str {
    let points = judging
        .contents
        .code_of(&mutant.file.path)
        .into_iter()
        .flat_map(|code| &code.points);
    let mut around = points.filter(|point| point.span.contains(&mutant.fault.span.start));
    let name = around.find_map(|point| match &point.kind {
        PointKind::Entry(name) => Some(&**name),
        _ => None,
    });
    name.unwrap_or_default()
}
