//! A throwaway checkout in the temp folder. It borrows the repository's objects and writes nothing there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{Oid, Repository, RepositoryInitOptions};

use super::{Repo, digest, files};
use crate::access::PrivateFolder;

/// The settings by which git converts a file on its way to the work tree. git-lfs is one of the filters.
const CONVERSIONS: &str = r"^(core\.(autocrlf|eol)|filter\.lfs\..*)$";

pub struct Scratch {
    root: PathBuf,
    _removed_on_drop: PrivateFolder,
}

impl Scratch {
    pub fn root(&self) -> &Path {
        &self.root
    }
}

/// The files that HEAD does not describe. An ignored folder or a nested repository is one entry that ends in `/`.
pub struct LooseFiles {
    pub changed: Vec<String>,
    pub untracked: Vec<String>,
    pub ignored: Vec<String>,
}

impl Repo {
    /// `commit`, with the paths of `overlay` as the work tree has them, or lacks them.
    pub fn scratch(&self, commit: Oid, overlay: &[String]) -> Result<Scratch> {
        let temp = std::env::temp_dir().canonicalize().context("there is no temp folder")?;
        // Tools look for packages and settings in the folders above them.
        ensure!(!temp.starts_with(&self.root), "the temp folder is inside the repository");
        let folder = PrivateFolder::new_in(&temp, &self.scratch_prefix()).context("cannot make a temp folder")?;
        let root = folder.path().join(self.root.file_name().unwrap_or("checkout".as_ref()));

        self.fetch_blobs_of(commit)?;
        let checkout = self.lend(commit, &root, &self.git.config()?)?;
        let (present, gone): (Vec<_>, Vec<_>) =
            overlay.iter().map(String::as_str).partition(|path| files::is_reachable(&self.root, path));
        gone.iter().try_for_each(|path| files::remove_and_prune(&root, path))?;
        for path in &present {
            let target = checkout.file(path);
            ensure!(!target.ancestors().skip(1).any(Path::is_symlink), "{path} is behind a link");
            files::copy(&self.file(path), &target)?;
        }
        if !overlay.is_empty() {
            let own: Vec<_> =
                gone.into_iter().chain(present).filter(|path| checkout.submodule_of(path).is_none()).collect();
            checkout.stage(&own)?;
        }
        Ok(Scratch { root, _removed_on_drop: folder })
    }

    /// A new repository at `root` with `commit` checked out, and those of its submodules that this work tree has.
    /// `settings` are the outermost repository's, since a child may have written a submodule's.
    fn lend(&self, commit: Oid, root: &Path, settings: &git2::Config) -> Result<Self> {
        let (ours, theirs) = (self.git.commondir(), root.join(".git"));
        let mut options = RepositoryInitOptions::new();
        options.external_template(false).object_format(commit.object_format());
        let mut config = Repository::init_opts(root, &options)?.config()?;
        config.set_str("lfs.storage", &self.lfs_dir().to_string_lossy())?;
        // A large file that the clone never downloaded stays a pointer, as in the work tree.
        config.set_bool("lfs.skipDownloadErrors", true)?;
        let mut conversions = settings.entries(Some(CONVERSIONS))?;
        while let Some(setting) = conversions.next().transpose()? {
            config.set_str(setting.name()?, if setting.has_value() { setting.value()? } else { "true" })?;
        }
        fs::write(theirs.join("objects/info/alternates"), ours.join("objects").as_os_str().as_encoded_bytes())?;
        fs::write(theirs.join("HEAD"), format!("{commit}\n"))?;
        if self.git.is_shallow() {
            files::copy(&ours.join("shallow"), &theirs.join("shallow"))?;
        }

        let checkout = Self::discover(root)?;
        checkout.git("read-tree").args(["--reset", "-u", "HEAD"]).run()?;
        for (path, recorded) in checkout.submodules()? {
            if self.is_initialised(&path) {
                let lent = Self::discover(&self.file(&path))?.lend(recorded, &checkout.file(&path), settings);
                lent.with_context(|| format!("cannot check out {recorded} of the submodule {path}"))?;
            }
        }
        Ok(checkout)
    }

    /// For a scratch checkout only: commits the index with `paths` as they are now, unsigned, on its detached HEAD.
    pub fn commit_in_scratch(&self, paths: &[&str]) -> Result<()> {
        let (tree, parent) = (self.tree(self.stage(paths)?)?, self.git.find_commit(self.head()?)?);
        let caf = git2::Signature::now("caf", "caf@localhost")?;
        self.git.commit(Some("HEAD"), &caf, &caf, "A trial by caf\n", &tree, &[&parent])?;
        Ok(())
    }

    /// Removes what a killed caf left of this work tree's scratch checkouts. The caller holds the lock.
    pub fn clear_scratch(&self) {
        let prefix = self.scratch_prefix();
        for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(&prefix) {
                // What cannot be removed is in nobody's way.
                let _ = files::remove(&entry.path());
            }
        }
    }

    fn scratch_prefix(&self) -> String {
        format!("caf-scratch-{}-", &digest(self.root.as_os_str().as_encoded_bytes())[..12])
    }

    /// Ignored folders are listed file by file if `opened` says so.
    pub fn loose_files(&self, opened: impl Fn(&str) -> bool) -> Result<LooseFiles> {
        let scan = self.scan(false)?;
        let (folders, mut ignored): (Vec<_>, Vec<_>) =
            scan.ignored.into_iter().partition(|path| path.ends_with('/') && opened(path));
        ignored.extend(self.ignored_inside(&folders)?);
        Ok(LooseFiles { changed: scan.changed, untracked: scan.untracked, ignored })
    }
}
