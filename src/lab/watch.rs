//! Telling what a child wrote, and undoing it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::authorship::{agent_left, agent_moved, changed_after};
use super::git_guard::{GitUndone, branch_that_took_the_ticket, put_back_git};
use super::held_copies::HeldCopies;
use super::logs::saved::{move_beside, save_patch};
use super::notes::{end_watch, leave_note, leave_time, read_note, read_time, snapshot_file};
use super::snapshot::{Guarded, Snapshot, abandoned_snapshot, copy_index, guarded_ignored, take_snapshot};
use crate::config::{BRANCH_PREFIX, Config, Role};
use crate::error::hinted;
use crate::files::access;
use crate::files::{self, FileStamp, names};
use crate::git::Repo;
use crate::sandbox::missing_sandbox;
use crate::text::list;

const LONGEST_TICK: Duration = Duration::from_millis(11);
const UNDONE: &str = "undone.json";
const STOPPED: &str = "stopped";

pub struct Watch<'a> {
    repo: &'a Repo,
    before: Snapshot,
    index: Cell<Option<FileStamp>>,
    /// For a watch that an earlier caf left: when its children had ended. What has changed since is a person's.
    stopped: Option<SystemTime>,
    /// The changed files that are therefore left as they are.
    left_alone: RefCell<Vec<String>>,
    /// Kept, since the child's commits are gone after the first look.
    committed: RefCell<BTreeSet<String>>,
    /// Putting things back has failed, so that is left to the next caf.
    unsettled: Cell<bool>,
    held: HeldCopies,
    git_undone: Cell<Option<GitUndone>>,
}

pub struct Change {
    pub path: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A tracked file was changed or removed.
    Tracked,
    New,
    /// A new file in a guarded place that git ignores.
    NewIgnored,
    /// A file that was untracked before was changed or removed.
    Untracked,
}

#[derive(Default)]
pub struct Restored {
    /// Tracked files that had been changed or removed.
    pub tracked: Vec<String>,
    /// Where the changes were saved.
    pub patch: Option<PathBuf>,
}

impl<'a> Watch<'a> {
    /// Remembers the work tree as it is, before `install` or `setup`. `owner` is what its logs are filed under.
    pub fn commands(repo: &'a Repo, config: &Config, owner: &str) -> Result<Self> {
        let before = take_snapshot(repo, owner, None, &|_| false, missing_sandbox(config.sandbox.mode)?.is_none())?;
        Ok(Self::new(repo, before).holding(&|path| !path.contains('/') && path.ends_with(".yaml")))
    }

    /// The same before an agent. This watch outlives caf, until a commit of caf's or [`end_watch`] ends it.
    pub fn agent(repo: &'a Repo, config: &Config, owner: &str, role: Role, guarded: Guarded) -> Result<Self> {
        let before = take_snapshot(repo, owner, Some(role), guarded, missing_sandbox(config.sandbox.mode)?.is_none())?;
        Ok(Self::new(repo, before).holding(guarded))
    }

    /// The watch that an earlier caf left. `killed` is when that one's children had ended, if it is known.
    pub fn abandoned(repo: &'a Repo, killed: Option<SystemTime>) -> Result<Option<Self>> {
        let Some(snapshot) = abandoned_snapshot(repo) else { return Ok(None) };
        repo.checkout.remove_git_locks(&format!("{BRANCH_PREFIX}{}", snapshot.owner))?;
        let mut watch = Self::new(repo, snapshot);
        let stopped = read_time(repo, STOPPED).or(killed).unwrap_or(SystemTime::UNIX_EPOCH);
        leave_time(repo, STOPPED, stopped)?;
        watch.stopped = Some(stopped);
        Ok(Some(watch))
    }

    /// Whether the time is known up to which a change is the child's.
    pub fn knows_when_it_stopped(&self) -> bool {
        self.stopped != Some(SystemTime::UNIX_EPOCH)
    }

    pub fn left_alone(&self) -> Vec<String> {
        self.left_alone.borrow().clone()
    }

    pub fn owner(&self) -> &str {
        &self.before.owner
    }

    pub fn began_on(&self, branch: &str) -> bool {
        self.before.branch.as_deref() == Some(branch)
    }

    fn new(repo: &'a Repo, before: Snapshot) -> Self {
        Self {
            repo,
            index: Cell::new(before.index),
            before,
            stopped: None,
            left_alone: RefCell::default(),
            committed: RefCell::default(),
            unsettled: Cell::new(false),
            held: HeldCopies::default(),
            git_undone: Cell::new(None),
        }
    }

    fn holding(mut self, guarded: Guarded) -> Self {
        let uncommitted = self
            .before
            .uncommitted
            .iter()
            .filter(|(path, _)| guarded(path))
            .filter_map(|(_, uncommitted)| uncommitted.copy);
        let copies = uncommitted.map(|copy| snapshot_file(self.repo, copy)).chain(self.before.git.copies(self.repo));
        self.held = HeldCopies::new(copies, snapshot_file(self.repo, "index"));
        self
    }

    pub fn writer(&self) -> Option<Role> {
        self.before.writer
    }

    pub fn head(&self) -> Result<git2::Oid> {
        self.repo.commits.find(&self.before.head)
    }

    /// Puts tracked files back. New files stay, and it is no offence to have installed a git hook.
    pub fn restore_tracked(&self) -> Result<Restored> {
        self.unsettled.set(true);
        let changes = self.changes(&|_| false)?;
        let unwanted: Vec<_> = changes.iter().filter(|change| change.kind == Kind::Tracked).collect();
        let patch = self.undo(&unwanted)?;
        self.unsettled.set(false);
        Ok(Restored { tracked: unwanted.iter().map(|change| change.path.clone()).collect(), patch })
    }

    /// Every write since the watch began. Commits and staging are taken back first, so they count as plain writes.
    pub fn changes(&self, guarded: Guarded) -> Result<Vec<Change>> {
        self.held.mend()?;
        let (owner, branch) = (self.owner(), self.before.branch.as_deref());
        if let Some(undone) = put_back_git(self.repo, &self.before.git, owner, branch, self.stopped)? {
            self.note_undone(undone.names.clone(), &undone.saved)?;
            self.git_undone.set(Some(undone));
        }
        self.stop_if_a_person_used_git()?;
        self.committed.borrow_mut().extend(self.as_the_child_committed()?);
        self.put_back_head_and_index()?;
        self.repo.submodules.take_back_commits(|path| self.before.uncommitted.contains_key(path))?;
        let scan = self.repo.work_tree.scan(false)?;
        let before = &self.before;
        let guarded_files = guarded_ignored(self.repo, &scan, guarded)?;
        let new = scan.untracked.into_iter().filter(|path| !before.was_ignored(path));
        let fresh = (scan.changed.into_iter().map(|path| Change { path, kind: Kind::Tracked }))
            .chain(new.map(|path| Change { path, kind: Kind::New }))
            .chain(guarded_files.into_iter().map(|path| Change { path, kind: Kind::NewIgnored }))
            .filter(|change| !before.uncommitted.contains_key(&change.path));
        let altered = before.uncommitted.iter().filter(|(path, uncommitted)| {
            let file = self.repo.store.file(path);
            // The child has ended, so whoever still has the file open, such as `tee`, is the user's.
            let is_users_log = || !uncommitted.tracked && !guarded(path) && files::is_open(&file);
            let as_copied = |copy| files::same(&file, &snapshot_file(self.repo, copy));
            FileStamp::of(&file) != uncommitted.stamp && !uncommitted.copy.is_some_and(as_copied) && !is_users_log()
        });
        let kind = |tracked| if tracked { Kind::Tracked } else { Kind::Untracked };
        let altered = altered.map(|(path, uncommitted)| Change { path: path.clone(), kind: kind(uncommitted.tracked) });
        let is_later = |change: &Change| {
            !self.committed.borrow().contains(&change.path)
                && self.stopped.is_some_and(|time| changed_after(&self.repo.store.file(&change.path), time))
        };
        let (later, changes): (Vec<_>, Vec<_>) = fresh.chain(altered).partition(is_later);
        self.left_alone.replace(later.into_iter().map(|change| change.path).collect());
        changes.iter().for_each(|change| access::open_way_to(self.repo.root(), &names::path(&change.path)));
        Ok(changes)
    }

    /// What [`Watch::changes`] put back of git's settings, hooks and refs.
    pub fn take_git_undone(&self) -> Option<GitUndone> {
        self.git_undone.take()
    }

    /// The files that hold what the child's commits put there, however lately a `git switch` has written them.
    fn as_the_child_committed(&self) -> Result<BTreeSet<String>> {
        let (before, now) = (self.head()?, self.repo.head().ok().filter(|_| self.stopped.is_some()));
        let Some(now) = now.filter(|now| *now != before) else { return Ok(BTreeSet::new()) };
        let mut paths = BTreeSet::from_iter(self.repo.trees.changed_paths(before, now)?);
        self.repo.work_tree.scan(false)?.changed.iter().for_each(|path| _ = paths.remove(path));
        Ok(paths)
    }

    /// Ends the watch with every file as it is, since caf can no longer tell whose each change is.
    fn stop_if_a_person_used_git(&self) -> Result<()> {
        let (repo, owner, Some(branch)) = (self.repo, self.owner(), &self.before.branch) else { return Ok(()) };
        let has_moved = repo.branches.local_tip(branch).is_some_and(|tip| self.head().is_ok_and(|head| head != tip));
        let has_staged = || repo.store.command("diff-index").args(["--cached", "--quiet", "HEAD"]).run().is_err();
        let what = if has_moved && !agent_moved(repo, owner, &format!("refs/heads/{branch}"), Some(self.head()?)) {
            format!("{branch} was moved")
        } else if !repo.branches.is_on(branch) && !agent_left(repo, owner, branch) {
            format!("this checkout was switched away from {branch}")
        } else if let Some(other) = branch_that_took_the_ticket(repo, &self.before.git, owner) {
            format!("{other} was given the commits of {branch}")
        } else if self.stopped.is_some_and(|time| changed_after(&repo.store.index_file(), time)) && has_staged() {
            "changes were staged".to_owned()
        } else if repo.store.is_committing() {
            "a `git commit` was begun".to_owned()
        } else {
            return Ok(());
        };
        end_watch(repo)?;
        let child = self.before.writer.map_or("`setup`".to_owned(), |role| format!("the {role}"));
        let git = self.git_undone.take().map(|GitUndone { names, saved }| {
            format!(" Only git's {} was put back, and is saved in {}.", list(&names), repo.shown(&saved))
        });
        Err(hinted(
            format!(
                "{what} since {child} began, and caf cannot tell that {child} did it. So it has stopped, and left every commit and file as it is.{}",
                git.unwrap_or_default()
            ),
            format!(
                "read `git status` and `git log`, and drop what you do not want, since caf will take the rest for yours; commit it on {branch}, then repeat the command"
            ),
        ))
    }

    fn put_back_head_and_index(&self) -> Result<()> {
        let (repo, head) = (self.repo, self.head()?);
        if repo.store.git.state() != git2::RepositoryState::Clean && self.before.writer.is_some() {
            repo.store.git.cleanup_state()?;
        }
        match &self.before.branch {
            Some(branch) if repo.branches.is_on(branch) && repo.branches.local_tip(branch) == Some(head) => {}
            Some(branch) => {
                repo.checkout.remove_git_locks(branch)?;
                let name = format!("refs/heads/{branch}");
                repo.store.git.reference(&name, head, true, "caf: take back a child's commits")?;
                repo.store.git.reference_symbolic("HEAD", &name, true, "caf: return to the branch")?;
            }
            None if repo.branches.current().is_none() && repo.head().ok() == Some(head) => {}
            None => repo.store.git.set_head_detached(head)?,
        }
        if self.before.index.is_some() && FileStamp::of(&repo.store.index_file()) != self.index.get() {
            if self.held.index_is_intact() {
                copy_index(&snapshot_file(repo, "index"), &repo.store.index_file())?;
            } else {
                files::remove(&repo.store.index_file())?;
                repo.store.command("read-tree").args([&self.before.head]).run()?;
            }
            self.index.set(FileStamp::of(&repo.store.index_file()));
        }
        // A child that was stopped in the middle of a git command leaves this behind.
        files::remove(&repo.store.git.path().join("index.lock"))
    }

    /// Whether [`Watch::undo`] can bring the earlier content back.
    pub fn can_undo(&self, change: &Change) -> bool {
        self.before
            .uncommitted
            .get(&change.path)
            .is_none_or(|uncommitted| uncommitted.copy.is_some() || uncommitted.stamp.is_none())
    }

    /// Saves the changes as a patch, whose path it returns, and then takes them back.
    pub fn undo(&self, changes: &[&Change]) -> Result<Option<PathBuf>> {
        if changes.is_empty() {
            return Ok(None);
        }
        let paths: Vec<_> = changes.iter().map(|change| change.path.as_str()).collect();
        let patch = save_patch(self.repo, self.owner(), &self.before.head, &paths)?;
        self.note_undone(changes.iter().map(|change| change.path.clone()).collect(), &patch)?;
        let (root, mut from_head) = (self.repo.root(), Vec::new());
        for change in changes.iter().filter(|change| matches!(change.kind, Kind::New | Kind::NewIgnored)) {
            if change.path.ends_with('/') {
                move_beside(self.repo, &patch, &change.path)?;
            }
            files::remove_and_prune(root, &change.path)?;
            // A submodule that is not initialised is an empty folder.
            self.repo
                .submodules
                .holding(&change.path)
                .map(|path| std::fs::create_dir_all(self.repo.store.file(path)))
                .transpose()?;
        }
        for change in changes.iter().filter(|change| matches!(change.kind, Kind::Tracked | Kind::Untracked)) {
            match self.before.uncommitted.get(&change.path) {
                None => from_head.push(&change.path),
                Some(uncommitted) => match uncommitted.copy {
                    Some(copy) => files::copy(&snapshot_file(self.repo, copy), &self.repo.store.file(&change.path))?,
                    None if uncommitted.stamp.is_none() => files::remove_and_prune(root, &change.path)?,
                    None => {}
                },
            }
        }
        let from_head = self.repo.submodules.restore(from_head)?;
        if !from_head.is_empty() {
            self.repo.store.command("checkout-index").args(["--force", "-z", "--stdin"]).list(from_head).run()?;
        }
        Ok(Some(patch))
    }

    /// The paths that have been put back so far, and where each lot was saved.
    pub fn undone(&self) -> Vec<(Vec<String>, PathBuf)> {
        read_note(self.repo, UNDONE).unwrap_or_default()
    }

    fn note_undone(&self, paths: Vec<String>, saved: &Path) -> Result<()> {
        leave_note(self.repo, UNDONE, &[self.undone(), vec![(paths, saved.to_owned())]].concat())
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        if self.before.writer.is_none() && !self.unsettled.get() {
            // At worst the next caf finds the watch and has nothing to undo.
            let _ = end_watch(self.repo);
        } else if self.stopped.is_none() && abandoned_snapshot(self.repo).is_some() {
            // At worst the next caf does not know the time, and undoes nothing.
            let _ = leave_time(self.repo, STOPPED, SystemTime::now());
            // A file's time lags by up to a tick, so an edit made at once would seem to be older.
            std::thread::sleep(LONGEST_TICK);
        }
    }
}
