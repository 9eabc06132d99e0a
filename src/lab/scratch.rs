//! A throwaway checkout in the temp folder. It borrows the repository's objects and writes nothing there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git2::{Oid, Repository, RepositoryInitOptions};

use crate::files;
use crate::files::access::PrivateFolder;
use crate::git::{Repo, digest, lfs_dir};

/// The settings by which git converts a file on its way to the work tree. git-lfs is one of the filters.
const CONVERSIONS: &str = r"^(core\.(autocrlf|eol)|filter\.lfs\..*)$";

pub struct Scratch {
    root: PathBuf,
    _removed_on_drop: PrivateFolder,
}

impl Scratch {
    /// `commit`, with the paths of `overlay` as the work tree has them, or lacks them.
    pub fn new(repo: &Repo, commit: Oid, overlay: &[String]) -> Result<Scratch> {
        let temp = std::env::temp_dir().canonicalize().context("there is no temp folder")?;
        // Tools look for packages and settings in the folders above them.
        ensure!(!temp.starts_with(repo.root()), "the temp folder is inside the repository");
        let folder = PrivateFolder::new_in(&temp, &scratch_prefix(repo)).context("cannot make a temp folder")?;
        let root = folder.path().join(repo.root().file_name().unwrap_or("checkout".as_ref()));

        repo.trees.fetch_changed_blobs(None, commit)?;
        let checkout = lend(repo, commit, &root, &repo.store.git.config()?)?;
        let (present, gone): (Vec<_>, Vec<_>) =
            overlay.iter().map(String::as_str).partition(|path| files::is_reachable(repo.root(), path));
        gone.iter().try_for_each(|path| files::remove_and_prune(&root, path))?;
        for path in &present {
            let target = checkout.store.file(path);
            ensure!(!target.ancestors().skip(1).any(Path::is_symlink), "{path} is behind a link");
            files::copy(&repo.store.file(path), &target)?;
        }
        if !overlay.is_empty() {
            let own: Vec<_> =
                gone.into_iter().chain(present).filter(|path| checkout.submodules.holding(path).is_none()).collect();
            checkout.work_tree.stage(&own)?;
        }
        Ok(Scratch { root, _removed_on_drop: folder })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }
}

/// A new repository at `root` with `commit` checked out, and those of its submodules that this work tree has.
/// `settings` are the outermost repository's, since a child may have written a submodule's.
fn lend(repo: &Repo, commit: Oid, root: &Path, settings: &git2::Config) -> Result<Repo> {
    let (ours, theirs) = (repo.store.git.commondir(), root.join(".git"));
    let mut options = RepositoryInitOptions::new();
    options.external_template(false).object_format(commit.object_format());
    let mut config = Repository::init_opts(root, &options)?.config()?;
    config.set_str("lfs.storage", &lfs_dir(repo).to_string_lossy())?;
    // A large file that the clone never downloaded stays a pointer, as in the work tree.
    config.set_bool("lfs.skipDownloadErrors", true)?;
    let mut conversions = settings.entries(Some(CONVERSIONS))?;
    while let Some(setting) = conversions.next().transpose()? {
        config.set_str(setting.name()?, if setting.has_value() { setting.value()? } else { "true" })?;
    }
    fs::write(theirs.join("objects/info/alternates"), ours.join("objects").as_os_str().as_encoded_bytes())?;
    fs::write(theirs.join("HEAD"), format!("{commit}\n"))?;
    if repo.store.git.is_shallow() {
        files::copy(&ours.join("shallow"), &theirs.join("shallow"))?;
    }

    let checkout = Repo::discover(root)?;
    checkout.store.command("read-tree").args(["--reset", "-u", "HEAD"]).run()?;
    for (path, recorded) in checkout.submodules.listed()? {
        if repo.submodules.is_initialised(&path) {
            let lent = lend(&Repo::discover(&repo.store.file(&path))?, recorded, &checkout.store.file(&path), settings);
            lent.with_context(|| format!("cannot check out {recorded} of the submodule {path}"))?;
        }
    }
    Ok(checkout)
}

/// For a scratch checkout only: commits the index with `paths` as they are now, unsigned, on its detached HEAD.
pub fn commit_in_scratch(repo: &Repo, paths: &[&str]) -> Result<()> {
    let (tree, parent) = (repo.trees.tree(repo.work_tree.stage(paths)?)?, repo.store.git.find_commit(repo.head()?)?);
    let caf = git2::Signature::now("caf", "caf@localhost")?;
    repo.store.git.commit(Some("HEAD"), &caf, &caf, "A trial by caf\n", &tree, &[&parent])?;
    Ok(())
}

/// Removes what a killed caf left of this work tree's scratch checkouts. The caller holds the lock.
pub fn clear_scratch(repo: &Repo) {
    let prefix = scratch_prefix(repo);
    for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            // What cannot be removed is in nobody's way.
            let _ = files::remove(&entry.path());
        }
    }
}

fn scratch_prefix(repo: &Repo) -> String {
    format!("caf-scratch-{}-", &digest(repo.root().as_os_str().as_encoded_bytes())[..12])
}
