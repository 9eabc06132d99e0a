//! Linked work trees, in which tickets run beside the user's own checkout.

use std::path::{Path, PathBuf};

use anyhow::Result;
use git2::Oid;

use crate::sys::error::WithHint;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::tickets::pipeline::Key;

/// Beside the repository and not in it, since tools look for packages and settings in the folders above them.
pub fn work_tree_place(repo: &Repo, key: &Key) -> PathBuf {
    let root = repo
        .main_checkout()
        .map_or_else(|| repo.root().to_owned(), |main| main.root().to_owned());
    root.with_added_extension("worktrees").join(key.as_str())
}

/// On no branch. git may still list one there whose folder was deleted, which is what `--force` is for.
pub fn add_work_tree(repo: &Repo, locked: &Key, place: &Path, commit: Oid) -> Result<()> {
    let journal = adding_file(repo, locked);
    if let Some(name) = place.file_name().filter(|_| !place.exists()) {
        files::write_atomically(&journal, name.as_encoded_bytes())?;
    }
    let add = repo
        .store
        .command("worktree")
        .args(["add", "--quiet", "--force", "--detach"])
        .args([place]);
    let added = add
        .args([commit.to_string()])
        .run()
        .hint("clear the way, then repeat the command")
        .and_then(|_| {
            let there = Repo::discover(place)?;
            there.submodules.check_out(
                there
                    .submodules
                    .listed()?
                    .into_keys()
                    .filter(|path| repo.submodules.is_initialised(path))
                    .collect(),
            )
        });
    if added.is_err() {
        clear_unfinished_work_tree(repo, locked)?;
    }
    files::remove(&journal).and(added)
}

fn adding_file(repo: &Repo, locked: &Key) -> PathBuf {
    repo.store
        .git
        .commondir()
        .join("caf/adding")
        .join(locked.as_str())
}

/// Removes the work tree that a caf with this ticket's lock did not live to finish.
pub fn clear_unfinished_work_tree(repo: &Repo, locked: &Key) -> Result<()> {
    let journal = adding_file(repo, locked);
    let Some(name) = files::absent_as_none(std::fs::read_to_string(&journal))? else {
        return Ok(());
    };
    let place = work_tree_place(repo, &Key::parse(&name)?);
    let is_in_use = repo
        .other_checkouts()
        .iter()
        .any(|tree| tree.root() == place && tree.branches.current().is_some());
    if !is_in_use {
        // git's own commands stumble over a half-written entry.
        let entry = repo.store.git.commondir().join("worktrees").join(&name);
        let named = std::fs::read_to_string(entry.join("gitdir")).unwrap_or_default();
        if named.is_empty() || Path::new(named.trim_end()).starts_with(&place) {
            files::remove(&entry)?;
        }
        files::remove(&place)?;
    }
    files::remove(&journal)
}

pub fn remove_work_tree(repo: &Repo, place: &Path) -> Result<()> {
    repo.store
        .command("worktree")
        .args(["remove", "--force"])
        .args([place])
        .run()?;
    // This fails, rightly, while other tickets have their work trees there.
    let _ = place.parent().map(std::fs::remove_dir);
    Ok(())
}
