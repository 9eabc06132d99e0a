//! Puts a tree into the lab, and brings it to what `install` and `setup` make of that tree.
//!
//! Each stage starts from the snapshot that the one before it left, and runs only if the store has no result for it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::checks::Checks;
use super::context::Judge;
use super::evidence::Purpose;
use super::workspace::{Side, Workspace};
use crate::judge::languages::fetch_commands;
use crate::sys::files::read_regular;
use crate::sys::git::{Oid, digest};
use crate::sys::lab::{Input, Overlay, fingerprint};
use crate::sys::sandbox::{Author, Work};

spelled!(Stage {
    Install = "install",
    /// What cargo, go, Maven and Gradle would fetch while they test.
    Fetch = "fetch",
    Setup = "setup",
});

/// Leaves the lab at the last stage that passed.
pub fn set_up<'a>(
    judge: &'a Judge<'a>,
    side: Side,
    commit: Oid,
    overlay: &Overlay,
    log: Option<PathBuf>,
) -> Result<(Workspace<'a>, Checks)> {
    let is_bases = (side == Side::WithoutChange || judge.diff.paths.is_empty()) && overlay.paths().next().is_none();
    let author = if is_bases { Author::Person } else { judge.author };
    let mut stages = Stages::new(judge, side, author, commit, overlay, log.clone())?;
    stages.go_through()?;
    judge.lab.area.switch_to(&stages.snapshot)?;
    Ok((Workspace::new(judge, side, Work::Command, log)?, stages.ran))
}

struct Stages<'a, 'o> {
    judge: &'a Judge<'a>,
    side: Side,
    author: Author,
    commit: Oid,
    overlay: &'o Overlay,
    log: Option<PathBuf>,
    /// What the stages so far have made.
    snapshot: String,
    ran: Checks,
}

impl<'a, 'o> Stages<'a, 'o> {
    fn new(
        judge: &'a Judge<'a>,
        side: Side,
        author: Author,
        commit: Oid,
        overlay: &'o Overlay,
        log: Option<PathBuf>,
    ) -> Result<Self> {
        judge.lab.put(commit, overlay, &judge.copied)?;
        Ok(Self { judge, side, author, commit, overlay, log, snapshot: String::new(), ran: Checks::default() })
    }

    fn go_through(&mut self) -> Result<()> {
        let Judge { config, lab, .. } = self.judge;
        self.ran = self.stage(Stage::Install, &config.install)?;
        if !self.ran.passed() {
            return Ok(());
        }
        let fetches = fetch_commands(&lab.tracked().paths(), &|path| {
            read_regular(lab.root(), path).ok().flatten().unwrap_or_default()
        });
        // If one fails, the tests will say what they lack.
        self.stage(Stage::Fetch, &fetches)?;

        let fetched = self.snapshot.clone();
        let mut built = self.stage(Stage::Setup, &config.setup)?;
        let borrowed = self.judge.borrowed();
        if !built.passed() && !borrowed.is_empty() {
            self.snapshot = self.borrow(&fetched, borrowed)?;
            built = self.stage(Stage::Setup, &config.setup)?;
        } else if let lacking @ [_, ..] = &lab.lacking(&self.snapshot, borrowed)[..] {
            self.snapshot = lab.with_folders(&self.snapshot, &self.borrow(&fetched, lacking)?, lacking)?;
        }
        self.ran.extend(built);
        Ok(())
    }

    /// The snapshot `start`, with copies of the checkout's `folders`.
    fn borrow(&self, start: &str, folders: &[String]) -> Result<String> {
        let Judge { lab, repo, .. } = self.judge;
        let key = digest(format!("{start}{}", fingerprint(repo.root(), folders)));
        if let Some(snapshot) = lab.find_made(&key) {
            return Ok(snapshot);
        }
        lab.area.switch_to(start)?;
        lab.borrow(folders)?;
        lab.keep_made(&key, BTreeSet::new())
    }

    fn stage(&mut self, stage: Stage, lines: &[String]) -> Result<Checks> {
        let Judge { config, lab, .. } = self.judge;
        if lines.is_empty() {
            return Ok(Checks::default());
        }
        let mut workspace = self.workspace(stage)?;
        let given = format!("{stage}{lines:?}{}{:?}{:?}", self.snapshot, config.env, config.sandbox);
        let key = digest([given.as_bytes(), &workspace.confinement.given()].concat());
        if let Some(snapshot) = lab.find_made(&key) {
            tracing::debug!("{stage}: nothing that it read has changed, so it does not run");
            self.snapshot = snapshot;
            return Ok(Checks::default());
        }
        let downloads = stage != Stage::Setup || config.install.is_empty();
        if downloads && self.author != Author::Person && !self.judge.knows_hosts.replace(true) {
            self.learn_hosts()?;
            return self.stage(stage, lines);
        }

        let kind = stage.to_string();
        lab.area.switch_to(&if downloads {
            lab.with_downloads(&self.snapshot, &kind)?
        } else {
            self.snapshot.clone()
        })?;
        let mut ran = Checks::default();
        for line in lines {
            if ran.passed() || stage == Stage::Fetch {
                ran.extend(workspace.run_all(Purpose::Setup, std::slice::from_ref(line))?);
            }
        }
        let is_vouched_for = downloads && self.author == Author::Person;
        if is_vouched_for {
            lab.add_known_hosts(&workspace.seen.hosts)?;
        }
        if ran.passed() || stage == Stage::Fetch {
            let mut inputs = workspace.inputs();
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
            Stage::Setup if self.judge.config.install.is_empty() => Work::SetupAlone(self.author),
            Stage::Setup => Work::Command,
        };
        Workspace::new(self.judge, self.side, work, self.log.clone())
    }

    /// Code that nobody has read may reach only the hosts that the base's own install does, so that comes first.
    fn learn_hosts(&self) -> Result<()> {
        let Some(base) = self.judge.change.base else { return Ok(()) };
        Stages::new(self.judge, Side::WithoutChange, Author::Person, base, &Overlay::default(), self.log.clone())?
            .go_through()?;
        self.judge.lab.put(self.commit, self.overlay, &self.judge.copied)
    }
}
