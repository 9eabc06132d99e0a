//! Gets the labs ready for mutants, makes sure that a result will mean something, and hands the mutants out.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::bench::{Bench, Terms, Unchanged};
use super::stage::{Fate, Suite, stages};
use super::tally::tally;
use crate::judge::context::Judge;
use crate::judge::evidence::{Mutants, WithoutChange};
use crate::judge::languages::syntax::FaultKind;
use crate::judge::mutants::{self, Mutant};
use crate::judge::set_up::set_up;
use crate::judge::trial::{OnBase, Trial};
use crate::judge::workspace::Side;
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
/// `trials` are the proofs that have a passing test.
pub fn try_mutants(
    judge: &Judge,
    trials: &[(&Trial, &OnBase)],
    suites: &[Suite],
    log: Option<PathBuf>,
) -> Result<Option<Mutants>> {
    let settings = &judge.config.agents.validator;
    let stages = stages(&judge.test_files, trials, suites, settings.mutant_budget);
    if settings.mutants == MutantMode::Off || stages.is_empty() {
        return Ok(None);
    }
    let mut all = mutants::of_change(&judge.sources, &settings.mutant_exclude);
    // Tests that pass with all of the change taken back say no more of a part, and a lone hunk is all of it.
    let shows_change = trials.iter().any(|(_, on_base)| on_base.whole != Ok(WithoutChange::Passes));
    let is_lone =
        matches!(&judge.sources[..], [file] if crate::judge::change::hunks(&file.before, &file.after).len() == 1);
    all.retain(|mutant| mutant.fault.kind != FaultKind::Reverted || (shows_change && !is_lone));
    if all.is_empty() {
        return Ok(None);
    }
    let deadline = Instant::now() + settings.mutant_budget;
    let terms = Terms { stages, deadline, most_memory: 0, needs_setup: false, usual_denials: Default::default() };
    let mut work = Work { judge, all: &all, fates: vec![Fate::NotRun; all.len()], terms, notes: Vec::new() };
    match level(judge.config.sandbox.mode)? {
        Level::Missing(_) => work.notes.push("caf runs mutants only in a sandbox, or with `sandbox.mode: off`".into()),
        level => work.carry_out(level == Level::Namespaces, log)?,
    }
    if work.fates.contains(&Fate::Denied) {
        work.notes.push("some reached for what caf's sandbox denies".into());
    }
    let Work { fates, mut notes, .. } = work;
    if Instant::now() >= deadline && fates.contains(&Fate::NotRun) {
        notes = vec![format!("`mutantBudget`, {:#}, ran out", jiff::SignedDuration::try_from(settings.mutant_budget)?)];
    }
    let too_slow =
        suites.iter().filter(|suite| !suite.is_quick(settings.mutant_budget)).map(|suite| redact(&suite.line));
    Ok(Some(tally(&all, &fates, notes, too_slow.collect())))
}

struct Work<'w, 'a> {
    judge: &'w Judge<'a>,
    all: &'w [Mutant<'w>],
    fates: Vec<Fate>,
    terms: Terms,
    notes: Vec<String>,
}

/// Labs are let go in the reverse of the order in which they were taken.
struct Twins<'a>(Vec<Judge<'a>>);

impl Drop for Twins<'_> {
    fn drop(&mut self) {
        while self.0.pop().is_some() {}
    }
}

impl<'a> Work<'_, 'a> {
    fn carry_out(&mut self, has_namespaces: bool, log: Option<PathBuf>) -> Result<()> {
        let (judge, twins) = (self.judge, self.twins(has_namespaces)?);
        let Some(bench) = ready(judge, log)? else {
            self.notes.push("the set-up failed when it ran again".into());
            return Ok(());
        };
        let mut labs = vec![bench];
        for twin in &twins.0 {
            labs.extend(ready(twin, None)?);
        }
        judge.progress.action("mutants: the unchanged code");
        // Tests that cannot run side by side show it here.
        if self.confirm(&labs)? || (labs.drain(1..).count() > 0 && self.confirm(&labs)?) {
            return self.hand_out(&labs);
        }
        let is_of_network = |denial: &Denial| matches!(denial, Denial::Host(_) | Denial::Socket(_));
        self.notes.push(match self.terms.usual_denials.iter().any(is_of_network) {
            true => "the tests need a server that is not among `services`, and mutants reach no other".into(),
            false => "the tests did not pass again on the unchanged code".into(),
        });
        Ok(())
    }

    /// Further labs, where there are cores for them, enough to do, and nothing that tests would share.
    fn twins(&self, has_namespaces: bool) -> Result<Twins<'a>> {
        let Judge { config, sources, test_files, .. } = self.judge;
        let shares = regex!(
            r"(?i)\b(listen|bind|serve_forever|localhost|playwright|postgres\w*|mysql|redis|django)\b|127\.0\.0\.1|/tmp/"
        );
        let may_share = !has_namespaces
            && (!config.services.is_empty()
                || sources.iter().any(|file| shares.is_match(&file.after))
                || test_files
                    .iter()
                    .any(|file| shares.is_match(&self.judge.change.text_after(self.judge.repo, &file.path))));
        let expected = self.terms.stages[0].took * u32::try_from(self.all.len()).unwrap_or(u32::MAX);
        let installs_nothing = config.install.is_empty() && self.judge.diff.installed.is_empty();
        let mut twins = Twins(Vec::new());
        let cores = thread::available_parallelism().map_or(1, usize::from);
        while !may_share && expected >= WORTH_A_LAB && twins.0.len() + 1 < cores.min(MOST_LABS).min(self.all.len() / 4)
        {
            let is_worth_it =
                |twin: &Judge| expected >= WORTH_A_COPY || installs_nothing || !twin.lab.area.snapshot().0.is_empty();
            let Some(twin) = self.judge.twin()?.filter(is_worth_it) else { break };
            twins.0.push(twin);
        }
        Ok(twins)
    }

    /// Runs the unchanged code in all labs at once. If it passes, that sets the limits.
    fn confirm(&mut self, labs: &[Bench]) -> Result<bool> {
        let compiled =
            self.all.iter().map(|mutant| mutant.file).filter(|file| regex!(r"\.(go|rs|java)$").is_match(&file.path));
        let compiled: BTreeMap<_, _> = compiled.map(|file| (file.path.as_str(), &file.after)).collect();
        // go knows text that it has built before.
        let touched: Vec<_> = compiled
            .into_iter()
            .map(|(path, text)| (path, format!("{text}\n// {}\n", jiff::Timestamp::now())))
            .collect();
        let (terms, touched) = (&self.terms, &touched);
        let found = thread::scope(|scope| {
            let threads: Vec<_> =
                labs.iter().map(|bench| scope.spawn(move || bench.try_unchanged(touched, terms))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a bench does not panic"))
                .collect::<Result<Vec<Unchanged>>>()
        })?;
        self.terms.usual_denials = found.iter().flat_map(|one| one.denials.clone()).collect();
        let slowest = |at: usize| found.iter().map(|one| one.times[at]).collect::<Option<Vec<_>>>()?.into_iter().max();
        let mut stages = Vec::new();
        for (at, stage) in self.terms.stages.iter().enumerate() {
            match slowest(at) {
                Some(took) => stages.push_mut(stage.clone()).took = took,
                None if stage.is_selection() => {}
                // It needs what mutants do not get, so it would catch every one.
                None if stage.is_check() && labs.len() == 1 => {}
                None => return Ok(false),
            }
        }
        self.terms.stages = stages;
        self.terms.most_memory =
            2 * found.iter().map(|one| one.peak_memory).max().unwrap_or(0) + SPARE_MEMORY * labs.len() as u64;
        Ok(true)
    }

    fn hand_out(&mut self, labs: &[Bench]) -> Result<()> {
        let (all, progress) = (self.all, self.judge.progress);
        let (mut is_loaded, (sender, finished)) = (BTreeMap::new(), mpsc::channel());
        let (mut idle, mut waiting) = (Vec::from_iter(0..labs.len()), all.iter().enumerate());
        thread::scope(|scope| {
            loop {
                let has_time = Instant::now() < self.terms.deadline;
                if let Some(&lab) = idle.last().filter(|_| has_time)
                    && let Some((at, mutant)) = waiting.next()
                {
                    let (path, bench) = (&mutant.file.path, &labs[lab]);
                    if !is_loaded.contains_key(path) {
                        is_loaded.insert(path, self.is_loaded(path, bench)?);
                    }
                    if !is_loaded[path] {
                        continue;
                    }
                    progress.action(&format!("mutant {} of {}: {path}:{}", at + 1, all.len(), mutant.line));
                    let (sender, terms) = (sender.clone(), self.terms.clone());
                    scope.spawn(move || sender.send((lab, at, bench.try_text(path, mutant.text(), &terms))));
                    idle.pop();
                } else if idle.len() < labs.len() {
                    let (lab, at, fate) = finished.recv()?;
                    self.fates[at] = fate?;
                    idle.push(lab);
                } else {
                    return anyhow::Ok(());
                }
            }
        })?;
        let unloaded = Vec::from_iter(is_loaded.into_iter().filter(|(_, is_loaded)| !is_loaded).map(|(path, _)| path));
        self.notes.extend(
            (!unloaded.is_empty()).then(|| format!("no test loads {}, or not the lab's copy", list(&unloaded))),
        );
        Ok(())
    }

    /// Whether the tests notice that the file is nonsense, at once or after `setup`.
    fn is_loaded(&mut self, path: &str, bench: &Bench) -> Result<bool> {
        loop {
            let fate = bench.try_text(path, NONSENSE.into(), &self.terms)?;
            if fate != Fate::Survived || self.terms.needs_setup || self.judge.config.setup.is_empty() {
                return Ok(matches!(fate, Fate::Caught | Fate::Unbuildable | Fate::Denied));
            }
            self.terms.needs_setup = true;
        }
    }
}

/// The lab with the change in it, unless its set-up fails.
fn ready<'a>(judge: &'a Judge<'a>, log: Option<PathBuf>) -> Result<Option<Bench>> {
    let (_, ran) = set_up(judge, Side::WithChange, judge.diff.head, &judge.uncommitted, log)?;
    ran.passed().then(|| Bench::of(judge)).transpose()
}
