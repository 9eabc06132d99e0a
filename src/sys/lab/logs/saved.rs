//! Exact copies of what caf drops. They may hold secrets, so they lie apart from the logs, which CI uploads.

use std::collections::BTreeMap;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::{ObjectType, Oid};

use super::{new_log, next_in};
use crate::sys::files::{self, names};
use crate::sys::git::{Git, Repo};
use crate::sys::lab::copies::bring;
use crate::sys::lab::mirror::{Mirror, by_mirror};
use crate::sys::process::redact_bytes;

/// Saves how `paths` differ from what the lab was given, and logs the same without secrets.
pub fn save_patch(
    repo: &Repo,
    owner: &str,
    mirrors: &[Mirror],
    paths: Vec<&str>,
) -> Result<PathBuf> {
    let dir = repo.store.git.commondir().join("caf/saved").join(owner);
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&dir);
    made.with_context(|| format!("cannot create {}", dir.display()))?;
    let patch = next_in(&dir, "undone.patch");

    // A patch cannot hold a nested repository, or the bytes of a file that git converts.
    let (mut whole, plain): (Vec<_>, Vec<_>) = paths
        .into_iter()
        .map(str::to_owned)
        .partition(|path| path.ends_with('/'));
    let mut exact = Vec::new();
    let mut readable = Vec::new();
    for (mirror, paths) in by_mirror(mirrors, plain.iter().map(String::as_str).collect()) {
        if paths.is_empty() {
            continue;
        }
        whole.extend(
            stage(mirror, &paths)?
                .iter()
                .map(|path| format!("{}{path}", mirror.prefix)),
        );
        exact.extend(diff(mirror, &["--binary"])?);
        // A binary patch is encoded, which would hide a secret from redaction.
        readable.extend(diff(mirror, &[])?);
    }
    let mut preface = String::new();
    for path in &whole {
        bring(&mirrors[0].root, &patch.with_extension(""), path)?;
        preface += &format!("Kept whole: {}\n", repo.shown(&beside(&patch, path)));
    }
    files::write_atomically(&patch, &[preface.as_bytes(), &exact].concat())?;
    files::write_atomically(
        &new_log(repo, owner, "undone.patch")?,
        &redact_bytes(&[preface.as_bytes(), &readable].concat()),
    )?;
    Ok(patch)
}

/// With an index of its own, so that the mirror's still says what the lab was given.
fn git(mirror: &Mirror, subcommand: &'static str) -> Git {
    mirror
        .git(subcommand)
        .envs([("GIT_INDEX_FILE", mirror.git_dir.join("patch-index"))])
}

/// Returns the files whose bytes git changed on the way into the index, as with line endings or a filter.
fn stage<'p>(mirror: &Mirror, paths: &[&'p str]) -> Result<Vec<&'p str>> {
    files::remove(&mirror.git_dir.join("patch-index.lock"))?;
    git(mirror, "read-tree").args(["HEAD"]).run()?;
    let paths = paths
        .iter()
        .copied()
        .filter(|path| !mirror.file(path).join(".git").exists());
    let (mut present, gone): (Vec<_>, Vec<_>) =
        paths.partition(|path| files::is_reachable(&mirror.root, path));
    git(mirror, "update-index")
        .args(["--force-remove", "-z", "--stdin"])
        .list(gone)
        .run()?;
    git(mirror, "update-index")
        .args(["--add", "--replace", "-z", "--stdin"])
        .list(&present)
        .run()?;

    let staged = names::text(&git(mirror, "ls-files").args(["--stage", "-z"]).bytes()?);
    let entries = staged
        .split('\0')
        .filter_map(|entry| entry.split_once('\t'));
    let ids: BTreeMap<_, _> = entries
        .filter_map(|(about, path)| Some((path, about.split(' ').nth(1)?)))
        .collect();
    present.retain(|path| {
        !mirror.file(path).is_symlink()
            && !ids
                .get(path)
                .is_some_and(|id| has_id(&mirror.file(path), id))
    });
    Ok(present)
}

fn has_id(file: &Path, id: &str) -> bool {
    let format = if id.len() == 64 {
        git2::ObjectFormat::Sha256
    } else {
        git2::ObjectFormat::Sha1
    };
    Oid::hash_file_ext(ObjectType::Blob, file, format).is_ok_and(|found| found.to_string() == id)
}

fn diff(mirror: &Mirror, options: &[&str]) -> Result<Vec<u8>> {
    let prefixes = [
        format!("--src-prefix=a/{}", mirror.prefix),
        format!("--dst-prefix=b/{}", mirror.prefix),
    ];
    git(mirror, "diff-index")
        .args(["--cached", "--patch"])
        .args(prefixes)
        .args(options)
        .args(["HEAD"])
        .bytes()
}

fn beside(patch: &Path, path: &str) -> PathBuf {
    patch
        .with_extension("")
        .join(names::path(path.trim_end_matches('/')))
}
