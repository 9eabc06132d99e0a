//! Git LFS keeps a large file outside git, so neither a push without hooks nor a bundle takes it along.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use git2::{FileMode, Oid};

use super::Repo;
use crate::sys::error::WithHint;

/// Names a tree of the large files, which travels in a bundle beside the branch.
pub(super) const PARCEL: &str = "refs/worktree/caf/lfs";
const MAX_POINTER_BYTES: usize = 1024;

pub fn lfs_dir(repo: &Repo) -> PathBuf {
    let set = repo
        .store
        .git
        .config()
        .and_then(|config| config.get_path("lfs.storage"));
    repo.store.git.commondir().join(set.unwrap_or("lfs".into()))
}

fn lfs_object(repo: &Repo, id: &str) -> PathBuf {
    lfs_dir(repo)
        .join("objects")
        .join(&id[..2])
        .join(&id[2..4])
        .join(id)
}

/// The pointers, of files that differ between `from` and `to`, whose large file is not stored here.
pub fn missing(repo: &Repo, from: Oid, to: Oid) -> Result<Vec<Vec<u8>>> {
    let is_tracked = repo
        .trees
        .text_at(to, ".gitattributes")
        .ok()
        .flatten()
        .is_some_and(|text| text.contains("filter=lfs"));
    if !is_tracked
        || repo
            .store
            .git
            .config()?
            .get_string("filter.lfs.smudge")
            .is_err()
    {
        return Ok(Vec::new());
    }
    let missing = new_contents(repo, Some(from), to)?.into_iter();
    let missing = missing
        .filter(|blob| pointed_at(repo, *blob).is_some_and(|id| !lfs_object(repo, &id).exists()));
    missing
        .map(|blob| Ok(repo.store.git.find_blob(blob)?.content().to_vec()))
        .collect()
}

/// The large files of `tip`'s unpushed commits that are stored here, by id.
pub fn unpushed(repo: &Repo, tip: Oid) -> Result<BTreeMap<String, PathBuf>> {
    let mut found = BTreeMap::new();
    if !lfs_dir(repo).join("objects").exists() {
        return Ok(found);
    }
    let mut walk = repo.store.history().revwalk()?;
    walk.push(tip)?;
    walk.hide_glob(&format!(
        "refs/remotes/{}/*",
        repo.store.remote_name().unwrap_or_default()
    ))?;
    for commit in walk {
        let commit = commit?;
        let ids = new_contents(repo, repo.commits.first_parent(commit), commit)?
            .into_iter()
            .filter_map(|blob| pointed_at(repo, blob));
        found.extend(ids.map(|id| (id.clone(), lfs_object(repo, &id))));
    }
    found.retain(|_, file| file.is_file() && !file.is_symlink());
    Ok(found)
}

fn pointed_at(repo: &Repo, blob: Oid) -> Option<String> {
    repo.store
        .git
        .odb()
        .ok()?
        .read_header(blob)
        .ok()
        .filter(|(size, _)| *size < MAX_POINTER_BYTES)?;
    let blob = repo.store.git.find_blob(blob).ok()?;
    let pointer = regex!(
        r"\Aversion https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n"
    );
    Some(pointer.captures(std::str::from_utf8(blob.content()).ok()?)?[1].to_owned())
}

/// The ref that a bundle of `tip` must also hold, if any.
pub fn pack(repo: &Repo, tip: Oid) -> Result<Option<&'static str>> {
    let objects = unpushed(repo, tip)?;
    if objects.is_empty() {
        return Ok(None);
    }
    let mut parcel = repo.store.git.treebuilder(None)?;
    for (id, file) in objects {
        parcel.insert(id, repo.store.git.blob_path(&file)?, FileMode::Blob.into())?;
    }
    repo.store
        .command("update-ref")
        .args([PARCEL, &parcel.write()?.to_string()])
        .run()?;
    Ok(Some(PARCEL))
}

/// git-lfs stores each file under its own hash, whatever name the bundle gives it.
pub fn unpack(repo: &Repo, parcel: Oid) -> Result<()> {
    for entry in &repo.trees.tree(parcel)? {
        let store = repo
            .store
            .command("lfs")
            .args(["clean"])
            .input(repo.store.git.find_blob(entry.id())?.content());
        store
            .run()
            .hint("the ticket has large files, so install git-lfs for this job")?;
    }
    Ok(())
}

/// What `to` holds in the files that differ.
fn new_contents(repo: &Repo, from: Option<Oid>, to: Oid) -> Result<Vec<Oid>> {
    Ok(repo
        .trees
        .diff(from, to)?
        .deltas()
        .map(|delta| delta.new_file().id())
        .filter(|id| !id.is_zero())
        .collect())
}
