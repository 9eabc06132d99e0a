//! A lab: put a tree in, bring it to a state that `install` and `setup` made for it, run commands, put it back.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::area::Area;
use super::copies::{bring, link};
use super::inputs::{Input, Tracked};
use super::layout::{Layout, Place};
use super::mirror::{Mirror, by_mirror};
use super::neighbours::{Neighbours, linked_from};
use super::overlay::Overlay;
use super::slots::Slot;
use super::snapshot::Snapshot;
use super::store::Store;
use crate::sys::config::SandboxSettings;
use crate::sys::files::paths::clear_way_to;
use crate::sys::files::{self, names};
use crate::sys::git::{Oid, Repo, digest};
use crate::sys::progress::Progress;
use crate::sys::sandbox::{Host, Site, configured_paths};
use crate::sys::tools::is_build_cache;

/// A lab that has grown past this starts again from nothing.
const LARGEST: u64 = 20 << 30;
/// Measuring reads every folder, so it is done once in this many uses.
const USES_PER_MEASURE: u32 = 10;
const FAILURES_KEPT: usize = 200;
const RECORD: &str = "record.json";

pub struct Lab<'a> {
    pub source: &'a Repo,
    pub area: Arc<Area>,
    main_checkout: PathBuf,
    holds: RefCell<Holding>,
    record: RefCell<Record>,
    /// It is dropped last.
    slot: Slot,
}

#[derive(Default)]
struct Holding {
    commit: String,
    tracked: Rc<Tracked>,
    /// Where its git folders take their objects from.
    objects: Vec<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    uses: u32,
    /// The digest of the tracked files.
    tree: String,
    /// New whenever other code may have been built in the lab.
    builds: String,
    /// Digests of the latest failures on a base that a second run confirmed.
    failures: Vec<String>,
}

impl<'a> Lab<'a> {
    pub fn open(source: &'a Repo, progress: &Progress) -> Result<Self> {
        Self::in_slot(source, Slot::take(source, progress)?, true)
    }

    /// One that has nothing of earlier runs, and leaves nothing to later ones.
    pub fn open_for_one_use(source: &'a Repo) -> Result<Self> {
        Self::in_slot(source, Slot::for_one_use(source)?, false)
    }

    /// The lab at `dir` as an agent left it.
    pub fn reopen(source: &'a Repo, dir: &Path) -> Result<Self> {
        Self::in_slot(source, Slot::take_again(dir)?, false)
    }

    /// Another lab with the same store, if one is free now.
    pub fn spare(&self) -> Result<Option<Self>> {
        self.slot
            .take_another()?
            .map(|slot| Self::in_slot(self.source, slot, true))
            .transpose()
    }

    fn in_slot(source: &'a Repo, slot: Slot, may_start_again: bool) -> Result<Self> {
        let stored: Option<Record> = fs::read(slot.dir.join(RECORD))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let is_due = stored
            .as_ref()
            .is_some_and(|record| record.uses.is_multiple_of(USES_PER_MEASURE));
        let record = match stored
            .filter(|_| !(may_start_again && is_due && size_of_folder(&slot.dir) > LARGEST))
        {
            Some(record) => record,
            None => files::remove(&slot.dir).map(|()| Record::default())?,
        };
        let main_checkout = source.main_root();
        let name = if source.store.git.commondir().starts_with(&main_checkout) {
            main_checkout.file_name()
        } else {
            None
        };
        let root = slot
            .dir
            .join("trees")
            .join(name.unwrap_or("checkout".as_ref()));
        let store = Store::open(slot.dir.with_file_name("store"), &slot.dir)?;
        let area = Arc::new(Area::open(slot.dir.clone(), root, store));
        let lab = Self {
            source,
            area,
            main_checkout,
            holds: RefCell::default(),
            record: record.into(),
            slot,
        };
        lab.note(|record| record.uses += 1)?;
        Ok(lab)
    }

    pub fn dir(&self) -> &Path {
        &self.slot.dir
    }

    pub fn root(&self) -> &Path {
        self.area.root()
    }

    /// Tells its files, as they are put back, from any others.
    pub fn id(&self) -> String {
        format!("{}{}", self.tracked().digest(), self.area.snapshot().0)
    }

    pub fn tracked(&self) -> Rc<Tracked> {
        self.holds.borrow().tracked.clone()
    }

    /// Holds `paths` as they are under `root` now. A second overlay of the same `name` replaces the first.
    pub fn hold(&self, name: &str, root: &Path, paths: &[String]) -> Result<Overlay> {
        Overlay::hold(self.slot.dir.join("held").join(name), root, paths)
    }

    /// The same, with a link's target in its place.
    pub fn hold_followed(&self, name: &str, root: &Path, paths: &[String]) -> Result<Overlay> {
        let mut held = self.hold(name, root, paths)?;
        for path in paths
            .iter()
            .filter(|path| root.join(names::path(path)).is_symlink())
        {
            if let Ok(text) = fs::read_to_string(root.join(names::path(path))) {
                held.add(path, &text)?;
            }
        }
        Ok(held)
    }

    /// Makes the tracked files those of `commit`, with `overlay` on top, and adds the `copied` files that it lacks.
    /// If that fails, it starts again from nothing. The other files are left to [`Area::switch_to`].
    pub fn put(&self, commit: Oid, overlay: &Overlay, copied: &Overlay) -> Result<()> {
        self.try_to_put(commit, overlay, copied)
            .or_else(|error| {
                crate::sys::process::refuse_after_machine_fault().map_err(|_| error)?;
                [self.root(), &self.slot.dir.join("git")]
                    .into_iter()
                    .try_for_each(files::remove)?;
                self.distrust_builds()?;
                self.try_to_put(commit, overlay, copied)
            })
            .with_context(|| format!("cannot check {commit} out in {}", self.root().display()))
    }

    fn try_to_put(&self, commit: Oid, overlay: &Overlay, copied: &Overlay) -> Result<()> {
        let settings = self.source.store.git.config()?;
        let unchanged = overlay.already_on(self.root());
        let mut mirrors = Vec::new();
        let mut objects = Vec::new();
        for (mirror, commit) in self.mirrors_for(commit, &overlay.submodules)? {
            clear_way_to(self.root(), &names::path(&format!("{}.git", mirror.prefix)))?;
            let inner = self.submodule(&mirror.prefix)?;
            objects.extend(mirror.check_out(
                inner.as_ref().unwrap_or(self.source),
                commit,
                &settings,
            )?);
            mirrors.push(mirror);
        }
        overlay.lay_on(self.root())?;
        // To a build tool they must look as if they had not been written.
        unchanged
            .iter()
            .try_for_each(|(file, time)| fs::File::open(file)?.set_modified(*time))?;

        let mut layout = Layout::new(&self.area.tree());
        let mut files = BTreeMap::new();
        for (mirror, paths) in by_mirror(&mirrors, overlay.paths().collect()) {
            mirror.track(&paths)?;
            mirror.renew_dot_git()?;
            layout.add(&format!("{}.git", mirror.prefix), Place::Untouched);
            for line in mirror.list(&["--stage"])? {
                let (about, path) = line
                    .split_once('\t')
                    .context("git listed a file with no name")?;
                let path = format!("{}{path}", mirror.prefix);
                let is_submodule = about.starts_with("160000");
                layout.add(
                    &path,
                    if is_submodule {
                        Place::Folder
                    } else {
                        Place::File
                    },
                );
                files.insert(path, about.to_owned());
            }
        }
        let copied = copied.without(|path| files.contains_key(path));
        copied.lay_on(self.root())?;
        for (path, content) in copied.digests() {
            layout.add(path, Place::File);
            files.insert(path.to_owned(), format!("copied {content}"));
        }
        self.area.set_tracked(layout, mirrors, copied);

        let tracked = Rc::new(Tracked::new(files.into_iter()));
        if self.record.borrow().tree != tracked.digest() {
            self.record.borrow_mut().tree = tracked.digest().to_owned();
            self.distrust_builds()?;
        }
        self.holds.replace(Holding {
            commit: commit.to_string(),
            tracked,
            objects,
        });
        Ok(())
    }

    /// Until the next [`Self::put`], a child can read only `commit`, which the lab must hold, and its parent.
    pub fn cut_history(&self, commit: Oid) -> Result<()> {
        for (mirror, _) in self.mirrors_for(commit, &BTreeMap::new())? {
            mirror.cut_history(if mirror.prefix.is_empty() { 2 } else { 1 })?;
        }
        self.holds.borrow_mut().objects.clear();
        Ok(())
    }

    /// The repository's and its submodules', each with its commit. `moved` are submodules at another than the recorded one.
    pub(super) fn mirrors_for(
        &self,
        commit: Oid,
        moved: &BTreeMap<String, Oid>,
    ) -> Result<Vec<(Mirror, Oid)>> {
        let mut mirrors = Vec::new();
        let mut pending = vec![(String::new(), commit)];
        while let Some((prefix, commit)) = pending.pop() {
            let inner = self.submodule(&prefix)?;
            let source = inner.as_ref().unwrap_or(self.source);
            for (path, recorded) in source.submodules.listed_in(commit)? {
                let full = format!("{prefix}{path}");
                let wanted = moved.get(&full).copied().unwrap_or(recorded);
                pending.extend(
                    source
                        .submodules
                        .is_initialised(&path)
                        .then(|| (full + "/", wanted)),
                );
            }
            let root = self
                .root()
                .join(names::path(&prefix))
                .components()
                .collect();
            mirrors.push((
                Mirror {
                    root,
                    git_dir: self.slot.dir.join("git").join(digest(&prefix)),
                    prefix,
                },
                commit,
            ));
        }
        Ok(mirrors)
    }

    fn submodule(&self, prefix: &str) -> Result<Option<Repo>> {
        (!prefix.is_empty())
            .then(|| Repo::discover(&self.source.store.file(prefix)))
            .transpose()
    }

    /// What the manifests of `commit` name outside the repository. With none, those that the lab holds.
    pub fn neighbours(&self, commit: Option<Oid>) -> Neighbours {
        let tracked = self.tracked();
        Neighbours::of(&self.main_checkout, &tracked.paths(), |path| {
            let text = commit.map_or_else(
                || files::read_regular(self.root(), path),
                |commit| self.source.trees.text_at(commit, path),
            );
            text.ok().flatten().unwrap_or_default()
        })
    }

    /// The lab as the sandbox sees it. `borrowed` are the checkout's folders that it has copies of.
    pub fn site(
        &self,
        settings: &SandboxSettings,
        neighbours: Neighbours,
        borrowed: &[String],
    ) -> Result<Site> {
        let mut opened = configured_paths(
            &[&settings.readable[..], &settings.writable].concat(),
            &self.main_checkout,
        );
        opened.extend(neighbours.path_dependencies.iter().cloned());
        self.link_beside(&opened)?;
        fs::create_dir_all(self.area.home())?;
        Ok(Site {
            root: self.root().to_owned(),
            home: self.area.home(),
            checkout: self.source.root().to_owned(),
            main_checkout: self.main_checkout.clone(),
            readable: self
                .holds
                .borrow()
                .objects
                .iter()
                .cloned()
                .chain(neighbours.path_dependencies)
                .collect(),
            linked: linked_from(self.source.root(), borrowed),
            known_hosts: Vec::from_iter(&self.area.store.hosts() | &neighbours.registries),
        })
    }

    /// So that `../common` is, from the lab, what it is from the repository.
    fn link_beside(&self, opened: &[PathBuf]) -> Result<()> {
        let (Some(theirs), Some(ours)) = (self.main_checkout.parent(), self.root().parent()) else {
            return Ok(());
        };
        let mut names: BTreeSet<_> = opened
            .iter()
            .filter_map(|path| path.strip_prefix(theirs).ok()?.iter().next())
            .map(ToOwned::to_owned)
            .collect();
        if opened.iter().any(|path| theirs.starts_with(path)) {
            names.extend(theirs.read_dir()?.flatten().map(|entry| entry.file_name()));
        }
        for entry in ours
            .read_dir()?
            .flatten()
            .filter(|entry| entry.path() != self.root())
        {
            if !names.remove(&entry.file_name()) {
                files::remove(&entry.path())?;
            }
        }
        names
            .iter()
            .filter(|name| ours.join(name) != self.root())
            .try_for_each(|name| link(&theirs.join(name), &ours.join(name)))
    }

    /// The snapshot that the commands of `key` left, if all that they read is now as it was then.
    pub fn find_made(&self, key: &str) -> Option<String> {
        self.area.store.find(key, |input| self.value_of(input))
    }

    /// Keeps what the commands of `key` have just made, and returns that snapshot.
    pub fn keep_made(&self, key: &str, inputs: BTreeSet<Input>) -> Result<String> {
        let snapshot = self.area.keep_as_it_is(&[])?;
        let values = inputs
            .into_iter()
            .map(|input| (self.value_of(&input), input))
            .map(|(value, input)| (input, value));
        self.area
            .store
            .remember(key, values.collect(), &snapshot)
            .map(|()| snapshot)
    }

    /// The inputs of a command that caf could not watch.
    pub fn inputs_unseen(&self) -> BTreeSet<Input> {
        let near_top = self
            .root()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let has_builds = near_top.into_iter().any(|path| is_build_cache(&path));
        [Input::Tree, Input::Lab]
            .into_iter()
            .chain(has_builds.then_some(Input::Build))
            .collect()
    }

    fn value_of(&self, input: &Input) -> String {
        let holds = self.holds.borrow();
        holds
            .tracked
            .value_of(input)
            .unwrap_or_else(|| match input {
                Input::Commit => format!("{}{}", holds.commit, holds.tracked.digest()),
                Input::Build => {
                    format!("{}{}", self.slot.dir.display(), self.record.borrow().builds)
                }
                _ => self.slot.dir.display().to_string(),
            })
    }

    /// The snapshot `id`, with the downloads of the last install of this `kind` that the person vouches for.
    pub fn with_downloads(&self, id: &str, kind: &str) -> Result<String> {
        let store = &self.area.store;
        let Some(earlier) = store.latest(kind) else {
            return Ok(id.to_owned());
        };
        store.save(
            &store
                .load(id)
                .unwrap_or_default()
                .with_downloads_of(&earlier),
        )
    }

    /// Lets later installs of this `kind` start from the downloads of the snapshot `id`.
    pub fn hand_downloads_on(&self, id: &str, kind: &str) -> Result<()> {
        self.area.store.set_latest(kind, id)
    }

    pub fn add_known_hosts(&self, hosts: &BTreeSet<Host>) -> Result<()> {
        self.area.store.add_hosts(hosts)
    }

    /// Copies the checkout's `folders` into the lab.
    pub fn borrow(&self, folders: &[String]) -> Result<()> {
        folders
            .iter()
            .try_for_each(|path| bring(self.source.root(), self.root(), path))
    }

    /// The snapshot `id`, with the work tree's `folders` from the snapshot `other`.
    pub fn with_folders(&self, id: &str, other: &str, folders: &[String]) -> Result<String> {
        let store = &self.area.store;
        let other = store.load(other).unwrap_or_default();
        let mut both: Snapshot = store.load(id).unwrap_or_default();
        for folder in folders {
            both.take_from(
                &other,
                &format!("{}/{}", self.area.tree(), folder.trim_end_matches('/')),
                &[],
            );
        }
        store.save(&both)
    }

    /// Those of the work tree's `folders` that the snapshot `id` lacks.
    pub fn lacking(&self, id: &str, folders: &[String]) -> Vec<String> {
        let snapshot = folders
            .first()
            .and_then(|_| self.area.store.load(id))
            .unwrap_or_default();
        let tree = self.area.tree();
        folders
            .iter()
            .filter(|folder| !snapshot.has(&format!("{tree}/{}", folder.trim_end_matches('/'))))
            .cloned()
            .collect()
    }

    /// Says that the compilers' folders may hold builds of other code than the tracked files.
    pub fn distrust_builds(&self) -> Result<()> {
        self.note(|record| record.builds = format!("{:016x}", RandomState::new().hash_one(0)))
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

    fn note(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        change(&mut self.record.borrow_mut());
        files::write_atomically(
            &self.slot.dir.join(RECORD),
            &serde_json::to_vec(&*self.record.borrow())?,
        )
    }
}

fn size_of_folder(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let sizes = entries.filter_map(|entry| {
        let found = entry.metadata().ok()?;
        Some(if found.is_dir() {
            size_of_folder(&entry.path())
        } else {
            found.len()
        })
    });
    sizes.sum()
}
