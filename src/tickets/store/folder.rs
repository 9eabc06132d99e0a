//! A ticket's folder at a commit. Changes gather in memory, become commits, and reach the work tree when they land.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;

use super::sparse::widen_sparse_checkout;
use super::{journal, state_file};
use crate::sys::config::{Role, STATE_FILE};
use crate::sys::error::WithHint;
use crate::sys::git::{self, Oid, Repo};
use crate::sys::markdown::commit_subject;
use crate::tickets::pipeline::{Base, Key, Observed, Revision};
use crate::tickets::spec::{self, REQUIREMENTS, Requirements, SpecStatus, TASKS};

/// The files that a person may leave uncommitted, for caf to commit.
pub const SPEC_FILES: [&str; 2] = [REQUIREMENTS, TASKS];

/// The subjects of the commits that hold a step's result.
const STEPS: [&str; 6] = [
    "plan",
    "spec gate",
    "implement",
    "validate",
    "test",
    "review",
];
const TRAILER: &str = "Assisted-by: ";

/// A commit with no code that a further one may replace.
struct OpenCommit {
    parent: Oid,
    steps: String,
    /// Those besides the state's.
    paths: Vec<String>,
    credits: BTreeSet<String>,
}

#[derive(Clone)]
pub struct TaskFolder<'a> {
    repo: &'a Repo,
    key: Key,
    /// The latest commit, which the branch may not hold yet.
    pub head: Oid,
    /// Where the branch is, or will be cut.
    landed: Oid,
    /// The tree of the next commit, before `edits`.
    tree: Oid,
    /// By name; `None` removes a file.
    edits: BTreeMap<String, Option<String>>,
    /// Paths in which the work tree or the index lags behind `head`.
    unlanded: BTreeSet<String>,
    /// The agents whose work the next commit holds.
    credits: BTreeSet<String>,
    /// The second parent of the next commit.
    merging: Option<Oid>,
    /// A merge is among the commits that have not landed.
    pub has_merged: bool,
    /// Nobody else can have `head` yet, unless it has been pushed.
    pub is_head_own: bool,
    /// The branch has been checked out, so a person who is on another one now has chosen to be.
    pub was_checked_out: bool,
    /// What a person writes from this time on, caf has not read, and does not overwrite.
    pub opened: SystemTime,
}

fn are_steps(subject: &str) -> bool {
    subject.split(", ").all(|step| STEPS.contains(&step))
}

/// `code` is the code tree's digest.
pub fn observed(requirements: &str, tasks: &str, code: String) -> Observed {
    let spec_status = Requirements::parse(requirements).status.to_string();
    Observed {
        revision: Revision {
            spec: git::digest(spec::spec_identity(requirements, tasks)),
            code,
        },
        spec_status,
    }
}

impl<'a> TaskFolder<'a> {
    pub fn at(repo: &'a Repo, key: &Key, head: Oid) -> Result<Self> {
        let (tree, edits, unlanded) = (repo.trees.tree_id(head)?, BTreeMap::new(), BTreeSet::new());
        Ok(Self {
            repo,
            key: key.clone(),
            head,
            landed: head,
            tree,
            edits,
            unlanded,
            credits: BTreeSet::new(),
            merging: None,
            has_merged: false,
            is_head_own: false,
            was_checked_out: false,
            opened: SystemTime::now(),
        })
    }

    pub fn read(&self, name: &str) -> Result<Option<String>> {
        match self.edits.get(name) {
            Some(edited) => Ok(edited.clone()),
            None => self.repo.trees.text_at(self.tree, &self.key.file(name)),
        }
    }

    /// The same, empty if there is none.
    pub fn text(&self, name: &str) -> Result<String> {
        Ok(self.read(name)?.unwrap_or_default())
    }

    /// A file of the code tree, as the next commit would hold it.
    pub fn code_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let blob = self
            .repo
            .trees
            .entry(self.tree, path)
            .filter(|entry| entry.kind() == Some(git2::ObjectType::Blob));
        blob.map(|entry| {
            Ok(self
                .repo
                .store
                .git
                .find_blob(entry.id())?
                .content()
                .to_vec())
        })
        .transpose()
    }

    pub fn write(&mut self, name: &str, text: impl Into<Option<String>>) {
        self.edits.insert(name.to_owned(), text.into());
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.repo.trees.id_at(self.tree, path).is_some()
    }

    /// `path` counts from the repository's root.
    pub fn write_code(&mut self, path: &str, text: &str) -> Result<()> {
        self.take_files_of(
            self.repo
                .trees
                .with_edits(self.tree, [(path.to_owned(), Some(text))])?,
        )
    }

    /// Names the agent in a trailer of the next commit.
    pub fn credit(&mut self, agent: &str, role: Role) {
        self.credits
            .insert(format!("{} as {role}", commit_subject(agent)));
    }

    /// `None` if there is no `requirements.md`.
    pub fn spec(&self) -> Result<Option<Requirements>> {
        Ok(self
            .read(REQUIREMENTS)?
            .map(|text| Requirements::parse(&text)))
    }

    pub fn requirements(&self) -> Result<Requirements> {
        Ok(Requirements::parse(&self.text(REQUIREMENTS)?))
    }

    pub fn set_spec_status(&mut self, status: SpecStatus) -> Result<()> {
        self.write(
            REQUIREMENTS,
            spec::with_status(&self.text(REQUIREMENTS)?, status),
        );
        Ok(())
    }

    /// The spec and the code tree as the next commit would hold them.
    pub fn observe(&self) -> Result<Observed> {
        Ok(observed(
            &self.text(REQUIREMENTS)?,
            &self.text(TASKS)?,
            self.repo.trees.code_digest(self.tree)?,
        ))
    }

    /// Takes `paths` as they are under `root`, and the new commits of `submodules`, into the next commit.
    pub fn keep(&mut self, root: &Path, paths: &[&str], submodules: &[(&str, Oid)]) -> Result<()> {
        if !paths.is_empty() || !submodules.is_empty() {
            let tree = self.repo.trees.with_files(self.tree, root, paths, submodules).hint(format!(
                "the work is still in {}; fix what git names, in the file or in git's settings, then repeat the command",
                root.display()
            ))?;
            self.take_files_of(tree)?;
        }
        Ok(())
    }

    /// The paths of the files that the next commit would hold.
    pub fn files(&self) -> Result<Vec<String>> {
        self.repo.trees.files(self.tree)
    }

    /// Gives the next commit the files of a commit or a tree.
    pub fn take_files_of(&mut self, commit: Oid) -> Result<()> {
        self.unlanded
            .extend(self.repo.trees.changed_paths(self.tree, commit)?);
        self.tree = self.repo.trees.tree_id(commit)?;
        Ok(())
    }

    /// Makes the next commit a merge of `other`, with the files of `tree`.
    pub fn merge(&mut self, other: Oid, tree: Oid) {
        (self.merging, self.tree, self.has_merged) = (Some(other), tree, true);
    }

    /// Whether the next commit would change the code.
    pub fn has_new_code(&self) -> Result<bool> {
        Ok(self.repo.trees.code_digest(self.tree)? != self.repo.trees.code_digest(self.head)?)
    }

    /// Commits the files, if they changed. A forge acts on what a message says, so `what` is made harmless first.
    pub fn commit(&mut self, what: &str) -> Result<()> {
        self.commit_on(self.head, what)
    }

    /// The same, in place of the commit before it where that loses nothing. That one must not be pushed or `in_use`, and
    /// hold only the state or, if this is a step's result too, only files that do not change again.
    pub fn commit_step(&mut self, what: &str, in_use: &[&str]) -> Result<()> {
        let is_free = !in_use.contains(&self.head.to_string().as_str()) && self.merging.is_none();
        let is_result = STEPS.contains(&what) && !self.has_new_code()?;
        let is_rewritten = |path: &String| {
            self.edits
                .iter()
                .any(|(name, text)| text.is_some() && self.key.file(name) == *path)
        };
        let is_shared = |open: &OpenCommit| {
            open.paths.is_empty() || (is_result && !open.paths.iter().any(is_rewritten))
        };
        let Some(OpenCommit {
            parent,
            steps,
            credits,
            ..
        }) = self.open_commit().filter(|open| is_free && is_shared(open))
        else {
            return self.commit(what);
        };
        self.credits.extend(credits);
        match is_result && are_steps(&steps) {
            true if steps.ends_with(what) => self.commit_on(parent, &steps),
            true => self.commit_on(parent, &format!("{steps}, {what}")),
            false => self.commit_on(parent, what),
        }
    }

    /// The same files as the head's, apart from the state.
    pub fn commit_for_retry(&self) -> Oid {
        self.open_commit()
            .filter(|open| open.paths.is_empty())
            .map_or(self.head, |open| open.parent)
    }

    /// The latest commit that will stay in the branch's history.
    pub fn lasting_head(&self) -> Oid {
        self.open_commit().map_or(self.head, |open| open.parent)
    }

    /// The same, unless that lacks the present spec.
    pub fn commit_for_evidence(&self) -> Oid {
        let holds_spec = |open: &OpenCommit| {
            SPEC_FILES
                .iter()
                .any(|name| open.paths.contains(&self.key.file(name)))
        };
        self.open_commit()
            .filter(|open| !holds_spec(open))
            .map_or(self.head, |open| open.parent)
    }

    fn open_commit(&self) -> Option<OpenCommit> {
        let is_pushed = || {
            let remote = self.repo.branches.remote_tip(&self.key.branch());
            remote.is_some_and(|remote| self.repo.commits.contains(remote, self.head))
        };
        let (parent, message) = self
            .repo
            .commits
            .plain(self.head)
            .filter(|_| self.is_head_own && !is_pushed())?;
        let steps = message
            .lines()
            .next()?
            .strip_prefix(&format!("{}: ", self.key))?
            .to_owned();
        let credits = message
            .lines()
            .filter_map(|line| Some(line.strip_prefix(TRAILER)?.to_owned()))
            .collect();
        let mut paths = self.repo.trees.changed_paths(parent, self.head).ok()?;
        paths.retain(|path| *path != self.key.file(STATE_FILE));
        let folder = self.key.file("");
        let is_open = paths.is_empty()
            || (are_steps(&steps) && paths.iter().all(|path| path.starts_with(&folder)));
        is_open.then_some(OpenCommit {
            parent,
            steps,
            paths,
            credits,
        })
    }

    fn commit_on(&mut self, parent: Oid, what: &str) -> Result<()> {
        let edits = std::mem::take(&mut self.edits);
        let credits = std::mem::take(&mut self.credits);
        self.unlanded
            .extend(edits.keys().map(|name| self.key.file(name)));
        self.tree = self.repo.trees.with_edits(
            self.tree,
            edits
                .iter()
                .map(|(name, text)| (self.key.file(name), text.as_deref())),
        )?;
        if self.tree != self.repo.trees.tree_id(self.head)? {
            let parents = Vec::from_iter([parent].into_iter().chain(self.merging.take()));
            let mut message = format!("{}: {what}\n", self.key);
            if !credits.is_empty() {
                message.push('\n');
                message.extend(credits.iter().map(|credit| format!("{TRAILER}{credit}\n")));
            }
            self.head = self.repo.commits.create(self.tree, &parents, &message)?;
            self.is_head_own = true;
        }
        Ok(())
    }

    /// The commit that last changed the spec or the code. Unlike the head, publishing does not move it.
    pub fn last_change(&self) -> Result<Oid> {
        let content = |commit| -> Result<_> {
            Ok((
                self.repo.trees.code_digest(commit)?,
                SPEC_FILES.map(|name| self.repo.trees.id_at(commit, &self.key.file(name))),
            ))
        };
        let (mut commit, present) = (self.head, content(self.head)?);
        while let Some(parent) = self
            .repo
            .commits
            .first_parent(commit)
            .filter(|parent| state_file::exists(self.repo, *parent, &self.key))
        {
            if content(parent)? != present {
                break;
            }
            commit = parent;
        }
        Ok(commit)
    }

    /// Checks the ticket's branch out, at `head`. Returns the files that stay as a person has just edited them.
    pub fn land(&mut self, base: &Base) -> Result<Vec<String>> {
        let mut spared = Vec::new();
        if self.was_checked_out && !self.repo.branches.is_on(&self.key.branch()) {
            if self.head != self.landed {
                journal::land_elsewhere(self.repo, &self.key.branch(), self.landed, self.head)?;
            }
            (self.landed, self.has_merged, self.unlanded) = (self.head, false, BTreeSet::new());
            return Ok(spared);
        }
        if self.has_merged {
            // git refuses to overwrite an untracked file with one that the base has gained.
            self.repo.checkout.switch(&self.key.branch(), self.landed)?;
            self.repo
                .checkout
                .fast_forward(&self.key.branch(), self.head)?;
            (self.landed, self.has_merged, self.unlanded) = (self.head, false, BTreeSet::new());
        } else if self.head != self.landed || !self.unlanded.is_empty() {
            let paths = Vec::from_iter(std::mem::take(&mut self.unlanded));
            if self.repo.branches.is_on(&self.key.branch()) {
                spared = self
                    .repo
                    .checkout
                    .edited(&paths, self.opened, [self.landed, self.head]);
            }
            journal::land(
                self.repo,
                &self.key.branch(),
                self.landed,
                self.head,
                paths,
                spared.clone(),
            )?;
            self.landed = self.head;
        } else {
            self.repo.checkout.switch(&self.key.branch(), self.landed)?;
        }
        self.was_checked_out = true;
        self.repo.submodules.update()?;
        widen_sparse_checkout(self.repo, Some((&self.key, base))).map(|()| spared)
    }
}
