//! Git bundles, which carry a ticket's commits from a job that may not push to one that may.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail};
use git2::Oid;

use super::{Repo, files, lfs};
use crate::pipeline::Key;

impl Repo {
    /// Replaces `file` with the commits of the ticket's branch that the remote lacks.
    pub fn write_bundle(&self, file: &Path, key: &Key, base: &str) -> Result<()> {
        let branch = key.branch();
        let pushed: Vec<_> = [self.remote_tip(&branch), self.remote_tip(base)].into_iter().flatten().collect();
        let is_new = |tip: &Oid| !pushed.iter().any(|pushed| self.contains(*pushed, *tip));
        let Some(tip) = self.local_tip(&branch).filter(is_new) else { return files::remove(file) };
        let unfinished = file.with_added_extension("new");
        let create =
            self.git("bundle").args(["create", "--quiet"]).args([&unfinished]).args(self.pack_lfs_objects(tip)?);
        create.args([format!("refs/heads/{branch}")]).args(pushed.iter().map(|tip| format!("^{tip}"))).run()?;
        std::fs::rename(&unfinished, file).with_context(|| format!("cannot write {}", file.display()))
    }

    /// Stores the bundle's objects, and returns its tip of the ticket's branch. No ref or file changes.
    pub fn read_bundle(&self, file: &Path, key: &Key) -> Result<Oid> {
        let heads = self.git("bundle").args(["unbundle"]).args([file]).run()?;
        let tip_of = |name: &str| heads.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix(' '));
        if let Some(parcel) = tip_of(lfs::PARCEL) {
            self.unpack_lfs_objects(self.find_commit(parcel)?)?;
        }
        match tip_of(&format!("refs/heads/{}", key.branch())) {
            Some(tip) => self.find_commit(tip),
            None => bail!("the bundle does not hold {}", key.branch()),
        }
    }

    /// The paths written by commits that `tip` has and no `trusted` commit has.
    /// What a merge merely takes over from new, trusted history is no write of its own; what it drops is one.
    pub fn written_since(&self, tip: Oid, trusted: &[Oid]) -> Result<BTreeSet<String>> {
        let mut walk = self.history().revwalk()?;
        walk.push(tip)?;
        trusted.iter().try_for_each(|commit| walk.hide(*commit))?;
        let mut written = BTreeSet::new();
        for commit in walk {
            let commit = commit?;
            let parents: Vec<_> = self.history().find_commit(commit)?.parent_ids().collect();
            let Some((&first, others)) = parents.split_first() else { bail!("{commit} starts a history of its own") };
            let is_news =
                |other: &&Oid| !self.contains(first, **other) && trusted.iter().any(|tip| self.contains(*tip, **other));
            let merged: Vec<_> = others.iter().filter(is_news).collect();
            let is_merged =
                |path: &str| merged.iter().any(|other| self.id_at(**other, path) == self.id_at(commit, path));
            written.extend(self.changed_paths(first, commit)?.into_iter().filter(|path| !is_merged(path)));
            for &other in others {
                let brought = self.changed_paths(self.history().merge_base(first, other)?, other)?.into_iter();
                written.extend(brought.filter(|path| self.id_at(other, path) != self.id_at(commit, path)));
            }
        }
        Ok(written)
    }
}
