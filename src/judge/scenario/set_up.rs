//! Puts a tree into the lab, and brings it to what `install` and `setup` make of that tree.
//!
//! Each stage starts from the snapshot that the one before it left, and runs only if the store has no result for it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::change_lab::ChangeLab;
use super::describe::Describer;
use super::execute::Seen;
use super::job::Tree;
use super::workspace::{Manner, Workspace};
use crate::judge::evidence::CommandRun;
use crate::judge::evidence::Purpose;
use crate::judge::languages::fetch_commands;
use crate::judge::warning::Warning;
use crate::sys::files::read_regular;
use crate::sys::git::{Oid, digest};
use crate::sys::lab::{Input, Overlay, fingerprint};
use crate::sys::sandbox::Denial;
use crate::sys::sandbox::{Author, Work};
use crate::sys::tools::{is_build_output, is_dependency_file};

spelled!(Stage {
    Install = "install",
    /// What cargo, go, Maven and Gradle would fetch while they test.
    Fetch = "fetch",
    Setup = "setup",
});

/// The commands of a set-up that had to run.
#[derive(Clone, Default)]
pub struct SetUp {
    pub commands: Vec<CommandRun>,
    pub warnings: Vec<Warning>,
    /// A command has passed in spite of each.
    pub harmless_denials: BTreeSet<Denial>,
}

impl SetUp {
    pub fn failure(&self) -> Option<&CommandRun> {
        self.commands.iter().find(|run| run.failed)
    }

    pub fn passed(&self) -> bool {
        self.failure().is_none()
    }

    fn extend(&mut self, mut later: Self) {
        self.commands.extend(later.commands);
        self.warnings.extend(later.warnings);
        self.harmless_denials.append(&mut later.harmless_denials);
    }
}

/// Puts the change into the lab and sets it up, as far as the first failure. Full output is appended to `log`.
pub fn set_up_change(change: &ChangeLab, log: Option<PathBuf>) -> Result<SetUp> {
    Ok(set_up(
        change,
        Tree::Change,
        change.diff.head,
        &change.uncommitted,
        &BTreeSet::new(),
        log,
    )?
    .1)
}

/// Leaves the lab at the last stage that passed. A command of `setup` that is `tolerated` counts as passed.
pub fn set_up<'a>(
    change: &'a ChangeLab<'a>,
    tree: Tree,
    commit: Oid,
    overlay: &Overlay,
    tolerated: &BTreeSet<String>,
    log: Option<PathBuf>,
) -> Result<(Workspace<'a>, SetUp)> {
    let is_bases =
        (tree != Tree::Change || change.diff.paths.is_empty()) && overlay.paths().next().is_none();
    let author = if is_bases {
        Author::Person
    } else {
        change.author
    };
    let mut stages = Stages::new(change, tree, author, commit, overlay, log.clone())?;
    stages.go_through(tolerated)?;
    change.lab.area.switch_to(&stages.snapshot)?;
    Ok((
        Workspace::new(change, tree, Work::Command, log)?,
        stages.ran,
    ))
}

struct Stages<'a, 'o> {
    change: &'a ChangeLab<'a>,
    tree: Tree,
    author: Author,
    commit: Oid,
    overlay: &'o Overlay,
    log: Option<PathBuf>,
    /// What the stages so far have made.
    snapshot: String,
    ran: SetUp,
}

impl<'a, 'o> Stages<'a, 'o> {
    fn new(
        change: &'a ChangeLab<'a>,
        tree: Tree,
        author: Author,
        commit: Oid,
        overlay: &'o Overlay,
        log: Option<PathBuf>,
    ) -> Result<Self> {
        change.lab.put(commit, overlay, &change.copied)?;
        Ok(Self {
            change,
            tree,
            author,
            commit,
            overlay,
            log,
            snapshot: String::new(),
            ran: SetUp::default(),
        })
    }

    fn go_through(&mut self, tolerated: &BTreeSet<String>) -> Result<()> {
        let ChangeLab { config, lab, .. } = self.change;
        let (install, setup) = match self.tree {
            Tree::Change => (&config.install, &config.setup),
            Tree::Base | Tree::BaseWithTests => (config.install.on_base(), config.setup.on_base()),
        };
        let setup = &Vec::from_iter(setup.iter().map(|line| {
            match tolerated.contains(line) && !line.ends_with(" || true") {
                true => format!("{line} || true"),
                false => line.clone(),
            }
        }));
        self.ran = self.stage(Stage::Install, install)?;
        if !self.ran.passed() {
            return Ok(());
        }
        let fetches = fetch_commands(&lab.tracked().paths(), &|path| {
            read_regular(lab.root(), path)
                .ok()
                .flatten()
                .unwrap_or_default()
        });
        // If one fails, the tests will say what they lack.
        self.stage(Stage::Fetch, &fetches)?;

        let fetched = self.snapshot.clone();
        let mut built = self.stage(Stage::Setup, setup)?;
        let borrowed = self.change.borrowed();
        if !built.passed() && !borrowed.is_empty() {
            self.snapshot = self.borrow(&fetched, borrowed)?;
            built = self.stage(Stage::Setup, setup)?;
        } else if let lacking @ [_, ..] = &lab.lacking(&self.snapshot, borrowed)[..] {
            self.snapshot =
                lab.with_folders(&self.snapshot, &self.borrow(&fetched, lacking)?, lacking)?;
        }
        self.ran.extend(built);
        Ok(())
    }

    /// The snapshot `start`, with copies of the checkout's `folders`.
    fn borrow(&self, start: &str, folders: &[String]) -> Result<String> {
        let ChangeLab { lab, repo, .. } = self.change;
        let key = digest(format!("{start}{}", fingerprint(repo.root(), folders)));
        if let Some(snapshot) = lab.find_made(&key) {
            return Ok(snapshot);
        }
        lab.area.switch_to(start)?;
        lab.borrow(folders)?;
        lab.keep_made(&key, BTreeSet::new())
    }

    fn stage(&mut self, stage: Stage, lines: &[String]) -> Result<SetUp> {
        let ChangeLab { config, lab, .. } = self.change;
        if lines.is_empty() {
            return Ok(SetUp::default());
        }
        let workspace = self.workspace(stage)?;
        let given = format!(
            "{stage}{lines:?}{}{:?}{:?}",
            self.snapshot, config.env, config.sandbox
        );
        let key = digest([given.as_bytes(), &workspace.confinement.given()].concat());
        if let Some(snapshot) = lab.find_made(&key) {
            tracing::debug!("{stage}: nothing that it read has changed, so it does not run");
            self.snapshot = snapshot;
            return Ok(SetUp::default());
        }
        let downloads = stage != Stage::Setup || !config.install.are_given();
        if downloads && self.author != Author::Person && !self.change.knows_hosts.replace(true) {
            self.learn_hosts()?;
            return self.stage(stage, lines);
        }

        let kind = stage.to_string();
        lab.area.switch_to(&if downloads {
            lab.with_downloads(&self.snapshot, &kind)?
        } else {
            self.snapshot.clone()
        })?;
        let mut ran = SetUp::default();
        let mut seen = Seen::default();
        for line in lines {
            if ran.passed() || stage == Stage::Fetch {
                seen.extend(run_line(&workspace, stage, line, &mut ran)?);
            }
        }
        let is_vouched_for = downloads && self.author == Author::Person;
        if is_vouched_for {
            lab.add_known_hosts(&seen.hosts)?;
        }
        if ran.passed() || stage == Stage::Fetch {
            let mut inputs = workspace.inputs(&seen);
            inputs.extend((stage == Stage::Setup).then_some(Input::Tree));
            inputs.extend((!ran.passed()).then_some(Input::Hour));
            self.snapshot = lab.keep_made(&key, inputs)?;
            if is_vouched_for {
                lab.hand_downloads_on(&self.snapshot, &kind)?;
            }
        }
        Ok(ran)
    }

    fn workspace(&self, stage: Stage) -> Result<Workspace<'a>> {
        let work = match stage {
            Stage::Install | Stage::Fetch => Work::Install(self.author),
            Stage::Setup if !self.change.config.install.are_given() => {
                Work::SetupAlone(self.author)
            }
            Stage::Setup => Work::Command,
        };
        Workspace::new(self.change, self.tree, work, self.log.clone())
    }

    /// Code that nobody has read may reach only the hosts that the base's own install does, so that comes first.
    fn learn_hosts(&self) -> Result<()> {
        let Some(base) = self.change.ends.base else {
            return Ok(());
        };
        Stages::new(
            self.change,
            Tree::Base,
            Author::Person,
            base,
            &Overlay::default(),
            self.log.clone(),
        )?
        .go_through(&BTreeSet::new())?;
        self.change
            .lab
            .put(self.commit, self.overlay, &self.change.copied)
    }
}

/// Adds the command to `ran`.
fn run_line(workspace: &Workspace, stage: Stage, line: &str, ran: &mut SetUp) -> Result<Seen> {
    let manner = Manner {
        purpose: Purpose::Setup,
        label: stage.to_string(),
        is_repeat: false,
        watched: true,
        swap: None,
    };
    let (mut run, seen) = workspace.run(&workspace.planner().shell(line).unheard(), manner)?;
    // Installers rewrite lock files as a matter of course.
    let mut written = run.changed.clone();
    written.retain(|path| !is_build_output(path) && !is_dependency_file(path));
    ran.warnings
        .extend(Describer::undone_writes(&run, &written));
    if run.exited_zero() {
        ran.harmless_denials.append(&mut run.denials);
        ran.commands.push(Describer::passed(Purpose::Setup, &run));
    } else {
        ran.commands.push(workspace.describer().failed(
            Purpose::Setup,
            &run,
            &run.denials - &ran.harmless_denials,
        ));
    }
    Ok(seen)
}
