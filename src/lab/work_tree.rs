//! A work tree of caf's own, kept between calls: put a tree in, run commands, put it back.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::copies::{bring, clear_way_to, link};
use super::mirror::Mirror;
use super::overlay::Overlay;
use super::slots::Slot;
use crate::change::{is_build_output, is_installed};
use crate::ecosystems::{ECOSYSTEMS, is_build_cache, is_dependency_file};
use crate::files::{self, access, names};
use crate::git::{Oid, Repo, digest};
use crate::progress::Progress;

/// A lab that has grown past this starts again from nothing.
const LARGEST: u64 = 20 << 30;
/// Measuring reads every folder, so it is done once in this many uses.
const USES_PER_MEASURE: u32 = 10;
const FAILURES_KEPT: usize = 200;
const RECORD: &str = "record.json";

pub struct Lab<'a> {
    source: &'a Repo,
    slot: Slot,
    root: PathBuf,
    mirrors: RefCell<Vec<Mirror>>,
    record: RefCell<Record>,
    is_kept: Cell<bool>,
}

impl Drop for Lab<'_> {
    fn drop(&mut self) {
        if !self.is_kept.get() {
            // With no record, the next use removes it all the same.
            let _ = files::remove(&self.slot.dir);
        }
    }
}

/// What the lab holds beside the tracked files. A digest is noted only once its commands have succeeded.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    uses: u32,
    installed_for: Option<String>,
    left_by_install: BTreeSet<String>,
    /// Installed folders that are copies of the checkout's.
    borrowed: BTreeSet<String>,
    set_up_for: Option<String>,
    left_by_setup: BTreeSet<String>,
    /// New each time that the lab is set up.
    id: String,
    /// Digests of the latest failures on a base that a second run confirmed.
    failures: Vec<String>,
}

impl<'a> Lab<'a> {
    pub fn open(source: &'a Repo, progress: &Progress) -> Result<Self> {
        Self::in_slot(source, Slot::take(source, progress)?)
    }

    /// Another lab of the same repository, if one is free now and this one is kept too.
    pub fn spare(&self) -> Result<Option<Self>> {
        let slot = if self.is_kept.get() { Slot::take_spare(self.source)? } else { None };
        slot.map(|slot| Self::in_slot(self.source, slot)).transpose()
    }

    fn in_slot(source: &'a Repo, slot: Slot) -> Result<Self> {
        let stored = fs::read(slot.dir.join(RECORD)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let is_too_large =
            |record: &Record| record.uses.is_multiple_of(USES_PER_MEASURE) && size_of_folder(&slot.dir) > LARGEST;
        let record = match stored.filter(|record| !is_too_large(record)) {
            Some(record) => record,
            None => files::remove(&slot.dir).map(|()| Record::default())?,
        };
        let home = source.main_checkout().map_or_else(|| source.root().to_owned(), |main| main.root().to_owned());
        let name = if source.store.git.commondir().starts_with(&home) { home.file_name() } else { None };
        let root = slot.dir.join("trees").join(name.unwrap_or("checkout".as_ref()));
        let lab =
            Self { source, slot, root, mirrors: RefCell::default(), record: record.into(), is_kept: Cell::new(true) };
        lab.note(|record| record.uses += 1)?;
        lab.link_neighbours_of(&home)?;
        Ok(lab)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// No later use gets what is in it, even if caf is killed.
    pub fn use_only_once(&self) -> Result<()> {
        self.is_kept.set(false);
        files::remove(&self.slot.dir.join(RECORD))
    }

    /// Tells this set-up of this lab from any other.
    pub fn id(&self) -> String {
        self.record.borrow().id.clone()
    }

    /// Holds `paths` as they are under `root` now. A second overlay of the same `name` replaces the first.
    pub fn hold(&self, name: &str, root: &Path, paths: &[String]) -> Result<Overlay> {
        Overlay::hold(self.slot.dir.join("held").join(name), root, paths)
    }

    /// Makes the tracked files those of `commit`, with `overlay` on top. If that fails, it starts again from nothing.
    pub fn put(&self, commit: Oid, overlay: &Overlay) -> Result<()> {
        self.try_to_put(commit, overlay)
            .or_else(|error| {
                crate::process::refuse_after_machine_fault().map_err(|_| error)?;
                self.forget()?;
                [self.root.clone(), self.slot.dir.join("git")].iter().try_for_each(|folder| files::remove(folder))?;
                self.try_to_put(commit, overlay)
            })
            .with_context(|| format!("cannot check {commit} out in {}", self.root.display()))
    }

    fn try_to_put(&self, commit: Oid, overlay: &Overlay) -> Result<()> {
        let (mut mirrors, settings) = (Vec::new(), self.source.store.git.config()?);
        let (mut pending, unchanged) = (vec![(String::new(), commit)], overlay.already_on(&self.root));
        while let Some((prefix, commit)) = pending.pop() {
            let inner = (!prefix.is_empty()).then(|| Repo::discover(&self.source.store.file(&prefix))).transpose()?;
            let source = inner.as_ref().unwrap_or(self.source);
            let root = clear_way_to(&self.root, &format!("{prefix}.git"))?.with_file_name("");
            let mirror = Mirror { root, git_dir: self.slot.dir.join("git").join(digest(&prefix)), prefix };
            mirror.check_out(source, commit, &settings)?;
            for (path, recorded) in source.submodules.listed_in(commit)? {
                let full = format!("{}{path}", mirror.prefix);
                let wanted = overlay.submodules.get(&full).copied().unwrap_or(recorded);
                pending.extend(source.submodules.is_initialised(&path).then(|| (full + "/", wanted)));
            }
            mirrors.push(mirror);
        }
        overlay.lay_on(&self.root)?;
        // To a build tool they must look as if they had not been written.
        unchanged.iter().try_for_each(|(file, time)| fs::File::open(file)?.set_modified(*time))?;
        let mut paths: Vec<_> = overlay.paths().collect();
        for mirror in mirrors.iter().rev() {
            let own = paths.extract_if(.., |path| path.starts_with(&mirror.prefix));
            mirror.track(&own.map(|path| &path[mirror.prefix.len()..]).collect::<Vec<_>>())?;
            mirror.renew_dot_git()?;
        }
        self.mirrors.replace(mirrors);
        Ok(())
    }

    /// The tracked files, each as `git ls-files --stage` shows it.
    pub fn tracked(&self) -> Result<Vec<String>> {
        let mirrors = self.mirrors.borrow();
        Ok(mirrors.iter().map(|mirror| mirror.list(&["--stage"])).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn is_installed_for(&self, digest: &str) -> bool {
        let record = self.record.borrow();
        record.installed_for.as_deref() == Some(digest)
            && record.left_by_install.iter().all(|path| self.file(path).symlink_metadata().is_ok())
    }

    /// Whether it has what `other` has installed.
    pub fn is_installed_like(&self, other: &Self) -> bool {
        other.record.borrow().installed_for.as_ref().is_some_and(|digest| self.is_installed_for(digest))
    }

    pub fn is_set_up_for(&self, digest: &str) -> bool {
        self.record.borrow().set_up_for.as_deref() == Some(digest)
    }

    pub fn has_confirmed(&self, failure: &String) -> bool {
        self.record.borrow().failures.contains(failure)
    }

    pub fn mark_confirmed(&self, failure: String) -> Result<()> {
        self.note(|record| {
            record.failures.insert(0, failure);
            record.failures.truncate(FAILURES_KEPT);
        })
    }

    /// Has `setup` run again at the next use, since what it built may no longer be of the tree.
    pub fn distrust_set_up(&self) -> Result<()> {
        self.note(|record| record.set_up_for = None)
    }

    /// Has everything installed and set up again.
    pub fn forget(&self) -> Result<()> {
        self.note(|record| {
            *record = Record { uses: record.uses, failures: std::mem::take(&mut record.failures), ..Record::default() }
        })
    }

    /// Removes what commands left for other code. Dependencies stay, and the caches that go by the files' times.
    pub fn clear(&self) -> Result<()> {
        self.note(|record| (record.set_up_for, record.left_by_setup) = Default::default())?;
        let record = self.record.borrow();
        let is_dependency = |path: &String| {
            is_installed(path)
                || is_dependency_file(path)
                || record.left_by_install.contains(path)
                || record.borrowed.contains(path)
        };
        let stays =
            |path: &String| is_build_cache(&self.file(path)) || (record.installed_for.is_some() && is_dependency(path));
        let outdated = |file: PathBuf| {
            ECOSYSTEMS.iter().find_map(|ecosystem| ecosystem.outdated_in(&file)).unwrap_or_else(|| vec![file])
        };
        let left = self.untracked(&[])?.into_iter().filter(|path| !stays(path));
        left.flat_map(|path| outdated(self.file(&path))).try_for_each(|file| files::remove(&file))
    }

    pub fn mark_installed(&self, digest: String) -> Result<()> {
        let mut left = self.untracked(&[])?;
        left.retain(|path| !is_build_output(path) && !is_build_cache(&self.file(path)));
        self.note(|record| (record.installed_for, record.left_by_install) = (Some(digest), left))
    }

    pub fn mark_set_up(&self, digest: String) -> Result<()> {
        let (left, id) = (self.untracked(&[NOT_IGNORED])?, format!("{:016x}", RandomState::new().hash_one(&digest)));
        self.note(|record| (record.set_up_for, record.left_by_setup, record.id) = (Some(digest), left, id))
    }

    /// Copies the checkout's `installed` folders, except those that the lab has made itself.
    /// With `only_again`, it only brings the earlier copies up to date. Returns whether it copied a new one.
    pub fn borrow(&self, installed: &[String], only_again: bool) -> Result<bool> {
        let earlier = self.record.borrow().borrowed.clone();
        let is_wanted = |path: &&String| earlier.contains(*path) || !(only_again || self.file(path).exists());
        let wanted: BTreeSet<_> = installed.iter().filter(is_wanted).cloned().collect();
        earlier.difference(&wanted).try_for_each(|path| files::remove_and_prune(&self.root, path))?;
        self.note(|record| record.borrowed.clone_from(&wanted))?;
        let due: Vec<_> = wanted.iter().filter(|path| earlier.contains(*path) == only_again).collect();
        due.iter().try_for_each(|path| bring(self.source.root(), &self.root, path))?;
        Ok(!only_again && !due.is_empty())
    }

    /// Calls `run` with those of the checkout's `paths` that the lab lacks, unless it lacks none.
    pub fn with_files<T>(&self, paths: &[String], run: impl FnOnce(&[String]) -> Result<T>) -> Result<Option<T>> {
        let lacking: Vec<_> =
            paths.iter().filter(|path| self.file(path).symlink_metadata().is_err()).cloned().collect();
        if lacking.is_empty() {
            return Ok(None);
        }
        // If caf is killed here, the next one must not take them for part of the set-up.
        let set_up_for = self.record.borrow().set_up_for.clone();
        self.note(|record| record.set_up_for = None)?;
        lacking.iter().try_for_each(|path| bring(self.source.root(), &self.root, path))?;
        let result = run(&lacking)?;
        lacking.iter().try_for_each(|path| files::remove_and_prune(&self.root, path))?;
        self.note(|record| record.set_up_for = set_up_for).map(|()| Some(result))
    }

    /// Puts back the tracked files that a command changed, and returns them.
    /// Unless `new_files_stay`, it also removes the new files that git does not ignore.
    pub fn put_back(&self, new_files_stay: bool) -> Result<Vec<String>> {
        let (mirrors, record, mut all) = (self.mirrors.borrow(), self.record.borrow(), Vec::new());
        for mirror in mirrors.iter() {
            let mut changed = Vec::new();
            for line in mirror.list(&["-t", "--modified", "--others", "--directory", NOT_IGNORED])? {
                let (tag, path) = line.split_at(2);
                let full = format!("{}{path}", mirror.prefix);
                access::open_way_to(&mirror.root, &names::path(path));
                let is_kept = [&record.left_by_setup, &record.left_by_install, &record.borrowed]
                    .iter()
                    .any(|kept| kept.contains(&full));
                match tag {
                    "? " if new_files_stay || is_kept || is_build_cache(&mirror.file(path)) => {}
                    // A folder is listed even if it holds only ignored files, which stay.
                    "? " if path.ends_with('/') && holds_only_ignored(mirror, path)? => {}
                    "? " => files::remove(&mirror.file(path))?,
                    _ if mirror.file(path).join(".git").exists() => {}
                    _ => changed.push(path.to_owned()),
                }
            }
            mirror.restore(&changed)?;
            all.extend(changed.iter().map(|path| format!("{}{path}", mirror.prefix)));
        }
        Ok(all)
    }

    /// A folder with no tracked file in it is one entry that ends in `/`.
    fn untracked(&self, options: &[&str]) -> Result<BTreeSet<String>> {
        let mut all = BTreeSet::new();
        for mirror in self.mirrors.borrow().iter() {
            let listed = mirror.list(&[&["--others", "--directory"], options].concat())?;
            all.extend(listed.iter().map(|path| format!("{}{path}", mirror.prefix)));
        }
        Ok(all)
    }

    fn file(&self, path: &str) -> PathBuf {
        self.root.join(names::path(path.trim_end_matches('/')))
    }

    fn note(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        change(&mut self.record.borrow_mut());
        if !self.is_kept.get() {
            return Ok(());
        }
        files::write_atomically(&self.slot.dir.join(RECORD), &serde_json::to_vec(&*self.record.borrow())?)
    }

    /// A project may depend on `../common`.
    fn link_neighbours_of(&self, checkout: &Path) -> Result<()> {
        let neighbours = checkout.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let visible = neighbours.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        for neighbour in visible.filter(|entry| entry.path() != checkout) {
            let place = self.root.with_file_name(neighbour.file_name());
            if place != self.root && !place.is_symlink() {
                link(&neighbour.path(), &place)?;
            }
        }
        Ok(())
    }
}

fn holds_only_ignored(mirror: &Mirror, folder: &str) -> Result<bool> {
    let lists = |options: &[&str]| {
        let listed = mirror.list(&[&["--others", "--directory", "--no-empty-directory"], options].concat())?;
        anyhow::Ok(listed.iter().any(|path| path == folder))
    };
    Ok(lists(&[])? && !lists(&[NOT_IGNORED])?)
}

const NOT_IGNORED: &str = "--exclude-standard";

fn size_of_folder(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let size = |entry: fs::DirEntry| {
        let found = entry.metadata().ok()?;
        Some(if found.is_dir() { size_of_folder(&entry.path()) } else { found.len() })
    };
    entries.filter_map(size).sum()
}
