//! Linked work trees, in which tickets run beside the user's own checkout.

use std::path::{Path, PathBuf};

use anyhow::Result;
use git2::Oid;

use super::{Repo, files};
use crate::error::WithHint;
use crate::pipeline::Key;

impl Repo {
    /// The repository's own checkout, if this is a linked one.
    pub fn main_checkout(&self) -> Option<Self> {
        Self::discover(self.git.is_worktree().then(|| self.git.commondir())?).ok()
    }

    pub fn is_linked(&self) -> bool {
        self.git.is_worktree()
    }

    /// Every other work tree that still exists.
    pub fn other_checkouts(&self) -> Vec<Self> {
        let folders = std::fs::read_dir(self.git.commondir().join("worktrees")).into_iter().flatten().flatten();
        let linked = folders.filter_map(|folder| {
            let tree = self.git.find_worktree(folder.file_name().to_str()?).ok()?;
            Self::discover(tree.validate().ok().map(|()| tree.path())?).ok()
        });
        linked.chain(self.main_checkout()).filter(|other| other.root != self.root).collect()
    }

    /// Beside the repository and not in it, since tools look for packages and settings in the folders above them.
    pub fn work_tree_place(&self, key: &Key) -> PathBuf {
        let root = self.main_checkout().map_or_else(|| self.root.clone(), |main| main.root);
        root.with_added_extension("worktrees").join(key.as_str())
    }

    /// On no branch. git may still list one there whose folder was deleted, which is what `--force` is for.
    pub fn add_work_tree(&self, locked: &Key, place: &Path, commit: Oid) -> Result<()> {
        let journal = self.adding_file(locked);
        if let Some(name) = place.file_name().filter(|_| !place.exists()) {
            files::write_atomically(&journal, name.as_encoded_bytes())?;
        }
        let add = self.git("worktree").args(["add", "--quiet", "--force", "--detach"]).args([place]);
        let added =
            add.args([commit.to_string()]).run().hint("clear the way, then repeat the command").and_then(|_| {
                let there = Self::discover(place)?;
                there.check_out_submodules(
                    there.submodules()?.into_keys().filter(|path| self.is_initialised(path)).collect(),
                )
            });
        if added.is_err() {
            self.clear_unfinished_work_tree(locked)?;
        }
        files::remove(&journal).and(added)
    }

    fn adding_file(&self, locked: &Key) -> PathBuf {
        self.git.commondir().join("caf/adding").join(locked.as_str())
    }

    /// Removes the work tree that a caf with this ticket's lock did not live to finish.
    pub fn clear_unfinished_work_tree(&self, locked: &Key) -> Result<()> {
        let journal = self.adding_file(locked);
        let Some(name) = files::absent_as_none(std::fs::read_to_string(&journal))? else { return Ok(()) };
        let place = self.work_tree_place(&Key::parse(&name)?);
        let is_in_use = self.other_checkouts().iter().any(|tree| tree.root == place && tree.current_branch().is_some());
        if !is_in_use {
            // git's own commands stumble over a half-written entry.
            let entry = self.git.commondir().join("worktrees").join(&name);
            let named = std::fs::read_to_string(entry.join("gitdir")).unwrap_or_default();
            if named.is_empty() || Path::new(named.trim_end()).starts_with(&place) {
                files::remove(&entry)?;
            }
            files::remove(&place)?;
        }
        files::remove(&journal)
    }

    pub fn remove_work_tree(&self, place: &Path) -> Result<()> {
        self.git("worktree").args(["remove", "--force"]).args([place]).run()?;
        // This fails, rightly, while other tickets have their work trees there.
        let _ = place.parent().map(std::fs::remove_dir);
        Ok(())
    }
}
