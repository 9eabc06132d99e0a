//! The files of one lab, and the state that they are put back to. Unlike the rest of a lab, a thread can use it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::capture::Capture;
use super::layout::{Layout, Place};
use super::mirror::{Mirror, by_mirror};
use super::overlay::Overlay;
use super::repair::{Findings, Moment, Repair};
use super::snapshot::{Entry, HOME, Snapshot};
use super::store::Store;
use super::touched::Watcher;
use crate::sys::files::{self, access, names};

/// It names the snapshot that the lab holds, and was last changed when the lab was last put back.
const MARK: &str = "holds";
/// With fewer files, looking at all of them is quicker than watching them.
const WORTH_WATCHING: usize = 5000;

pub struct Area {
    dir: PathBuf,
    root: PathBuf,
    pub(super) store: Store,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    layout: Layout,
    mirrors: Vec<Mirror>,
    /// The files of `sandbox.copy`.
    copied: Overlay,
    /// The tracked files that are executable here and not in the commit.
    executable: BTreeSet<String>,
    id: String,
    snapshot: Arc<Snapshot>,
    settled: Moment,
    watcher: Option<Watcher>,
}

impl Area {
    pub(super) fn open(dir: PathBuf, root: PathBuf, store: Store) -> Self {
        let id = fs::read_to_string(dir.join(MARK)).unwrap_or_default();
        let settled = dir
            .join(MARK)
            .metadata()
            .map(|found| Moment::of(&found))
            .unwrap_or_default();
        let (id, snapshot) = store
            .load(&id)
            .map(|snapshot| (id, Arc::new(snapshot)))
            .unwrap_or_default();
        Self {
            dir,
            root,
            store,
            state: State {
                id,
                snapshot,
                settled,
                ..State::default()
            }
            .into(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> PathBuf {
        self.dir.join(HOME)
    }

    /// The work tree, as a snapshot names it.
    pub(super) fn tree(&self) -> String {
        names::text(
            self.root
                .strip_prefix(&self.dir)
                .unwrap_or(&self.root)
                .as_os_str()
                .as_encoded_bytes(),
        )
    }

    /// The snapshot that it is put back to, with its name.
    pub fn snapshot(&self) -> (String, Arc<Snapshot>) {
        let state = self.state();
        (state.id.clone(), state.snapshot.clone())
    }

    /// After git has checked these files out.
    pub(super) fn set_tracked(&self, layout: Layout, mirrors: Vec<Mirror>, copied: Overlay) {
        let mut state = self.state();
        *state = State {
            layout,
            mirrors,
            copied,
            executable: BTreeSet::new(),
            watcher: None,
            ..std::mem::take(&mut state)
        };
    }

    /// Makes everything but the tracked files what the snapshot `id` says. An empty name is an empty snapshot.
    pub fn switch_to(&self, id: &str) -> Result<()> {
        let mut state = self.state();
        let wanted = match id {
            "" => Arc::default(),
            _ if id == state.id => state.snapshot.clone(),
            _ => Arc::new(
                self.store
                    .load(id)
                    .context("the lab's store lacks a snapshot")?,
            ),
        };
        let lacking = Vec::from_iter(&wanted.executable - &state.executable);
        if let made @ [_, ..] = &make_executable(&mut state, &lacking)?[..] {
            self.restore_tracked(&state, made)?;
        }
        self.repair(&mut state, &wanted, None)?;
        state.id = id.to_owned();
        state.snapshot = wanted;
        self.settle(&mut state)
    }

    /// Makes what the lab holds now, apart from changes to tracked files, the state that it is put back to.
    /// `spared` are tracked files that stay as they are.
    pub fn keep_as_it_is(&self, spared: &[&str]) -> Result<String> {
        let mut state = self.state();
        let State {
            layout,
            snapshot,
            settled,
            ..
        } = &*state;
        let mut taken = Capture {
            dir: &self.dir,
            store: &self.store,
            layout,
            had: snapshot,
            settled: *settled,
        }
        .take()?;
        taken.executable = state.executable.clone();
        let id = if taken.is_empty() {
            String::new()
        } else {
            self.store.save(&taken)?
        };
        // The tracked files are put back first, since one may be linked to an installed file.
        let touched = self
            .touched_files(&state)
            .into_iter()
            .filter(|path| !spared.contains(&path.as_str()));
        self.restore_tracked(&state, &Vec::from_iter(touched))?;
        state.id = id.clone();
        state.snapshot = Arc::new(taken);
        self.settle(&mut state)?;
        let wanted = state.snapshot.clone();
        self.repair(&mut state, &wanted, None)?;
        self.settle(&mut state).map(|()| id)
    }

    /// Drops all that was written since the lab was last put back, and returns the tracked files that had changed.
    /// `spared` are tracked files that stay as they are.
    pub fn put_back(&self, spared: &[&str]) -> Result<Vec<String>> {
        let mut state = self.state();
        let wanted = state.snapshot.clone();
        let folders = written_folders(&mut state);
        let mut findings = self.repair(&mut state, &wanted, folders.as_ref())?;
        if findings.has_other_names && folders.is_some() {
            findings = self.repair(&mut state, &wanted, None)?;
        }
        findings
            .touched
            .retain(|path| !spared.contains(&path.as_str()));
        let changed = self.restore_tracked(&state, &findings.touched)?;
        self.settle(&mut state).map(|()| changed)
    }

    /// Puts back only the tracked files, and returns those that had changed. One that was made executable stays so.
    pub fn put_back_tracked(&self) -> Result<Vec<String>> {
        let mut state = self.state();
        let touched = self.touched_files(&state);
        let is_executable = |path: &&String| {
            let found = self.root.join(names::path(path)).symlink_metadata();
            found.is_ok_and(|found| found.is_file() && found.mode() & 0o100 != 0)
        };
        make_executable(
            &mut state,
            &Vec::from_iter(touched.iter().filter(is_executable).cloned()),
        )?;
        self.restore_tracked(&state, &touched)
    }

    fn touched_files(&self, state: &State) -> Vec<String> {
        let mut touched = Vec::new();
        for (folder, places) in &state.layout.folders {
            for name in places
                .iter()
                .filter(|(_, place)| **place == Place::File)
                .map(|(name, _)| name)
            {
                let path = format!("{folder}/{name}");
                let found = self.dir.join(names::path(&path)).symlink_metadata();
                if !found.is_ok_and(|found| Moment::of(&found) < state.settled) {
                    touched.push(path[state.layout.tree.len() + 1..].to_owned());
                }
            }
        }
        touched
    }

    /// With no `folders`, all.
    fn repair(
        &self,
        state: &mut State,
        wanted: &Snapshot,
        folders: Option<&BTreeSet<String>>,
    ) -> Result<Findings> {
        if folders.is_none()
            && state.watcher.is_none()
            && state.layout.len + wanted.len() >= WORTH_WATCHING
        {
            state.watcher = Watcher::new();
        }
        let State {
            layout,
            snapshot,
            settled,
            watcher,
            ..
        } = state;
        let findings = Findings::default();
        let mut repair = Repair {
            dir: &self.dir,
            store: &self.store,
            layout,
            had: snapshot,
            wanted,
            settled: *settled,
            watcher,
            findings,
        };
        match folders {
            Some(folders) => {
                let is_placed = |folder: &&String| {
                    layout.folders.contains_key(*folder) || wanted.has(folder) || *folder == HOME
                };
                folders
                    .iter()
                    .filter(is_placed)
                    .try_for_each(|folder| repair.folder(folder, false))?;
            }
            None => layout
                .roots()
                .iter()
                .try_for_each(|root| repair.folder(root, true))?,
        }
        Ok(repair.findings)
    }

    /// Even a file that has its old content is written anew: a build of what it held in between must look older.
    fn restore_tracked(&self, state: &State, touched: &[String]) -> Result<Vec<String>> {
        for path in touched {
            access::open_way_to(&self.root, &names::path(path));
        }
        let (copied, tracked): (Vec<_>, Vec<_>) = touched
            .iter()
            .map(String::as_str)
            .partition(|path| state.copied.has(path));
        if !copied.is_empty() {
            state.copied.lay_on(&self.root)?;
        }
        let mut changed = Vec::new();
        for (mirror, paths) in by_mirror(&state.mirrors, tracked) {
            if !paths.is_empty() {
                let modified = BTreeSet::from_iter(mirror.list(&["--modified"])?);
                changed.extend(
                    paths
                        .iter()
                        .filter(|path| modified.contains(**path))
                        .map(|path| format!("{}{path}", mirror.prefix)),
                );
                mirror.restore(&paths)?;
            }
            mirror.renew_dot_git()?;
        }
        changed.sort();
        Ok(changed)
    }

    /// Notes that the lab is as it should be.
    fn settle(&self, state: &mut State) -> Result<()> {
        let mark = self.dir.join(MARK);
        files::write_atomically(&mark, state.id.as_bytes())?;
        let first = Moment::of(&mark.metadata()?);
        // The clock of a file system moves in steps, and the next write must not share one with caf's last.
        loop {
            fs::File::open(&mark)?.set_modified(SystemTime::now())?;
            state.settled = Moment::of(&mark.metadata()?);
            if state.settled != first {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        written_folders(state);
        Ok(())
    }
}

/// For git, from now on. Returns those of `paths` that it tracks and that were not.
fn make_executable(state: &mut State, paths: &[String]) -> Result<Vec<String>> {
    let mut made = Vec::new();
    for (mirror, paths) in by_mirror(&state.mirrors, paths.iter().map(String::as_str).collect()) {
        made.extend(
            mirror
                .make_executable(&paths)?
                .iter()
                .map(|path| format!("{}{path}", mirror.prefix)),
        );
    }
    state.executable.extend(made.iter().cloned());
    Ok(made)
}

fn written_folders(
    State {
        watcher,
        layout,
        snapshot,
        ..
    }: &mut State,
) -> Option<BTreeSet<String>> {
    watcher.as_mut()?.take(|folder, name| {
        layout.place(folder, name) == Some(Place::Folder)
            || matches!(snapshot.entry(folder, name), Some(Entry::Folder { .. }))
    })
}
