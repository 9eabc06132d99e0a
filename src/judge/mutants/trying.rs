//! Chooses the mutants of a change, recalls or tries each, and sums up.

use std::collections::{BTreeMap, HashMap};
use std::sync::RwLock;
use std::time::Instant;

use anyhow::Result;

use super::attempt::Attempt;
use super::course::{Course, Courses};
use super::labs::Labs;
use super::memory::{Key, Memory};
use super::of_file::Mutant;
use super::order::of_change;
use super::questions::Questions;
use super::reaching::{Tests, function_of};
use super::stage::{SUITE_RUNS, Stage, is_among, may_show_change, stages, stages_in_doubt, suites};
use super::switch::Switches;
use super::tally::{Entry, notes, tally};
use super::worker::Task;
use crate::judge::change::hunks;
use crate::judge::evidence::TestRow;
use crate::judge::languages::syntax::{FaultKind, Statements};
use crate::judge::scenario::{ChangeLab, Tree, Trees};
use crate::judge::verdict::{FileFinding, Judging, TriedMutants, files};
use crate::sys::config::MutantMode;
use crate::sys::process::{interrupted, redact};
use crate::sys::sandbox::{Level, level};

/// `None` if they are turned off, or if there is no line to break or no test to notice. `chosen` is the id of the only
/// one to try. An error among them is only noted, since the verdict is finished by now.
pub fn try_all(
    change: &ChangeLab,
    trees: &mut Trees,
    judging: &Judging,
    tests: &[TestRow],
    chosen: Option<&str>,
) -> Result<Option<TriedMutants>> {
    let settings = &change.config.agents.validator;
    let mut answers = judging.record.answers.values().flatten();
    let has_tests =
        answers.any(|answer| answer.without.is_some()) || suites(judging).next().is_some();
    if settings.mutants == MutantMode::Off || !has_tests {
        return Ok(None);
    }
    let files = files(judging);
    let all = wanted(change, judging, tests, &files);
    if all.is_empty() {
        return Ok(None);
    }
    let budget = change.budget.get();
    let deadline = budget.cap(Instant::now() + settings.mutant_budget);
    let mut work = Work {
        change,
        judging,
        chosen,
        deadline,
        entries: all.iter().map(Entry::new).collect(),
        only_others_catch: false,
        old_tests_miss_too: false,
    };
    let hindrance = match work.carry_out(trees, &all, tests, &files) {
        Err(error) if interrupted().is_some() => return Err(error),
        Err(error) => Some(redact(&format!("caf could not go on with them: {error:#}"))),
        Ok(hindrance) => hindrance,
    };
    let Work {
        mut entries,
        only_others_catch,
        old_tests_miss_too,
        ..
    } = work;
    entries.retain(|entry| !only_others_catch || entry.mutant.fault.kind != FaultKind::Reverted);
    let has_untried = entries.iter().any(|entry| entry.attempt == Attempt::NotRun);
    let why_untried = match () {
        () if hindrance.is_some() || !has_untried => hindrance,
        () if chosen.is_some() => Some("`--mutant` chose another".into()),
        () if budget.is_spent() => Some("they did not fit the budget".into()),
        () if Instant::now() >= deadline => Some(format!(
            "`mutantBudget`, {:#}, ran out",
            jiff::SignedDuration::try_from(settings.mutant_budget)?
        )),
        () => return Ok(None),
    };
    let notes = why_untried.into_iter().chain(notes(&entries)).collect();
    Ok(Some(TriedMutants {
        only_others_catch,
        old_tests_miss_too,
        ..tally(&entries, notes, chosen)
    }))
}

/// Those on the lines that a test may run.
fn wanted<'r>(
    change: &ChangeLab,
    judging: &Judging<'r>,
    tests: &[TestRow],
    files: &[FileFinding],
) -> Vec<Mutant<'r>> {
    let contents = judging.contents;
    let mut all = of_change(
        &contents.files,
        &change.config.agents.validator.mutant_exclude,
    );
    // Tests that pass with all of the change taken back say no more of a part, and a lone hunk is all of it.
    let sources = Vec::from_iter(contents.files.iter().filter(|file| file.is_code()));
    let is_lone = matches!(sources[..], [file] if hunks(&file.before, &file.after).len() == 1);
    let is_shown = may_show_change(judging, tests);
    let reverts = !is_lone && is_shown;
    all.retain(|mutant| !(mutant.is_minor && is_shown));
    let by_path = BTreeMap::from_iter(files.iter().map(|file| (&file.row.path, file)));
    all.retain(|mutant| {
        (mutant.fault.kind != FaultKind::Reverted || reverts)
            && !by_path[&mutant.file.path].is_never_run(mutant.line)
    });
    all
}

struct Work<'w, 'a> {
    change: &'w ChangeLab<'a>,
    judging: &'w Judging<'w>,
    chosen: Option<&'w str>,
    deadline: Instant,
    /// One for each mutant.
    entries: Vec<Entry<'w>>,
    only_others_catch: bool,
    old_tests_miss_too: bool,
}

/// `keys` and `courses` have one for each mutant.
#[derive(Default)]
struct Sorted<'w> {
    keys: Vec<Key>,
    courses: Vec<Course>,
    /// The places of those to try.
    waiting: Vec<usize>,
    switches: Switches<'w>,
}

impl<'w> Work<'w, '_> {
    /// Returns why no mutant can be tried, if that is so.
    fn carry_out(
        &mut self,
        trees: &mut Trees,
        all: &'w [Mutant<'w>],
        rows: &[TestRow],
        files: &[FileFinding],
    ) -> Result<Option<String>> {
        let Self {
            change, judging, ..
        } = *self;
        let level = level(change.config.sandbox.mode)?;
        if let Level::Missing(_) = level {
            return Ok(Some(
                "caf runs mutants only in a sandbox, or with `sandbox.mode: off`".into(),
            ));
        }
        if let Some(reason) = trees.switch_to(Tree::Change)? {
            return Ok(Some(reason.to_string()));
        }
        let planner = trees.planner();
        let budget = change.config.agents.validator.mutant_budget;
        let general = stages(judging, &planner, budget);
        let mut tests = Tests::of(judging);
        let mut memory = Memory::open(change, judging, &tests);
        let mut courses = Courses::new(judging, &planner, budget / SUITE_RUNS);
        let Sorted {
            keys,
            waiting,
            courses: of_mutants,
            switches,
        } = self.sort(all, rows, &mut tests, &memory, &mut courses, &general);
        let loaded = files
            .iter()
            .filter(|file| !file.reached.is_empty() && change.config.setup.is_empty());
        let task = Task {
            all,
            courses: of_mutants,
            servers: courses.servers(&tests),
            general,
            loaded: loaded.map(|file| &*file.row.path).collect(),
            deadline: self.deadline,
            turns: RwLock::default(),
        };
        let tried = self.run(&task, &waiting, switches, level == Level::Namespaces);
        for at in &waiting {
            memory.note(&keys[*at], &self.entries[*at].attempt);
        }
        memory.save();
        tried?;
        let questions = Questions {
            change,
            task: &task,
            entries: &self.entries,
        };
        self.only_others_catch = questions
            .only_others_catch(&stages_in_doubt(judging, &planner, rows).unwrap_or_default())?;
        self.old_tests_miss_too = questions.old_tests_miss_too(judging, &planner)?;
        let is_too_slow = task.general.is_empty()
            && suites(judging).next().is_some()
            && self
                .entries
                .iter()
                .any(|entry| entry.attempt == Attempt::NotRun)
            && Instant::now() < self.deadline
            && self.chosen.is_none();
        Ok(is_too_slow.then(|| "the tests that reach them are too slow for `mutantBudget`".into()))
    }

    /// Recalls the mutants that it can, and works out how each of the others would meet its tests.
    fn sort(
        &mut self,
        all: &'w [Mutant<'w>],
        rows: &[TestRow],
        tests: &mut Tests<'w>,
        memory: &Memory,
        courses: &mut Courses<'_, 'w>,
        general: &[Stage],
    ) -> Sorted<'w> {
        let judging = self.judging;
        let mut sorted = Sorted::default();
        let mut statements = HashMap::new();
        let showing = rows.iter().find(|row| row.shows_change());
        for (at, (mutant, entry)) in all.iter().zip(&mut self.entries).enumerate() {
            let file = mutant.file;
            let statements = statements.entry(&file.path).or_insert_with(|| {
                Statements::of(&file.path, &file.after, &HashMap::new()).unwrap_or_default()
            });
            let reaching = tests.reaching(judging, mutant);
            let key = sorted
                .keys
                .push_mut(memory.key(mutant, statements, reaching.as_deref()));
            let nearest = reaching
                .as_ref()
                .and_then(|reaching| tests.nearest(reaching, function_of(judging, mutant)));
            entry.nearest_test = nearest
                .map(|test| redact(&test.result.id.title()))
                .or_else(|| showing.map(TestRow::title));
            let is_chosen = self.chosen == Some(&mutant.id);
            let recalled = memory.recall(key).filter(|_| !is_chosen);
            let is_waiting = recalled.is_none() && (is_chosen || self.chosen.is_none());
            entry.is_remembered = recalled.is_some();
            entry.attempt = recalled.unwrap_or(Attempt::NotRun);
            let course = reaching
                .as_ref()
                .map(|reaching| courses.of(mutant, statements, tests, reaching, is_waiting));
            entry.too_slow = too_slow(judging, course.as_ref(), general);
            if is_waiting && (course.is_some() || !general.is_empty()) {
                sorted.switches.add(at, mutant, statements);
                sorted.waiting.push(at);
            }
            sorted.courses.push(course.unwrap_or_default());
        }
        // A mutant with no switch needs a build of its own, and then the others would need theirs again.
        sorted
            .waiting
            .sort_by_cached_key(|at| !sorted.switches.has(*at));
        sorted
    }

    fn run<'t>(
        &mut self,
        task: &'t Task<'t>,
        waiting: &[usize],
        switches: Switches<'t>,
        has_namespaces: bool,
    ) -> Result<()> {
        let Self {
            change, judging, ..
        } = *self;
        if !waiting.is_empty() {
            let labs = Labs::open(change, judging.contents, task, waiting, has_namespaces)?;
            let mut done = 0;
            change
                .progress
                .action(&format!("mutants: {} to try", waiting.len()));
            let handed_out = labs.hand_out(task, waiting, switches, &mut |at, attempt| {
                done += 1;
                let Mutant { file, line, .. } = task.all[at];
                change.progress.action(&format!(
                    "mutant {done} of {}: {}:{line}",
                    waiting.len(),
                    file.path
                ));
                self.entries[at].attempt = attempt;
            });
            labs.all.iter().try_for_each(|lab| lab.close())?;
            handed_out?;
        }
        Ok(())
    }
}

/// The checks that may catch a mutant, and that it does not meet whole.
fn too_slow(judging: &Judging, course: Option<&Course>, general: &[Stage]) -> Vec<String> {
    let trials = match course {
        Some(course) => {
            Vec::from_iter(course.too_slow.iter().map(|at| &judging.record.trials[*at]))
        }
        None => suites(judging)
            .filter(|suite| !is_among(suite, general))
            .collect(),
    };
    trials
        .iter()
        .map(|trial| redact(&trial.runs.first.line))
        .collect()
}
