//! `git switch` and `git merge` rewrite the work tree file by file. One that was cut short is taken back.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::Result;
use git2::Oid;

use super::program::Git;
use super::{Repo, files};
use crate::process::refuse_after_machine_fault;

impl Repo {
    fn checkout_file(&self) -> PathBuf {
        self.local_dir().join("checkout")
    }

    /// Runs `git`, which takes HEAD, the index and the work tree to `target`.
    pub(super) fn check_out_with(&self, git: Git, target: Oid) -> Result<()> {
        files::write_atomically(&self.checkout_file(), format!("{} {target}", self.head()?).as_bytes())?;
        let ran = git.run();
        if refuse_after_machine_fault().is_ok() {
            self.take_back_checkout()?;
        }
        ran.map(drop)
    }

    /// Does nothing if HEAD has moved, which git does last.
    pub fn take_back_checkout(&self) -> Result<()> {
        let journal = self.checkout_file();
        let Some(text) = files::absent_as_none(fs::read_to_string(&journal))? else { return Ok(()) };
        let (head, began) = (self.head()?, changed_at(&fs::metadata(&journal)?));
        if let Some(target) = text.strip_prefix(&format!("{head} ")).and_then(|id| self.find_commit(id).ok()) {
            let mut paths = self.changed_paths(head, target)?;
            paths.retain(|path| match fs::symlink_metadata(self.root.join(path)) {
                Ok(found) => !found.is_dir() && changed_at(&found) >= began && self.is_start_of(target, path),
                Err(_) => true,
            });
            self.check_out_paths(head, &paths)?;
        }
        files::remove(&journal)
    }

    /// Whether the file holds nothing but what `commit` would put there. Anything else is a person's.
    fn is_start_of(&self, commit: Oid, path: &str) -> bool {
        let file = self.root.join(path);
        let link = fs::read_link(&file).map(|target| target.into_os_string().into_encoded_bytes());
        let wanted = self.git("cat-file").args(["--filters", &format!("{commit}:{path}")]).bytes();
        matches!((link.or_else(|_| fs::read(&file)), wanted), (Ok(found), Ok(wanted)) if wanted.starts_with(&found))
    }
}

fn changed_at(file: &fs::Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}
