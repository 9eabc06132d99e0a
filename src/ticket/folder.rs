//! A ticket's folder at a commit. Changes gather in memory, become commits, and reach the work tree when they land.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::sparse::widen_sparse_checkout;
use super::{journal, state_file};
use crate::error::WithHint;
use crate::git::{self, Oid, Repo};
use crate::pipeline::{Base, Key, Observed, Revision};
use crate::spec::{self, REQUIREMENTS, Requirements, SpecStatus, TASKS};

/// The files that a person may leave uncommitted, for caf to commit.
pub const SPEC_FILES: [&str; 2] = [REQUIREMENTS, TASKS];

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
}

/// `code` is the code tree's digest.
pub fn observed(requirements: &str, tasks: &str, code: String) -> Observed {
    let spec_status = Requirements::parse(requirements).status.to_string();
    Observed { revision: Revision { spec: git::digest(spec::spec_identity(requirements, tasks)), code }, spec_status }
}

impl<'a> TaskFolder<'a> {
    pub fn at(repo: &'a Repo, key: &Key, head: Oid) -> Result<Self> {
        let (tree, edits, unlanded) = (repo.trees.tree_id(head)?, BTreeMap::new(), BTreeSet::new());
        Ok(Self { repo, key: key.clone(), head, landed: head, tree, edits, unlanded })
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

    pub fn write(&mut self, name: &str, text: impl Into<Option<String>>) {
        self.edits.insert(name.to_owned(), text.into());
    }

    /// `None` if there is no `requirements.md`.
    pub fn spec(&self) -> Result<Option<Requirements>> {
        Ok(self.read(REQUIREMENTS)?.map(|text| Requirements::parse(&text)))
    }

    pub fn requirements(&self) -> Result<Requirements> {
        Ok(Requirements::parse(&self.text(REQUIREMENTS)?))
    }

    pub fn set_spec_status(&mut self, status: SpecStatus) -> Result<()> {
        self.write(REQUIREMENTS, spec::with_status(&self.text(REQUIREMENTS)?, status));
        Ok(())
    }

    /// The spec and the code tree as the next commit would hold them.
    pub fn observe(&self) -> Result<Observed> {
        Ok(observed(&self.text(REQUIREMENTS)?, &self.text(TASKS)?, self.repo.trees.code_digest(self.tree)?))
    }

    /// Takes the work tree's version of `paths` into the next commit.
    pub fn keep(&mut self, paths: &[&str]) -> Result<()> {
        if !paths.is_empty() {
            self.tree = self.repo.work_tree.stage(paths).hint(
                "the work is still in the work tree; fix what git names, in the file or in git's settings, then repeat the command",
            )?;
        }
        Ok(())
    }

    /// Gives the next commit the files of `commit`.
    pub fn wind_back_to(&mut self, commit: Oid) -> Result<()> {
        self.unlanded.extend(self.repo.trees.changed_paths(self.tree, commit)?);
        self.tree = self.repo.trees.tree_id(commit)?;
        Ok(())
    }

    /// Commits the files, if they changed. `what` is caf's own words, since a forge acts on what a message says.
    pub fn commit(&mut self, what: &str) -> Result<()> {
        let edits = std::mem::take(&mut self.edits);
        self.unlanded.extend(edits.keys().map(|name| self.key.file(name)));
        self.tree = self
            .repo
            .trees
            .with_edits(self.tree, edits.iter().map(|(name, text)| (self.key.file(name), text.as_deref())))?;
        if self.tree != self.repo.trees.tree_id(self.head)? {
            self.head = self.repo.commits.create(self.tree, &[self.head], &format!("{}: {what}\n", self.key))?;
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
        while let Some(parent) =
            self.repo.commits.first_parent(commit).filter(|parent| state_file::exists(self.repo, *parent, &self.key))
        {
            if content(parent)? != present {
                break;
            }
            commit = parent;
        }
        Ok(commit)
    }

    /// Checks the ticket's branch out, at `head`.
    pub fn land(&mut self, base: &Base) -> Result<()> {
        if self.head != self.landed || !self.unlanded.is_empty() {
            let paths = std::mem::take(&mut self.unlanded).into_iter().collect();
            journal::land(self.repo, &self.key.branch(), self.landed, self.head, paths)?;
            self.landed = self.head;
        } else {
            self.repo.checkout.switch(&self.key.branch(), self.landed)?;
        }
        self.repo.submodules.update()?;
        widen_sparse_checkout(self.repo, Some((&self.key, base)))
    }
}
