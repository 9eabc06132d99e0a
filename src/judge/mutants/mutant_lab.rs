//! One lab, as a thread sees it: a file is given other text, the stages run, and the lab is put back.

use super::stage::{MutantResult, Need, Stage};
use crate::judge::scenario::{ChangeLab, Executor, Planner, ServiceFault, write_in_lab};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::guard::Guard;
use crate::sys::config::Config;
use crate::sys::files::paths::clear_way_to;
use crate::sys::files::{self, names};
use crate::sys::lab::Area;
use crate::sys::sandbox::{Confinement, Denial, Work};

/// A stage may take this many times as long as on the unchanged code, and then some.
const SLOWER: u32 = 3;
const SLACK: Duration = Duration::from_secs(2);

pub struct MutantLab {
    area: Arc<Area>,
    config: Config,
    confinement: Confinement,
    services_lock: PathBuf,
}

/// What holds for every run.
#[derive(Clone)]
pub struct Limits {
    pub stages: Vec<Stage>,
    pub deadline: Instant,
    /// For all labs together.
    pub most_memory: u64,
    /// The tests use what `setup` builds, so it runs for each mutant.
    pub needs_setup: bool,
    /// The unchanged code meets these too.
    pub usual_denials: BTreeSet<Denial>,
}

/// How the unchanged code did.
pub struct Unchanged {
    /// For each stage its time, or `None` if it cannot be used.
    pub times: Vec<Option<Duration>>,
    pub peak_memory: u64,
    pub denials: BTreeSet<Denial>,
}

/// Tracked files, each with the text that it is given.
type Texts<'t> = [(&'t str, String)];

impl MutantLab {
    /// The lab must hold the change, set up.
    pub fn of(change: &ChangeLab) -> Result<Self> {
        change.lab.distrust_builds()?;
        Ok(Self {
            area: change.lab.area.clone(),
            config: change.config.clone(),
            confinement: change.confinement(Work::Mutant)?,
            services_lock: change.services_lock.clone(),
        })
    }

    /// `touched` are files with a harmless edit, so that the times include a build.
    pub fn try_unchanged(&self, touched: &Texts, limits: &Limits) -> Result<Unchanged> {
        let guard = Guard::new(limits.deadline, None, self.area.root());
        let mut times = Vec::new();
        let mut denials = BTreeSet::new();
        self.with_texts(touched, || {
            for stage in &limits.stages {
                if stage.need == Need::InPlaceOfPrevious
                    && times.last().is_some_and(Option::is_some)
                {
                    times.push(None);
                    continue;
                }
                let started = Instant::now();
                let (result, denied) = self.run(stage, touched, &self.config, &guard)?.unzip();
                times.push((result == Some(MutantResult::Survived)).then(|| started.elapsed()));
                denials.extend(denied.into_iter().flatten());
            }
            Ok(())
        })?;
        Ok(Unchanged {
            times,
            peak_memory: guard.peak_memory.get(),
            denials,
        })
    }

    pub fn try_text(&self, path: &str, text: String, limits: &Limits) -> Result<MutantResult> {
        let guard = Guard::new(limits.deadline, Some(limits.most_memory), self.area.root());
        let texts = [(path, text)];
        let result = self.with_texts(&texts, || {
            if limits.needs_setup && !self.set_up(path, &guard)? {
                return Ok(MutantResult::Unbuildable);
            }
            let mut config = self.config.clone();
            for stage in &limits.stages {
                // The first stage's time has a build in it, which a later one may need as well.
                let limit = (stage.took
                    + limits.stages[0].took * u32::from(stage.need == Need::Suite))
                    * SLOWER
                    + SLACK;
                config.agents.validator.timeout = limit.min(self.config.agents.validator.timeout);
                match self.run(stage, &texts, &config, &guard)? {
                    None | Some((MutantResult::Survived, _)) => {}
                    Some((_, denials)) if !denials.is_subset(&limits.usual_denials) => {
                        return Ok(MutantResult::Denied);
                    }
                    Some((result, _)) => return Ok(result),
                }
            }
            Ok(MutantResult::Survived)
        })?;
        Ok(if guard.is_out_of_time() {
            MutantResult::NotRun
        } else {
            result
        })
    }

    /// Returns whether it passed. What it builds stays for the stages of this mutant.
    fn set_up(&self, path: &str, guard: &Guard) -> Result<bool> {
        for line in &self.config.setup {
            let executor = Executor {
                services_lock: None,
                ..self.executor(&self.config, &|| false)
            };
            let run = Executor {
                enough: &|| guard.is_out_of_time(),
                ..executor
            }
            .run(&self.planner().shell(line).unheard())?
            .0;
            if !run.exited_zero() {
                return Ok(false);
            }
        }
        self.area.keep_as_it_is(&[path]).map(|_| true)
    }

    /// With what the sandbox denied it. `None` if it did not run.
    fn run(
        &self,
        stage: &Stage,
        texts: &Texts,
        config: &Config,
        guard: &Guard,
    ) -> Result<Option<(MutantResult, BTreeSet<Denial>)>> {
        self.write(texts)?;
        let Some(plan) = stage
            .plan(&self.planner())
            .filter(|_| !guard.is_out_of_time())
        else {
            return Ok(None);
        };
        let run = self.executor(config, &|| guard.has_had_enough()).run(&plan);
        self.area
            .put_back(&Vec::from_iter(texts.iter().map(|(path, _)| *path)))?;
        match run {
            Ok((run, _)) => Ok(Some((stage.result(&plan, &run), run.denials))),
            // It may be made of the code that was broken, and no test has noticed anything.
            Err(error) if error.is::<ServiceFault>() => {
                Ok(Some((MutantResult::Unbuildable, BTreeSet::new())))
            }
            Err(error) => Err(error),
        }
    }

    fn planner(&self) -> Planner<'_> {
        Planner {
            config: &self.config,
            root: self.area.root(),
            environment: self.confinement.environment(),
        }
    }

    fn executor<'a>(&'a self, config: &'a Config, enough: &'a dyn Fn() -> bool) -> Executor<'a> {
        Executor {
            config,
            root: self.area.root(),
            confinement: &self.confinement,
            log: None,
            on_base: false,
            enough,
            services_lock: Some(&self.services_lock),
            watched: false,
        }
    }

    fn with_texts<T>(&self, texts: &Texts, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let (snapshot, _) = self.area.snapshot();
        let result = self.write(texts).and_then(|()| run());
        texts.iter().try_for_each(|(path, _)| {
            files::remove(&clear_way_to(self.area.root(), &names::path(path))?)
        })?;
        self.area.put_back(&[])?;
        if self.area.snapshot().0 != snapshot {
            self.area.switch_to(&snapshot)?;
        }
        result
    }

    fn write(&self, texts: &Texts) -> Result<()> {
        texts
            .iter()
            .try_for_each(|(path, text)| write_in_lab(self.area.root(), path, text.as_bytes()))
    }
}
