//! Exact copies of what caf undoes. They may hold secrets, so they lie apart from the logs, which CI uploads.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::{ObjectType, Oid};

use super::{new_log, next_in};
use crate::files::{self, names};
use crate::git::Repo;
use crate::lab::notes::snapshot_file;
use crate::process::redact_bytes;

/// A path for the next copy.
pub fn new_copy(repo: &Repo, owner: &str, name: &str) -> Result<PathBuf> {
    let dir = repo.store.git.commondir().join("caf/saved").join(owner);
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&dir);
    made.with_context(|| format!("cannot create {}", dir.display()))?;
    Ok(next_in(&dir, name))
}

/// Saves how `paths` differ from the commit `head`, and logs the same without secrets.
pub fn save_patch(repo: &Repo, owner: &str, head: &str, paths: &[&str]) -> Result<PathBuf> {
    let index = snapshot_file(repo, "patch-index");
    fs::create_dir_all(snapshot_file(repo, ""))?;
    let git = |name| repo.store.command_with(&["-c", "core.safecrlf=false"], name).envs([("GIT_INDEX_FILE", &index)]);
    git("read-tree").args([head]).run()?;
    let (nested, plain) = repo.submodules.patch(paths.iter().copied().filter(|path| !path.ends_with('/')))?;
    let (present, gone): (Vec<_>, Vec<_>) = plain.into_iter().partition(|path| files::is_reachable(repo.root(), path));
    git("update-index").args(["--force-remove", "-z", "--stdin"]).list(gone).run()?;
    git("update-index").args(["--add", "--replace", "-z", "--stdin"]).list(&present).run()?;

    let patch = new_copy(repo, owner, "undone.patch")?;
    let staged = names::text(&git("ls-files").args(["--stage", "-z"]).bytes()?);
    let converted = converted(repo, &staged, present);
    for path in &converted {
        files::copy(&repo.store.file(path), &beside(&patch, path))?;
    }
    let whole = converted.iter().chain(paths.iter().filter(|path| path.ends_with('/')));
    let preface: String = whole.map(|path| format!("Kept whole: {}\n", repo.shown(&beside(&patch, path)))).collect();
    let text = |options: &[&str]| -> Result<_> {
        let diff = git("diff-index").args(["--cached", "--patch"]).args(options).args([head]).bytes()?;
        Ok([preface.as_bytes(), &diff, &nested].concat())
    };
    files::write_atomically(&patch, &text(&["--binary"])?)?;
    // A binary patch is encoded, which would hide a secret from redaction.
    files::write_atomically(&new_log(repo, owner, "undone.patch")?, &redact_bytes(&text(&[])?))?;
    Ok(patch)
}

/// Moves a nested repository, which a patch cannot hold, to the place that `patch` names for it.
pub fn move_beside(repo: &Repo, patch: &Path, path: &str) -> Result<()> {
    let place = beside(patch, path);
    let moved =
        place.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(repo.store.file(path), &place));
    moved.with_context(|| format!("cannot move {path}"))
}

fn beside(patch: &Path, path: &str) -> PathBuf {
    patch.with_extension("").join(names::path(path.trim_end_matches('/')))
}

/// The files whose bytes git changed on the way into the index, as with line endings or a filter.
fn converted<'p>(repo: &Repo, staged: &str, mut paths: Vec<&'p str>) -> Vec<&'p str> {
    let entries = staged.split('\0').filter_map(|entry| entry.split_once('\t'));
    let ids: BTreeMap<_, _> = entries.map(|(about, path)| (path, about.split(' ').nth(1))).collect();
    paths.retain(|path| {
        let file = repo.store.file(path);
        let id = || {
            Oid::hash_file_ext(ObjectType::Blob, &file, repo.store.git.object_format()).ok().map(|id| id.to_string())
        };
        !file.is_symlink() && ids.get(path).copied().flatten() != id().as_deref()
    });
    paths
}
