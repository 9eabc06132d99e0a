//! One lab, as a thread sees it: its files are given other texts, a stage runs, and the lab is put back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::attempt::Attempt;
use super::guard::Guard;
use super::stage::Stage;
use crate::judge::scenario::{
    ChangeLab, Executor, Planner, ServiceFault, Transcript, write_in_lab,
};
use crate::sys::config::Config;
use crate::sys::files::paths::clear_way_to;
use crate::sys::files::{self, names};
use crate::sys::lab::Area;
use crate::sys::process::Family;
use crate::sys::sandbox::{Confinement, Denial, Work};

/// It says which mutant a build with switches runs. No tool looks there, and the lab throws it away.
const CHOICE_FILE: &str = ".git/caf-mutant";

pub struct MutantLab {
    area: Arc<Area>,
    pub config: Config,
    pub confinement: Confinement,
    services_lock: PathBuf,
    /// What the lab was put back to at first.
    snapshot: String,
    /// The change's text of each file that may be given another.
    originals: BTreeMap<String, String>,
}

/// How the lab differs from the change for one run.
#[derive(Clone, Default)]
pub struct Edit {
    pub texts: Vec<(String, String)>,
    /// For texts with switches.
    pub choice: Option<String>,
}

pub struct Ran {
    pub attempt: Attempt,
    pub denials: BTreeSet<Denial>,
    pub output: Arc<Transcript>,
}

impl Edit {
    pub fn of(path: &str, text: String) -> Self {
        Self {
            texts: vec![(path.into(), text)],
            choice: None,
        }
    }
}

impl MutantLab {
    /// The lab must hold the change, set up.
    pub fn of(change: &ChangeLab, originals: BTreeMap<String, String>) -> Result<Self> {
        change.lab.distrust_builds()?;
        Ok(Self {
            area: change.lab.area.clone(),
            config: change.config.clone(),
            confinement: change.confinement(Work::Mutant)?,
            services_lock: change.services_lock.clone(),
            snapshot: change.lab.area.snapshot().0,
            originals,
        })
    }

    pub fn root(&self) -> &Path {
        self.area.root()
    }

    pub fn choice_file(&self) -> String {
        self.root().join(CHOICE_FILE).display().to_string()
    }

    /// A file that is as wanted already is left alone, so that nothing is built twice.
    pub fn write(&self, edit: &Edit) -> Result<()> {
        for (path, original) in &self.originals {
            let edited = edit.texts.iter().find(|(edited, _)| edited == path);
            write_in_lab(
                self.root(),
                path,
                edited.map_or(original, |(_, text)| text).as_bytes(),
            )?;
        }
        edit.choice
            .iter()
            .try_for_each(|choice| write_in_lab(self.root(), CHOICE_FILE, choice.as_bytes()))
    }

    /// Drops what a run has written.
    pub fn put_back(&self) -> Result<()> {
        self.area.put_back(&self.spared()).map(drop)
    }

    fn spared(&self) -> Vec<&str> {
        self.originals.keys().map(String::as_str).collect()
    }

    /// Runs `setup` on the edited files, and returns whether it passed. What it builds stays until [`Self::drop_builds`].
    pub fn set_up(&self, edit: &Edit, guard: &Guard) -> Result<bool> {
        self.write(edit)?;
        for line in self.config.setup.iter() {
            let enough = |family| guard.has_had_enough(family);
            let executor = Executor {
                services_lock: None,
                ..self.executor(&enough)
            };
            if !executor
                .run(&self.planner().shell(line).unheard())?
                .0
                .exited_zero()
            {
                return self.put_back().map(|()| false);
            }
        }
        self.area.keep_as_it_is(&self.spared()).map(|_| true)
    }

    pub fn drop_builds(&self) -> Result<()> {
        if self.area.snapshot().0 == self.snapshot {
            Ok(())
        } else {
            self.area.switch_to(&self.snapshot)
        }
    }

    pub fn run(&self, stage: &Stage, edit: &Edit, guard: &Guard) -> Result<Ran> {
        let without_run = |attempt| Ran {
            attempt,
            denials: BTreeSet::new(),
            output: Arc::default(),
        };
        let Some(plan) = stage
            .plan(&self.planner())
            .filter(|_| !guard.is_out_of_time())
        else {
            return Ok(without_run(Attempt::NotRun));
        };
        self.write(edit)?;
        let run = self
            .executor(&|family| guard.has_had_enough(family))
            .run(&plan);
        self.put_back()?;
        match run {
            Ok((run, _)) if run.timed_out() && guard.is_out_of_time() => {
                Ok(without_run(Attempt::NotRun))
            }
            Ok((run, _)) => Ok(Ran {
                attempt: stage.result(&plan, &run),
                denials: run.denials,
                output: run.output,
            }),
            // It may be made of the code that was broken, and no test has noticed anything.
            Err(error) if error.is::<ServiceFault>() => Ok(without_run(Attempt::Unbuildable)),
            Err(error) => Err(error),
        }
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner {
            config: &self.config,
            root: self.root(),
            environment: self.confinement.environment(),
        }
    }

    pub fn executor<'a>(&'a self, enough: &'a dyn Fn(Family) -> bool) -> Executor<'a> {
        Executor {
            config: &self.config,
            root: self.root(),
            confinement: &self.confinement,
            log: None,
            on_base: false,
            enough,
            services_lock: Some(&self.services_lock),
            watched: false,
        }
    }

    /// Makes the lab what it was at first.
    pub fn close(&self) -> Result<()> {
        for path in self.originals.keys() {
            files::remove(&clear_way_to(self.root(), &names::path(path))?)?;
        }
        self.area.put_back(&[])?;
        self.drop_builds()
    }
}
