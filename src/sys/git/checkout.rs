//! Moving the work tree to another commit. git does that file by file, so a move that was cut short is taken back.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use anyhow::Result;
use git2::Oid;

use super::branches::Branches;
use super::commits::Commits;
use super::program::Git;
use super::store::Store;
use super::submodules::Submodules;
use super::trees::Trees;
use crate::sys::config::TASKS_DIR;
use crate::sys::error::{WithHint, hinted};
use crate::sys::files::{self, names};
use crate::sys::process::refuse_after_machine_fault;
use crate::sys::text::list;

/// By default git takes an ignored file for build output, which may be overwritten.
const KEEP_IGNORED: &str = "--no-overwrite-ignore";
/// Keeps a command line within the system's limit.
const PATHS_PER_CALL: usize = 200;

#[derive(Clone)]
pub struct Checkout {
    pub(super) store: Rc<Store>,
    pub(super) trees: Trees,
    pub(super) commits: Commits,
    pub(super) branches: Branches,
    pub(super) submodules: Submodules,
}

impl Checkout {
    /// Checks `branch` out, first creating it at `start` if it is new here.
    pub fn switch(&self, branch: &str, start: Oid) -> Result<()> {
        if self.branches.is_on(branch) {
            return Ok(());
        }
        let tip = self.branches.local_tip(branch);
        if let Some((folder, _)) = branch
            .split_once('/')
            .filter(|(folder, _)| tip.is_none() && self.branches.own_tip(folder).is_some())
        {
            return Err(hinted(
                format!(
                    "git cannot make {branch} while there is a branch named {folder}, here or on the remote"
                ),
                format!("rename {folder}, `git fetch --prune`, then repeat the command"),
            ));
        }

        let git = self
            .store
            .command("switch")
            .args(["--quiet", "--no-guess", KEEP_IGNORED]);
        let switched = match tip {
            None => {
                // Given no start, git knows that no file changes, and does not look at any.
                let elsewhere = (start != self.branches.head()?).then(|| start.to_string());
                self.check_out_with(
                    git.args(["--no-track", "--create", branch]).args(elsewhere),
                    start,
                )
            }
            Some(tip) => self.check_out_with(git.args([branch]), tip),
        };
        switched.hint(format!(
            "clear the way for `git switch {branch}`, then repeat the command"
        ))
    }

    /// Moves a local branch forward to `commit`, with the work tree if the branch is checked out.
    pub fn fast_forward(&self, branch: &str, commit: Oid) -> Result<()> {
        let merge = self.store.command("merge").args([
            "--quiet",
            "--ff-only",
            "--no-verify-signatures",
            KEEP_IGNORED,
        ]);
        self.move_branch(branch, commit, merge)
    }

    /// The same for a `commit` that does not follow from the branch.
    pub fn replace(&self, branch: &str, commit: Oid) -> Result<()> {
        let switch = self.store.command("switch").args([
            "--quiet",
            "--no-track",
            KEEP_IGNORED,
            "--force-create",
            branch,
        ]);
        self.move_branch(branch, commit, switch)
    }

    /// `in_place` moves the branch if it is checked out.
    fn move_branch(&self, branch: &str, commit: Oid, in_place: Git) -> Result<()> {
        let moved = match self.branches.is_on(branch) {
            true => self.check_out_with(in_place.args([commit.to_string()]), commit),
            // Unlike a plain ref update, this refuses a branch that another work tree has checked out.
            false => self
                .store
                .command("branch")
                .args([
                    "--quiet",
                    "--force",
                    "--no-track",
                    branch,
                    &commit.to_string(),
                ])
                .run()
                .map(drop),
        };
        moved.hint(format!(
            "move away any file that git names, or bring {branch} up to date by hand, then repeat the command"
        ))?;
        self.submodules.update()
    }

    /// Those of `paths` that someone has written `since` then, with content that none of `commits` has for them.
    pub fn edited(&self, paths: &[String], since: SystemTime, commits: [Oid; 2]) -> Vec<String> {
        let since = since
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        let since = (since.as_secs() as i64, since.subsec_nanos().into());
        let written = paths.iter().filter(|path| {
            fs::symlink_metadata(self.store.file(path))
                .is_ok_and(|found| !found.is_dir() && changed_at(&found) >= since)
        });
        written
            .filter(|path| !self.holds_one_of(commits, path))
            .cloned()
            .collect()
    }

    fn holds_one_of(&self, commits: [Oid; 2], path: &str) -> bool {
        let Ok(found) = files::content(&self.store.file(path)) else {
            return false;
        };
        let blobs = commits.map(|commit| {
            self.trees
                .id_at(commit, path)
                .and_then(|id| self.store.git.find_blob(id).ok())
        });
        // Asking git takes a process, and is needed only where it converts the file.
        blobs.iter().flatten().any(|blob| blob.content() == found)
            || commits.iter().any(|commit| {
                self.as_checked_out(*commit, path)
                    .is_ok_and(|wanted| wanted == found)
            })
    }

    fn as_checked_out(&self, commit: Oid, path: &str) -> Result<Vec<u8>> {
        self.store
            .command("cat-file")
            .args(["--filters", &format!("{commit}:{path}")])
            .bytes()
    }

    /// Makes `paths` in the index and the work tree what they are in `commit`.
    pub fn paths(&self, commit: Oid, paths: &[String]) -> Result<()> {
        self.paths_sparing(commit, paths, &|_| false)
    }

    /// The same for a move that began when `journal` was written, and was cut short. A person's edits since then stay.
    pub fn finish_paths(
        &self,
        [from, commit]: [Oid; 2],
        paths: &[String],
        spared: &[String],
        journal: &Path,
    ) -> Result<()> {
        let began = changed_at(&fs::metadata(journal)?);
        self.paths_sparing(commit, paths, &|path| {
            let found = fs::symlink_metadata(self.store.file(path));
            let is_gits = || self.is_start_of(commit, path) || self.is_start_of(from, path);
            spared.iter().any(|other| other == path)
                || found
                    .is_ok_and(|found| !found.is_dir() && changed_at(&found) > began && !is_gits())
        })
    }

    /// A spared path changes only in the index.
    pub fn paths_sparing(
        &self,
        commit: Oid,
        paths: &[String],
        is_spared: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.require_no_ignored_in_the_way(commit, paths)?;
        let (mut gone, mut entries, mut present) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            match self
                .trees
                .entry(commit, path)
                .filter(|entry| entry.kind() != Some(git2::ObjectType::Tree))
            {
                Some(entry) => {
                    entries.push(format!("{:o} {}\t{path}", entry.filemode(), entry.id()));
                    present.extend(Some(path).filter(|path| !is_spared(path)));
                }
                None => {
                    gone.push(format!(
                        "0 {}\t{path}",
                        "0".repeat(commit.to_string().len())
                    ));
                    if !self.stays_a_folder(commit, path) && !is_spared(path) {
                        files::remove_and_prune(&self.store.root, path)?;
                    }
                }
            }
        }
        self.store
            .command("update-index")
            .args(["--replace", "-z", "--index-info"])
            .list(gone.iter().chain(&entries))
            .run()?;
        self.store
            .command("checkout-index")
            .args(["--force", "--index", "-z", "--stdin"])
            .list(present)
            .run()
            .map(drop)
    }

    fn stays_a_folder(&self, commit: Oid, path: &str) -> bool {
        self.is_folder(path)
            && self
                .trees
                .entry(commit, path)
                .is_some_and(|entry| entry.kind() == Some(git2::ObjectType::Tree))
    }

    fn is_folder(&self, path: &str) -> bool {
        self.store
            .file(path)
            .symlink_metadata()
            .is_ok_and(|found| found.is_dir())
    }

    /// The task folders are left out: what is there is caf's to write, even where git ignores it.
    pub fn require_no_ignored_in_the_way(&self, commit: Oid, paths: &[String]) -> Result<()> {
        let replaced = |path: &String| {
            if self
                .trees
                .entry(commit, path)
                .is_none_or(|entry| entry.kind() == Some(git2::ObjectType::Tree))
            {
                return (self.is_folder(path) && !self.stays_a_folder(commit, path))
                    .then(|| names::path(path));
            }
            let mut parents = path.match_indices('/').map(|(end, _)| &path[..end]);
            let place = parents
                .find(|parent| !self.is_folder(parent))
                .unwrap_or(path);
            self.store
                .file(place)
                .symlink_metadata()
                .is_ok()
                .then(|| names::path(place))
        };
        let places: Vec<_> = paths
            .iter()
            .filter(|path| !path.starts_with(TASKS_DIR))
            .filter_map(replaced)
            .collect();
        for places in places.chunks(PATHS_PER_CALL) {
            let git = self.store.command("ls-files").args([
                "-z",
                "--others",
                "--ignored",
                "--exclude-standard",
                "--",
            ]);
            let listed = names::text(&git.args(places).bytes()?);
            let ignored: Vec<_> = listed.split_terminator('\0').collect();
            if !ignored.is_empty() {
                return Err(hinted(
                    format!(
                        "caf would have to overwrite what git ignores: {}",
                        list(&ignored)
                    ),
                    "move that out of the work tree, then repeat the command",
                ));
            }
        }
        Ok(())
    }

    /// For when caf was killed while it or its git held them.
    pub fn remove_git_locks(&self, branch: &str) -> Result<()> {
        files::remove(&self.store.git.path().join("index.lock"))?;
        files::remove(&self.store.git.path().join("HEAD.lock"))?;
        files::remove(
            &self
                .store
                .git
                .commondir()
                .join(format!("refs/heads/{branch}.lock")),
        )
    }

    fn checkout_file(&self) -> PathBuf {
        self.store.local_dir().join("checkout")
    }

    /// Runs `git`, which takes HEAD, the index and the work tree to `target`.
    fn check_out_with(&self, git: Git, target: Oid) -> Result<()> {
        files::write_atomically(
            &self.checkout_file(),
            format!("{} {target}", self.branches.head()?).as_bytes(),
        )?;
        let ran = git.run();
        if refuse_after_machine_fault().is_ok() {
            self.take_back()?;
        }
        ran.map(drop)
    }

    /// Does nothing if HEAD has moved, which git does last.
    pub fn take_back(&self) -> Result<()> {
        let journal = self.checkout_file();
        let Some(text) = files::absent_as_none(fs::read_to_string(&journal))? else {
            return Ok(());
        };
        let (head, began) = (self.branches.head()?, changed_at(&fs::metadata(&journal)?));
        if let Some(target) = text
            .strip_prefix(&format!("{head} "))
            .and_then(|id| self.commits.find(id).ok())
        {
            let mut paths = self.trees.changed_paths(head, target)?;
            paths.retain(
                |path| match fs::symlink_metadata(self.store.root.join(path)) {
                    Ok(found) => {
                        !found.is_dir()
                            && changed_at(&found) >= began
                            && self.is_start_of(target, path)
                    }
                    Err(_) => true,
                },
            );
            self.paths(head, &paths)?;
        }
        files::remove(&journal)
    }

    /// Whether the file holds nothing but what `commit` would put there. Anything else is a person's.
    fn is_start_of(&self, commit: Oid, path: &str) -> bool {
        let wanted = self.as_checked_out(commit, path);
        matches!((files::content(&self.store.root.join(path)), wanted), (Ok(found), Ok(wanted)) if wanted.starts_with(&found))
    }
}

fn changed_at(file: &fs::Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}
