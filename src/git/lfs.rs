//! Git LFS keeps a large file outside git, so neither a push without hooks nor a bundle takes it along.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use git2::{FileMode, Oid};

use super::Repo;
use crate::error::WithHint;

/// Names a tree of the large files, which travels in a bundle beside the branch.
pub(super) const PARCEL: &str = "refs/worktree/caf/lfs";
const MAX_POINTER_BYTES: usize = 1024;

impl Repo {
    pub(super) fn lfs_dir(&self) -> PathBuf {
        let set = self.git.config().and_then(|config| config.get_path("lfs.storage"));
        self.git.commondir().join(set.unwrap_or("lfs".into()))
    }

    fn lfs_object(&self, id: &str) -> PathBuf {
        self.lfs_dir().join("objects").join(&id[..2]).join(&id[2..4]).join(id)
    }

    /// The pointers, of files that differ between `from` and `to`, whose large file is not stored here.
    pub(super) fn missing_lfs_objects(&self, from: Oid, to: Oid) -> Result<Vec<Vec<u8>>> {
        let is_tracked =
            self.text_at(to, ".gitattributes").ok().flatten().is_some_and(|text| text.contains("filter=lfs"));
        if !is_tracked || self.git.config()?.get_string("filter.lfs.smudge").is_err() {
            return Ok(Vec::new());
        }
        let missing = self.new_contents(Some(from), to)?;
        let missing = missing.filter(|blob| self.pointed_at(*blob).is_some_and(|id| !self.lfs_object(&id).exists()));
        missing.map(|blob| Ok(self.git.find_blob(blob)?.content().to_vec())).collect()
    }

    /// The large files of `tip`'s unpushed commits that are stored here, by id.
    pub(super) fn unpushed_lfs_objects(&self, tip: Oid) -> Result<BTreeMap<String, PathBuf>> {
        let mut found = BTreeMap::new();
        if !self.lfs_dir().join("objects").exists() {
            return Ok(found);
        }
        let mut walk = self.history().revwalk()?;
        walk.push(tip)?;
        walk.hide_glob(&format!("refs/remotes/{}/*", self.remote_name().unwrap_or_default()))?;
        for commit in walk {
            let commit = commit?;
            let ids = self.new_contents(self.first_parent(commit), commit)?.filter_map(|blob| self.pointed_at(blob));
            found.extend(ids.map(|id| (id.clone(), self.lfs_object(&id))));
        }
        found.retain(|_, file| file.is_file() && !file.is_symlink());
        Ok(found)
    }

    fn pointed_at(&self, blob: Oid) -> Option<String> {
        self.git.odb().ok()?.read_header(blob).ok().filter(|(size, _)| *size < MAX_POINTER_BYTES)?;
        let blob = self.git.find_blob(blob).ok()?;
        let pointer =
            regex!(r"\Aversion https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n");
        Some(pointer.captures(std::str::from_utf8(blob.content()).ok()?)?[1].to_owned())
    }

    /// The ref that a bundle of `tip` must also hold, if any.
    pub(super) fn pack_lfs_objects(&self, tip: Oid) -> Result<Option<&'static str>> {
        let objects = self.unpushed_lfs_objects(tip)?;
        if objects.is_empty() {
            return Ok(None);
        }
        let mut parcel = self.git.treebuilder(None)?;
        for (id, file) in objects {
            parcel.insert(id, self.git.blob_path(&file)?, FileMode::Blob.into())?;
        }
        self.git("update-ref").args([PARCEL, &parcel.write()?.to_string()]).run()?;
        Ok(Some(PARCEL))
    }

    /// git-lfs stores each file under its own hash, whatever name the bundle gives it.
    pub(super) fn unpack_lfs_objects(&self, parcel: Oid) -> Result<()> {
        for entry in &self.tree(parcel)? {
            let store = self.git("lfs").args(["clean"]).input(self.git.find_blob(entry.id())?.content());
            store.run().hint("the ticket has large files, so install git-lfs for this job")?;
        }
        Ok(())
    }
}
