//! One lab, as a thread sees it: a file is given other text, the stages run, and the file is put back.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::guard::Guard;
use super::stage::{Fate, Stage};
use crate::config::Config;
use crate::ecosystems::ECOSYSTEMS;
use crate::files::{self, names};
use crate::judge::plan::Planner;
use crate::judge::run::Executor;
use crate::judge::workspace::Workspace;
use crate::sandbox::Confinement;

/// A stage may take this many times as long as on the unchanged code, and then some.
const SLOWER: u32 = 3;
const SLACK: Duration = Duration::from_secs(2);

pub struct Bench {
    root: PathBuf,
    config: Config,
    confinement: Confinement,
}

/// What holds for every run.
#[derive(Clone)]
pub struct Terms {
    pub stages: Vec<Stage>,
    pub deadline: Instant,
    /// For all benches together.
    pub most_memory: u64,
    /// The tests use what `setup` builds, so it runs for each mutant.
    pub needs_setup: bool,
}

/// How the unchanged code did.
pub struct Unchanged {
    /// For each stage its time, or `None` if it cannot be used.
    pub times: Vec<Option<Duration>>,
    pub peak_memory: u64,
}

impl Bench {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let (root, config) = (workspace.root().to_owned(), workspace.executor().config.clone());
        Ok(Self { confinement: Confinement::for_lab(&config, &root)?, root, config })
    }

    /// `touched` are files with a harmless edit, so that the times include a build.
    pub fn try_unchanged(&self, touched: &[(&str, String)], terms: &Terms) -> Result<Unchanged> {
        let guard = Guard::new(terms.deadline, None, [&self.root, self.confinement.temp_dir()]);
        let time = |stage: &Stage| {
            let started = Instant::now();
            Ok((self.run(stage, &self.config, &guard)? == Some(Fate::Survived)).then(|| started.elapsed()))
        };
        let times = self.with_texts(touched, || terms.stages.iter().map(time).collect())?;
        Ok(Unchanged { times, peak_memory: guard.peak_memory.get() })
    }

    pub fn try_text(&self, path: &str, text: String, terms: &Terms) -> Result<Fate> {
        let guard = Guard::new(terms.deadline, Some(terms.most_memory), [&self.root, self.confinement.temp_dir()]);
        let fate = self.with_texts(&[(path, text)], || {
            for line in self.config.setup.iter().filter(|_| terms.needs_setup) {
                if !self
                    .executor(&self.config, &|| guard.is_out_of_time())
                    .run(&self.planner().shell(line), false)?
                    .exited_zero()
                {
                    return Ok(Fate::Unbuildable);
                }
            }
            let mut config = self.config.clone();
            for stage in &terms.stages {
                // The first stage's time has a build in it, which a later one may need as well.
                let limit = (stage.took + terms.stages[0].took * u32::from(stage.is_check())) * SLOWER + SLACK;
                config.agents.validator.timeout = limit.min(self.config.agents.validator.timeout);
                match self.run(stage, &config, &guard)? {
                    None | Some(Fate::Survived) => {}
                    Some(fate) => return Ok(fate),
                }
            }
            Ok(Fate::Survived)
        })?;
        Ok(if guard.is_out_of_time() { Fate::NotRun } else { fate })
    }

    fn run(&self, stage: &Stage, config: &Config, guard: &Guard) -> Result<Option<Fate>> {
        let Some(plan) = stage.plan(&self.planner()).filter(|_| !guard.is_out_of_time()) else { return Ok(None) };
        let run = self.executor(config, &|| guard.has_had_enough()).run(&plan, stage.verbatim)?;
        Ok(Some(stage.fate(&plan, &run)))
    }

    fn planner(&self) -> Planner<'_> {
        Planner { config: &self.config, root: &self.root, confinement: &self.confinement }
    }

    fn executor<'a>(&'a self, config: &'a Config, enough: &'a dyn Fn() -> bool) -> Executor<'a> {
        Executor { config, root: &self.root, confinement: &self.confinement, log: None, on_base: false, enough }
    }

    fn with_texts<T>(&self, texts: &[(&str, String)], run: impl FnOnce() -> Result<T>) -> Result<T> {
        let read = |path: &str| {
            fs::read(self.root.join(names::path(path))).with_context(|| format!("cannot read {path} in the lab"))
        };
        let originals = texts.iter().map(|(path, _)| read(path)).collect::<Result<Vec<_>>>()?;
        let result = texts.iter().try_for_each(|(path, text)| self.write(path, text.as_bytes())).and_then(|()| run());
        texts.iter().zip(originals).try_for_each(|((path, _), bytes)| self.write(path, &bytes))?;
        result
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let file = self.root.join(names::path(path));
        // A test may have left a link there, which would lead out of the lab.
        anyhow::ensure!(
            files::is_reachable(&self.root, path) && !file.is_symlink(),
            "a test removed or replaced {path} in the lab"
        );
        fs::write(&file, bytes).with_context(|| format!("cannot write {path} in the lab"))?;
        let beside = file.parent().into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let mut outdated = beside
            .filter_map(|folder| ECOSYSTEMS.iter().find_map(|ecosystem| ecosystem.outdated_in(&folder)))
            .flatten();
        outdated.try_for_each(|file| files::remove(&file))
    }
}
