//! Moving a checked-out branch and its files to a new commit, so that a kill at any moment is made good later.
//!
//! caf builds its commits in the object store, notes the move in a journal, and only then touches the branch and the
//! work tree. Whoever finds the journal finishes the move.

use std::path::PathBuf;

use anyhow::{Context, Result};
use git2::Oid;
use serde::{Deserialize, Serialize};

use super::{Repo, files};
use crate::process::refuse_after_machine_fault;

#[derive(Serialize, Deserialize)]
struct Landing {
    branch: String,
    from: String,
    to: String,
    /// Where the index or the work tree does not yet match `to`.
    paths: Vec<String>,
}

impl Repo {
    fn landing_file(&self) -> PathBuf {
        self.local_dir().join("landing.json")
    }

    /// Adds the work tree's version of `paths` to the index, and returns the index's tree.
    pub fn stage(&self, paths: &[&str]) -> Result<Oid> {
        // Build tools go by the time, and a file that was moved into place is older than a build of other code.
        let files = paths.iter().map(|path| self.file(path)).filter(|file| file.is_file() && !file.is_symlink());
        for file in files {
            let _ = std::fs::File::open(file).and_then(|file| file.set_modified(std::time::SystemTime::now()));
        }
        self.git("update-index").args(["--add", "--remove", "--replace", "-z", "--stdin"]).list(paths).run()?;
        Ok(self.git.revparse_single(self.git("write-tree").run()?.trim())?.id())
    }

    /// Checks `branch` out, moves it, and ends any watch: what it saw has been dealt with.
    pub fn land(&self, branch: &str, from: Oid, to: Oid, paths: Vec<String>) -> Result<()> {
        self.amend_scan(&paths);
        let landing = Landing { branch: branch.to_owned(), from: from.to_string(), to: to.to_string(), paths };
        refuse_after_machine_fault()?;
        files::write_atomically(&self.landing_file(), &serde_json::to_vec(&landing)?)?;
        // After the journal, or a kill could leave a new branch checked out with no ticket on it.
        if let Err(error) = self.switch(branch, from) {
            if !self.is_on(branch) {
                files::remove(&self.landing_file())?;
            }
            return Err(error);
        }
        self.complete(&landing)
    }

    /// Finishes the move that a killed caf began, unless someone has gone on from there.
    pub fn complete_landing(&self) -> Result<()> {
        let Some(journal) = files::absent_as_none(std::fs::read(self.landing_file()))? else { return Ok(()) };
        let current = |landing: &Landing| {
            let head = self.head().map(|head| head.to_string());
            self.is_on(&landing.branch) && head.is_ok_and(|head| head == landing.from || head == landing.to)
        };
        match serde_json::from_slice(&journal).ok().filter(current) {
            Some(landing) => {
                self.remove_git_locks(&landing.branch)?;
                self.complete(&landing)
            }
            None => files::remove(&self.landing_file()),
        }
    }

    /// For when caf was killed while it, its git or its agent held them.
    pub(super) fn remove_git_locks(&self, branch: &str) -> Result<()> {
        files::remove(&self.git.path().join("index.lock"))?;
        files::remove(&self.git.path().join("HEAD.lock"))?;
        files::remove(&self.git.commondir().join(format!("refs/heads/{branch}.lock")))
    }

    fn complete(&self, landing: &Landing) -> Result<()> {
        let (from, to) = (self.find_commit(&landing.from)?, self.find_commit(&landing.to)?);
        if self.local_tip(&landing.branch) != Some(to) {
            let name = format!("refs/heads/{}", landing.branch);
            let moved = self.git.reference_matching(&name, to, true, from, "caf");
            moved.with_context(|| format!("cannot move {}", landing.branch))?;
        }
        self.end_watch()?;
        self.check_out_paths(to, &landing.paths)?;
        files::remove(&self.landing_file())
    }

    /// Makes `paths` in the index and the work tree what they are in `commit`.
    pub(super) fn check_out_paths(&self, commit: Oid, paths: &[String]) -> Result<()> {
        if paths.is_empty() || self.check_out_task_files(commit, paths)? {
            return Ok(());
        }
        let (mut gone, mut entries, mut present) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            match self.entry(commit, path).filter(|entry| entry.kind() != Some(git2::ObjectType::Tree)) {
                Some(entry) => {
                    entries.push(format!("{:o} {}\t{path}", entry.filemode(), entry.id()));
                    present.push(path);
                }
                None => {
                    gone.push(format!("0 {}\t{path}", "0".repeat(commit.to_string().len())));
                    files::remove_and_prune(&self.root, path)?;
                }
            }
        }
        self.git("update-index").args(["--replace", "-z", "--index-info"]).list(gone.iter().chain(&entries)).run()?;
        self.git("checkout-index").args(["--force", "--index", "-z", "--stdin"]).list(present).run().map(drop)
    }
}
