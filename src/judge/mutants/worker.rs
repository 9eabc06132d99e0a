//! Tries mutants in one lab, each in the quickest way that can be trusted.

use std::collections::{BTreeSet, HashMap};
use std::sync::{PoisonError, RwLock};
use std::thread::Scope;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::attempt::Attempt;
use super::course::{Course, ServedRunner};
use super::guard::{Guard, Usual};
use super::mutant_lab::{Edit, MutantLab};
use super::of_file::{Mutant, NONSENSE};
use super::serving::Served;
use super::stage::{Need, Stage};
use super::switch::{self, Switches};
use crate::judge::languages::dialect;
use crate::sys::sandbox::Denial;

/// A first run with switches that takes longer has had a build in it, which no later one will.
const HAD_A_BUILD: Duration = Duration::from_secs(2);

/// What all labs share.
pub struct Task<'t> {
    pub all: &'t [Mutant<'t>],
    /// One for each mutant.
    pub courses: Vec<Course>,
    pub servers: Vec<ServedRunner>,
    /// For a mutant whose tests caf does not know.
    pub general: Vec<Stage>,
    /// The files in which probes have shown the tests' own command to run code, with no `setup` in between.
    pub loaded: BTreeSet<&'t str>,
    pub deadline: Instant,
    /// Each run holds it, and one that must be alone holds all of it.
    pub turns: RwLock<()>,
}

pub struct Worker<'s, 'e> {
    task: &'s Task<'s>,
    lab: &'s MutantLab,
    served: Vec<Served<'s, 'e>>,
    switches: Switches<'s>,
    /// By a stage's name, and whether the code had switches. `None` if the unchanged code does not pass it.
    usual: HashMap<(String, bool), Option<Usual>>,
    /// The unchanged code meets these too.
    usual_denials: BTreeSet<Denial>,
    /// By a path and a way: whether an edit to that file gets to the tests.
    is_seen: HashMap<(&'s str, Way), bool>,
    /// The tests use what `setup` builds, so it runs for each mutant.
    needs_setup: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Way {
    Switched,
    Selected,
    General,
}

impl<'s, 'e> Worker<'s, 'e> {
    pub fn new(
        scope: &'s Scope<'s, 'e>,
        task: &'s Task<'s>,
        lab: &'s MutantLab,
        switches: Switches<'s>,
    ) -> Self {
        Self {
            task,
            lab,
            served: task
                .servers
                .iter()
                .map(|runner| Served::new(scope, lab, runner, task.deadline))
                .collect(),
            switches,
            usual: HashMap::new(),
            usual_denials: BTreeSet::new(),
            is_seen: HashMap::new(),
            needs_setup: false,
        }
    }

    pub fn try_mutant(&mut self, at: usize) -> Result<Attempt> {
        let task = self.task;
        let (mutant, course) = (&task.all[at], &task.courses[at]);
        if let Some(attempt) = self.by_servers(mutant, course)? {
            return Ok(told(mutant, "in a loaded runner", attempt));
        }
        let own = Some(&course.stages).filter(|stages| !stages.is_empty());
        for stages in own.into_iter().chain([&task.general]) {
            if let Some(attempt) = self.by_switch(at, stages)? {
                return Ok(told(mutant, "behind a switch", attempt));
            }
        }
        if let Some(stages) = own {
            let attempt = self.by_text(mutant, stages, Way::Selected)?;
            if !matches!(attempt, Attempt::Unloaded | Attempt::Untestable { .. }) {
                return Ok(told(mutant, "with its own tests", attempt));
            }
        }
        Ok(told(
            mutant,
            "with all tests",
            self.by_text(mutant, &task.general, Way::General)?,
        ))
    }

    /// Whether the mutant gets past these stages, whichever tests reach it.
    pub fn gets_past(&mut self, at: usize, stages: &[Stage]) -> Result<bool> {
        let mutant = &self.task.all[at];
        Ok(self.by_text(mutant, stages, Way::General)? == Attempt::Survived)
    }

    /// The same with the base's version of some tests, whose `texts` these are.
    pub fn gets_past_old(
        &mut self,
        mutant: &Mutant,
        stages: &[Stage],
        texts: &[(String, String)],
    ) -> Result<bool> {
        let unchanged = Edit {
            texts: texts.to_vec(),
            choice: None,
        };
        let mut edit = Edit::of(&mutant.file.path, mutant.text());
        edit.texts.extend_from_slice(texts);
        Ok(self.meet(stages, &edit, &unchanged)? == Attempt::Survived)
    }

    /// Whether the unchanged code passes what any mutant may meet.
    pub fn can_work(&mut self) -> Result<bool> {
        let task = self.task;
        for stage in task
            .general
            .iter()
            .filter(|stage| stage.need != Need::Shortcut)
        {
            if self.usual(stage, &Edit::default())?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn by_servers(&mut self, mutant: &Mutant, course: &Course) -> Result<Option<Attempt>> {
        let _turn = self
            .task
            .turns
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        let mut attempt = None;
        for request in &course.requests {
            attempt = self.served[request.server].try_mutant(mutant, request)?;
            if attempt != Some(Attempt::Survived) {
                break;
            }
        }
        Ok(attempt)
    }

    /// `None` if the mutant must take another way.
    fn by_switch(&mut self, at: usize, stages: &[Stage]) -> Result<Option<Attempt>> {
        while self.switches.has(at) {
            let switched = self.switches.texts(&self.lab.choice_file());
            let with_choice = |choice: &str| Edit {
                texts: switched
                    .iter()
                    .map(|one| (one.path.to_owned(), one.text.clone()))
                    .collect(),
                choice: Some(choice.into()),
            };
            let unchanged = with_choice("");
            if let Some(output) = self.failed_build(stages, &unchanged)? {
                self.switches.learn(&switched, &output);
                continue;
            }
            let attempt = self.meet(stages, &with_choice(&switch::choice(at)), &unchanged)?;
            let is_trusted = match attempt {
                Attempt::Survived => self.sees(
                    (&self.task.all[at].file.path, Way::Switched),
                    stages,
                    &with_choice(switch::PANIC),
                    &unchanged,
                )?,
                Attempt::Unbuildable | Attempt::Untestable { .. } => false,
                _ => true,
            };
            return Ok(Some(attempt).filter(|_| is_trusted));
        }
        Ok(self
            .switches
            .unbuildable
            .contains(&at)
            .then_some(Attempt::Unbuildable))
    }

    /// The output, if the text with switches does not build for the first of the stages.
    fn failed_build(&mut self, stages: &[Stage], unchanged: &Edit) -> Result<Option<String>> {
        let Some(stage) = stages
            .first()
            .filter(|stage| !self.usual.contains_key(&(stage.name(), true)))
        else {
            return Ok(None);
        };
        let guard = Guard::new(self.task.deadline, None, self.lab.root());
        let ran = self.lab.run(stage, unchanged, &guard)?;
        if ran.attempt == Attempt::Survived && guard.taken().time < HAD_A_BUILD {
            self.usual.insert((stage.name(), true), Some(guard.taken()));
            self.usual_denials.extend(ran.denials);
        }
        Ok((ran.attempt == Attempt::Unbuildable).then(|| ran.output.text.clone()))
    }

    fn by_text(&mut self, mutant: &'s Mutant, stages: &[Stage], way: Way) -> Result<Attempt> {
        let file = mutant.file;
        let mut unchanged = Edit::default();
        // Then its time has a build in it. go knows text that it has built before.
        if dialect(&file.path).is_compiled {
            unchanged = Edit::of(
                &file.path,
                format!("{}\n/* {} */\n", file.after, jiff::Timestamp::now()),
            );
        }
        let is_known = self.task.loaded.contains(&*file.path)
            && (way == Way::General || stages.iter().all(Stage::is_of_check));
        let nonsense = Edit::of(&file.path, NONSENSE.into());
        if self.is_seen.get(&(&*file.path, way)) == Some(&false) {
            return Ok(Attempt::Unloaded);
        }
        loop {
            let attempt = self.meet(stages, &Edit::of(&file.path, mutant.text()), &unchanged)?;
            if attempt != Attempt::Survived
                || is_known
                || self.sees((&file.path, way), stages, &nonsense, &unchanged)?
            {
                return Ok(attempt);
            }
            if way != Way::General || self.needs_setup || self.lab.config.setup.is_empty() {
                return Ok(Attempt::Unloaded);
            }
            self.needs_setup = true;
            self.is_seen.retain(|_, is_seen| *is_seen);
        }
    }

    /// Whether the tests notice that the file is `broken` beyond doubt.
    fn sees(
        &mut self,
        key: (&'s str, Way),
        stages: &[Stage],
        broken: &Edit,
        unchanged: &Edit,
    ) -> Result<bool> {
        if !self.is_seen.contains_key(&key) {
            let attempt = self.meet(stages, broken, unchanged)?;
            self.is_seen.insert(key, attempt != Attempt::Survived);
        }
        Ok(self.is_seen[&key])
    }

    /// Runs the stages on the `edit` until one does not pass. A stage counts only once the `unchanged` code has passed it.
    fn meet(&mut self, stages: &[Stage], edit: &Edit, unchanged: &Edit) -> Result<Attempt> {
        let mut has_counted = false;
        let mut has_previous = false;
        for stage in stages {
            if stage.need == Need::InPlaceOfPrevious && has_previous {
                continue;
            }
            let usual = self.usual(stage, unchanged)?;
            has_previous = usual.is_some();
            match (usual, stage.need) {
                (None, _) if Instant::now() >= self.task.deadline => return Ok(Attempt::NotRun),
                // A whole check may need what mutants do not get, and would catch every one.
                (None, Need::Shortcut | Need::Suite) => {}
                (None, _) => return Ok(self.untestable()),
                (Some(usual), _) => match self.run(stage, edit, usual)? {
                    Attempt::Survived => has_counted = true,
                    attempt => return Ok(attempt),
                },
            }
        }
        Ok(if has_counted {
            Attempt::Survived
        } else {
            self.untestable()
        })
    }

    fn untestable(&self) -> Attempt {
        let is_of_network = |denial: &Denial| matches!(denial, Denial::Host(_) | Denial::Socket(_));
        Attempt::Untestable {
            lacks_server: self.usual_denials.iter().any(is_of_network),
        }
    }

    /// What the unchanged code takes for the stage, if it passes.
    fn usual(&mut self, stage: &Stage, unchanged: &Edit) -> Result<Option<Usual>> {
        let key = (stage.name(), unchanged.choice.is_some());
        if !self.usual.contains_key(&key) {
            let _turn = self
                .task
                .turns
                .read()
                .unwrap_or_else(PoisonError::into_inner);
            let guard = Guard::new(self.task.deadline, None, self.lab.root());
            let ran = self.lab.run(stage, unchanged, &guard)?;
            self.usual_denials.extend(ran.denials);
            self.usual.insert(
                key.clone(),
                (ran.attempt == Attempt::Survived).then(|| guard.taken()),
            );
        }
        Ok(self.usual[&key])
    }

    fn run(&self, stage: &Stage, edit: &Edit, usual: Usual) -> Result<Attempt> {
        let turn = self
            .task
            .turns
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        let (attempt, saw_disk_fill) = self.run_once(stage, edit, usual)?;
        drop(turn);
        if !saw_disk_fill {
            return Ok(attempt);
        }
        // It may have been a neighbour that filled it.
        let _alone = self
            .task
            .turns
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        Ok(self.run_once(stage, edit, usual)?.0)
    }

    fn run_once(&self, stage: &Stage, edit: &Edit, usual: Usual) -> Result<(Attempt, bool)> {
        let Task { deadline, .. } = *self.task;
        if self.needs_setup
            && !self
                .lab
                .set_up(edit, &Guard::new(deadline, None, self.lab.root()))?
        {
            return Ok((
                if Instant::now() < deadline {
                    Attempt::Unbuildable
                } else {
                    Attempt::NotRun
                },
                false,
            ));
        }
        let guard = Guard::new(deadline, Some(usual), self.lab.root());
        let ran = self.lab.run(stage, edit, &guard)?;
        self.lab.drop_builds()?;
        let is_denied =
            ran.attempt != Attempt::Survived && !ran.denials.is_subset(&self.usual_denials);
        Ok((
            if is_denied {
                Attempt::Denied
            } else {
                ran.attempt
            },
            guard.saw_disk_fill.get(),
        ))
    }
}

fn told(mutant: &Mutant, way: &str, attempt: Attempt) -> Attempt {
    tracing::debug!(
        "mutant {} at {}:{}, {way}: {}",
        mutant.id,
        mutant.file.path,
        mutant.line,
        attempt.result()
    );
    attempt
}
