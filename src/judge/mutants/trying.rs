//! Gets the labs ready for mutants, makes sure that a result will mean something, and hands the mutants out.

use super::mutant_lab::{Limits, MutantLab, Unchanged};
use super::of_file::Mutant;
use super::order::of_change;
use super::stage::{
    MutantResult, Need, Stage, is_among, may_show_change, stages, stages_in_doubt, suites,
};
use super::tally::{by_file, tally};
use crate::judge::contents::Contents;
use crate::judge::evidence::TestRow;
use crate::judge::languages::dialect;
use crate::judge::scenario::{ChangeLab, Tree, Trees, set_up_change};
use crate::judge::verdict::{Judging, TriedMutants, files};
use crate::sys::process::interrupted;
use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::judge::languages::syntax::FaultKind;
use crate::sys::config::MutantMode;
use crate::sys::process::redact;
use crate::sys::sandbox::{Denial, Level, level};
use crate::sys::text::list;

/// No language can load it.
const NONSENSE: &str = ")]} caf: do the tests load this file? {[(\n";
const SPARE_MEMORY: u64 = 1 << 30;
const MOST_LABS: usize = 4;
/// With less to do, a further lab is not worth its set-up, or its first copy of the dependencies.
const WORTH_A_LAB: Duration = Duration::from_secs(4);
const WORTH_A_COPY: Duration = Duration::from_secs(15);

/// `None` if they are turned off, or if there is no line to break or no test to notice.
/// An error among them is only noted, since the verdict is finished by now.
pub fn try_all(
    change: &ChangeLab,
    trees: &mut Trees,
    judging: &Judging,
    tests: &[TestRow],
) -> Result<Option<TriedMutants>> {
    let settings = &change.config.agents.validator;
    let has_tests = judging
        .record
        .answers
        .values()
        .flatten()
        .any(|answer| answer.without.is_some())
        || suites(judging).next().is_some();
    if settings.mutants == MutantMode::Off || !has_tests {
        return Ok(None);
    }
    let contents = judging.contents;
    let mut all = of_change(&contents.files, &settings.mutant_exclude);
    // Tests that pass with all of the change taken back say no more of a part, and a lone hunk is all of it.
    let sources = Vec::from_iter(contents.files.iter().filter(|file| file.is_code()));
    let is_lone = matches!(sources[..], [file] if crate::judge::change::hunks(&file.before, &file.after).len() == 1);
    let reverts = !is_lone && may_show_change(judging, tests);
    all.retain(|mutant| mutant.fault.kind != FaultKind::Reverted || reverts);
    let files = files(judging);
    let by_path = BTreeMap::from_iter(files.iter().map(|file| (&file.row.path, file)));
    all.retain(|mutant| !by_path[&mutant.file.path].is_never_run(mutant.line));
    if all.is_empty() {
        return Ok(None);
    }
    let budget = change.budget.get();
    let deadline = budget.cap(Instant::now() + settings.mutant_budget);
    let limits = Limits {
        stages: Vec::new(),
        deadline,
        most_memory: 0,
        needs_setup: false,
        usual_denials: Default::default(),
    };
    // Where `setup` builds something, the tests may use that and not the file.
    let loaded = files
        .iter()
        .filter(|file| !file.reached.is_empty() && change.config.setup.is_empty());
    let mut work = Work {
        change,
        contents,
        all: &all,
        results: vec![MutantResult::NotRun; all.len()],
        limits,
        notes: Vec::new(),
        is_loaded: loaded.map(|file| (file.row.path.clone(), true)).collect(),
        too_slow: Vec::new(),
        only_others_catch: false,
    };
    match work.carry_out(trees, judging, tests) {
        Ok(()) if work.limits.stages.is_empty() && work.notes.is_empty() => return Ok(None),
        Ok(()) => {}
        Err(error) if interrupted().is_some() => return Err(error),
        Err(error) => work
            .notes
            .push(redact(&format!("caf could not go on with them: {error:#}"))),
    }
    if work.results.contains(&MutantResult::Denied) {
        work.notes
            .push("some reached for what caf's sandbox denies".into());
    }
    let Work {
        results,
        mut notes,
        too_slow,
        only_others_catch,
        ..
    } = work;
    if budget.is_spent() && results.contains(&MutantResult::NotRun) {
        notes = vec!["they did not fit the budget".into()];
    } else if Instant::now() >= deadline && results.contains(&MutantResult::NotRun) {
        notes = vec![format!(
            "`mutantBudget`, {:#}, ran out",
            jiff::SignedDuration::try_from(settings.mutant_budget)?
        )];
    }
    let tried = all.into_iter().zip(results);
    let (all, results): (Vec<_>, Vec<_>) = tried
        .filter(|(mutant, _)| !only_others_catch || mutant.fault.kind != FaultKind::Reverted)
        .unzip();
    Ok(Some(TriedMutants {
        all: tally(&all, &results, notes, too_slow),
        by_file: by_file(&all, &results),
        only_others_catch,
    }))
}

struct Work<'w, 'a> {
    change: &'w ChangeLab<'a>,
    contents: &'w Contents,
    all: &'w [Mutant<'w>],
    results: Vec<MutantResult>,
    limits: Limits,
    notes: Vec<String>,
    /// The checks that no mutant meets.
    too_slow: Vec<String>,
    /// By path, as far as that is known.
    is_loaded: BTreeMap<String, bool>,
    only_others_catch: bool,
}

/// Labs are let go in the reverse of the order in which they were taken.
struct SpareLabs<'a>(Vec<ChangeLab<'a>>);

impl Drop for SpareLabs<'_> {
    fn drop(&mut self) {
        while self.0.pop().is_some() {}
    }
}

impl<'a> Work<'_, 'a> {
    fn carry_out(&mut self, trees: &mut Trees, judging: &Judging, tests: &[TestRow]) -> Result<()> {
        let config = self.change.config;
        let level = level(config.sandbox.mode)?;
        if let Level::Missing(_) = level {
            self.notes
                .push("caf runs mutants only in a sandbox, or with `sandbox.mode: off`".into());
            return Ok(());
        }
        if let Some(reason) = trees.switch_to(Tree::Change)? {
            self.notes.push(reason.to_string());
            return Ok(());
        }
        self.limits.stages = stages(
            judging,
            &trees.planner(),
            config.agents.validator.mutant_budget,
        );
        let too_slow = suites(judging).filter(|suite| !is_among(suite, &self.limits.stages));
        self.too_slow = too_slow
            .map(|suite| redact(&suite.runs.first.line))
            .collect();
        if self.limits.stages.is_empty() {
            self.notes.extend(
                suites(judging)
                    .next()
                    .map(|_| "the tests that reach them are too slow for `mutantBudget`".into()),
            );
            return Ok(());
        }
        let spares = self.spares(level == Level::Namespaces)?;
        let mut labs = vec![MutantLab::of(self.change)?];
        for spare in &spares.0 {
            if set_up_change(spare, None)?.passed() {
                labs.push(MutantLab::of(spare)?);
            }
        }
        self.change.progress.action("mutants: the unchanged code");
        // Tests that cannot run side by side show it here.
        if self.confirm(&labs)? || (labs.drain(1..).count() > 0 && self.confirm(&labs)?) {
            self.hand_out(&labs)?;
            if let Some(stages) = stages_in_doubt(judging, &trees.planner(), tests) {
                self.only_others_catch = self.miss_all(stages, &labs[0])?;
            }
            return Ok(());
        }
        let is_of_network = |denial: &Denial| matches!(denial, Denial::Host(_) | Denial::Socket(_));
        self.notes
            .push(match self.limits.usual_denials.iter().any(is_of_network) {
            true => {
                "the tests need a server that is not among `services`, and mutants reach no other"
                    .into()
            }
            false => "the tests did not pass again on the unchanged code".into(),
        });
        Ok(())
    }

    /// Further labs, where there are cores for them, enough to do, and nothing that tests would share.
    fn spares(&self, has_namespaces: bool) -> Result<SpareLabs<'a>> {
        let config = self.change.config;
        let shares = regex!(
            r"(?i)\b(listen|bind|serve_forever|localhost|playwright|postgres\w*|mysql|redis|django)\b|127\.0\.0\.1|/tmp/"
        );
        let may_share = !has_namespaces
            && (!config.services.is_empty()
                || self
                    .contents
                    .files
                    .iter()
                    .any(|file| file.is_code() && shares.is_match(&file.after))
                || self.contents.audit.test_files.iter().any(|file| {
                    shares.is_match(&self.change.ends.text_after(self.change.repo, &file.path))
                }));
        let expected =
            self.limits.stages[0].took * u32::try_from(self.all.len()).unwrap_or(u32::MAX);
        let installs_nothing = config.install.is_empty() && self.change.diff.installed.is_empty();
        let mut spares = SpareLabs(Vec::new());
        let cores = thread::available_parallelism().map_or(1, usize::from);
        while !may_share
            && expected >= WORTH_A_LAB
            && spares.0.len() + 1 < cores.min(MOST_LABS).min(self.all.len() / 4)
        {
            let is_worth_it = |spare: &ChangeLab| {
                expected >= WORTH_A_COPY
                    || installs_nothing
                    || !spare.lab.area.snapshot().0.is_empty()
            };
            let Some(spare) = self.change.spare()?.filter(is_worth_it) else {
                break;
            };
            spares.0.push(spare);
        }
        Ok(spares)
    }

    /// Runs the unchanged code in all labs at once. If it passes, that sets the limits.
    fn confirm(&mut self, labs: &[MutantLab]) -> Result<bool> {
        let compiled = self
            .all
            .iter()
            .map(|mutant| mutant.file)
            .filter(|file| dialect(&file.path).is_compiled);
        let compiled: BTreeMap<_, _> = compiled
            .map(|file| (file.path.as_str(), &file.after))
            .collect();
        // go knows text that it has built before.
        let touched: Vec<_> = compiled
            .into_iter()
            .map(|(path, text)| (path, format!("{text}\n// {}\n", jiff::Timestamp::now())))
            .collect();
        let (limits, touched) = (&self.limits, &touched);
        let found = thread::scope(|scope| {
            let threads: Vec<_> = labs
                .iter()
                .map(|mutant_lab| scope.spawn(move || mutant_lab.try_unchanged(touched, limits)))
                .collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a lab does not panic"))
                .collect::<Result<Vec<Unchanged>>>()
        })?;
        self.limits.usual_denials = found.iter().flat_map(|one| one.denials.clone()).collect();
        let slowest = |at: usize| {
            found
                .iter()
                .map(|one| one.times[at])
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .max()
        };
        let mut stages = Vec::new();
        for (at, stage) in self.limits.stages.iter().enumerate() {
            match (slowest(at), stage.need) {
                (Some(took), _) => stages.push_mut(stage.clone()).took = took,
                (None, Need::Shortcut) => {}
                (None, Need::InPlaceOfPrevious) if slowest(at - 1).is_some() => {}
                // It needs what mutants do not get, so it would catch every one.
                (None, Need::Suite) if labs.len() == 1 => {}
                (None, _) => return Ok(false),
            }
        }
        if stages.is_empty() {
            return Ok(false);
        }
        self.limits.stages = stages;
        self.limits.most_memory = 2 * found.iter().map(|one| one.peak_memory).max().unwrap_or(0)
            + SPARE_MEMORY * labs.len() as u64;
        Ok(true)
    }

    fn hand_out(&mut self, labs: &[MutantLab]) -> Result<()> {
        let (all, progress) = (self.all, self.change.progress);
        let mut is_loaded = std::mem::take(&mut self.is_loaded);
        let (sender, finished) = mpsc::channel();
        let (mut idle, mut waiting) = (Vec::from_iter(0..labs.len()), all.iter().enumerate());
        thread::scope(|scope| {
            loop {
                let has_time = Instant::now() < self.limits.deadline;
                if let Some(&lab) = idle.last().filter(|_| has_time)
                    && let Some((at, mutant)) = waiting.next()
                {
                    let (path, mutant_lab) = (&mutant.file.path, &labs[lab]);
                    if !is_loaded.contains_key(path) {
                        is_loaded.insert(path.clone(), self.is_loaded(path, mutant_lab)?);
                    }
                    if !is_loaded[path] {
                        continue;
                    }
                    progress.action(&format!(
                        "mutant {} of {}: {path}:{}",
                        at + 1,
                        all.len(),
                        mutant.line
                    ));
                    let (sender, limits) = (sender.clone(), self.limits.clone());
                    scope.spawn(move || {
                        sender.send((lab, at, mutant_lab.try_text(path, mutant.text(), &limits)))
                    });
                    idle.pop();
                } else if idle.len() < labs.len() {
                    let (lab, at, result) = finished.recv()?;
                    self.results[at] = result?;
                    idle.push(lab);
                } else {
                    return anyhow::Ok(());
                }
            }
        })?;
        let unloaded = Vec::from_iter(
            is_loaded
                .into_iter()
                .filter(|(_, is_loaded)| !is_loaded)
                .map(|(path, _)| path),
        );
        self.notes.extend(
            (!unloaded.is_empty())
                .then(|| format!("no test loads {}, or not the lab's copy", list(&unloaded))),
        );
        Ok(())
    }

    /// Whether every mutant that was caught gets past these stages.
    fn miss_all(&self, stages: Vec<Stage>, lab: &MutantLab) -> Result<bool> {
        if self.results.contains(&MutantResult::NotRun) {
            return Ok(false);
        }
        let limits = Limits {
            stages,
            ..self.limits.clone()
        };
        for (mutant, result) in self.all.iter().zip(&self.results) {
            if *result == MutantResult::Caught
                && lab.try_text(&mutant.file.path, mutant.text(), &limits)?
                    != MutantResult::Survived
            {
                return Ok(false);
            }
        }
        Ok(self.results.contains(&MutantResult::Caught))
    }

    /// Whether the tests notice that the file is nonsense, at once or after `setup`.
    fn is_loaded(&mut self, path: &str, mutant_lab: &MutantLab) -> Result<bool> {
        loop {
            let result = mutant_lab.try_text(path, NONSENSE.into(), &self.limits)?;
            if result != MutantResult::Survived
                || self.limits.needs_setup
                || self.change.config.setup.is_empty()
            {
                return Ok(matches!(
                    result,
                    MutantResult::Caught | MutantResult::Unbuildable | MutantResult::Denied
                ));
            }
            self.limits.needs_setup = true;
        }
    }
}
