//! Submodules. A pull request carries only the commit that each points at.

use std::collections::BTreeMap;
use std::fs;
use std::rc::Rc;

use anyhow::{Context, Result};
use git2::{ObjectType, Oid, Repository, Status, StatusOptions};

use super::branches::Branches;
use super::store::Store;
use super::trees::Trees;
use crate::sys::error::WithHint;
use crate::sys::files::{self, names};

const LIST: &str = ".gitmodules";

/// A submodule at any depth.
struct Nested {
    /// From the root of the outermost repository.
    path: String,
    recorded: Oid,
    /// `None` if it is not initialised.
    git: Option<Repository>,
}

impl Nested {
    /// Where its HEAD is, unless that is the recorded commit.
    fn moved_to(&self) -> Option<Oid> {
        self.git
            .as_ref()?
            .refname_to_id("HEAD")
            .ok()
            .filter(|head| *head != self.recorded)
    }
}

/// The submodules of `git`'s HEAD, with the commit that it records for each.
fn listed(git: &Repository) -> Result<BTreeMap<String, Oid>> {
    listed_in(git, &git.head()?.peel_to_tree()?)
}

fn listed_in(git: &Repository, tree: &git2::Tree) -> Result<BTreeMap<String, Oid>> {
    let mut found = BTreeMap::new();
    let Some(list) = tree
        .get_name(LIST)
        .and_then(|entry| git.find_blob(entry.id()).ok())
    else {
        return Ok(found);
    };
    let list = names::text(list.content());
    for line in regex!(r#"(?mi)^\s*path\s*=\s*"?(.*?)"?\s*$"#).captures_iter(&list) {
        let entry = tree
            .get_path(&names::path(&line[1]))
            .ok()
            .filter(|entry| entry.kind() == Some(ObjectType::Commit));
        found.extend(entry.map(|entry| (line[1].to_owned(), entry.id())));
    }
    Ok(found)
}

#[derive(Clone)]
pub struct Submodules {
    pub(super) store: Rc<Store>,
    pub(super) trees: Trees,
    pub(super) branches: Branches,
}

impl Submodules {
    pub fn listed(&self) -> Result<BTreeMap<String, Oid>> {
        listed(&self.store.git)
    }

    pub fn listed_in(&self, commit: Oid) -> Result<BTreeMap<String, Oid>> {
        listed_in(&self.store.git, &self.trees.tree(commit)?)
    }

    pub fn is_initialised(&self, submodule: &str) -> bool {
        self.store.file(submodule).join(".git").exists()
    }

    /// A file of `commit`, or of a submodule at the commit that it records. `None` if that cannot be had.
    pub fn text_at(&self, commit: Oid, path: &str) -> Result<Option<String>> {
        let below = |(folder, recorded): (String, Oid)| {
            Some((path.strip_prefix(&format!("{folder}/"))?, folder, recorded))
        };
        let Some((inner, folder, recorded)) = self.listed_in(commit)?.into_iter().find_map(below)
        else {
            return self.trees.text_at(commit, path);
        };
        // A linked work tree need not have initialised it.
        let places = [
            self.store.file(&folder),
            self.store.git.commondir().join("modules").join(&folder),
        ];
        let content = places.iter().find_map(|place| {
            let git = Repository::open(place).ok()?;
            // Fetching the base brings no commit of its submodules.
            if git.find_commit(recorded).is_err() {
                let fetch = Store::open(git.workdir()?).ok()?.command("fetch");
                fetch
                    .args([
                        "--quiet",
                        "--no-write-fetch-head",
                        "origin",
                        &recorded.to_string(),
                    ])
                    .transfer()
                    .ok()?;
            }
            let entry = git
                .find_commit(recorded)
                .ok()?
                .tree()
                .ok()?
                .get_path(&names::path(inner))
                .ok()?;
            Some(git.find_blob(entry.id()).ok()?.content().to_vec())
        });
        content
            .map(|content| files::decode(path, &content[..]))
            .transpose()
    }

    /// The submodule that `path` lies inside.
    pub fn holding<'p>(&self, path: &'p str) -> Option<&'p str> {
        let head = self
            .branches
            .head()
            .ok()
            .filter(|head| self.trees.id_at(*head, LIST).is_some())?;
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.find(|folder| {
            self.trees
                .entry(head, folder)
                .is_some_and(|entry| entry.kind() == Some(ObjectType::Commit))
        })
    }

    /// Those whose folder exists, each after the one that holds it.
    fn nested(&self) -> Result<Vec<Nested>> {
        let (mut pending, mut found): (Vec<_>, Vec<_>) =
            (self.listed()?.into_iter().collect(), Vec::new());
        while let Some((path, recorded)) = pending.pop() {
            let folder = self.store.file(&path);
            if !folder
                .canonicalize()
                .is_ok_and(|real| real == folder && real.is_dir())
            {
                continue;
            }
            let is_here = |git: &Repository| {
                git.workdir().is_some_and(|dir| dir == folder) && git.head().is_ok()
            };
            let git = Repository::open(&folder).ok().filter(is_here);
            let inside = git.as_ref().map(listed).transpose()?.into_iter().flatten();
            pending.extend(inside.map(|(inner, recorded)| (format!("{path}/{inner}"), recorded)));
            found.push(Nested {
                path,
                recorded,
                git,
            });
        }
        Ok(found)
    }

    /// Adds the files inside submodules, which git's own status does not name.
    pub fn scan(&self, changed: &mut Vec<String>, untracked: &mut Vec<String>) -> Result<()> {
        for nested in self.nested()? {
            let Some(git) = &nested.git else {
                self.list_files(&nested.path, untracked)?;
                continue;
            };
            let mut options = StatusOptions::new();
            options
                .include_untracked(true)
                .recurse_untracked_dirs(true)
                .exclude_submodules(true);
            let statuses = git.statuses(Some(&mut options));
            let statuses =
                statuses.with_context(|| format!("cannot read the submodule {}", nested.path));
            for entry in &statuses.hint("if its index is split or sparse, turn that off")? {
                let list = if entry.status() == Status::WT_NEW {
                    &mut *untracked
                } else {
                    &mut *changed
                };
                list.push(format!(
                    "{}/{}",
                    nested.path,
                    names::text(entry.path_bytes())
                ));
            }
        }
        Ok(())
    }

    fn list_files(&self, folder: &str, found: &mut Vec<String>) -> Result<()> {
        for entry in fs::read_dir(self.store.file(folder))? {
            let entry = entry?;
            let path = format!(
                "{folder}/{}",
                names::text(entry.file_name().as_encoded_bytes())
            );
            match entry.file_type()?.is_dir() {
                _ if entry.file_name() == ".git" => {}
                true => self.list_files(&path, found)?,
                false => found.push(path),
            }
        }
        Ok(())
    }

    /// Moves the initialised submodules to the commits that HEAD records, which `git switch` does not.
    pub fn update(&self) -> Result<()> {
        let all = self.nested()?;
        let behind = all
            .iter()
            .filter(|nested| nested.moved_to().is_some() && self.holding(&nested.path).is_none());
        let behind: Vec<_> = behind.map(|nested| nested.path.clone()).collect();
        self.check_out(behind)
    }

    pub fn check_out(&self, paths: Vec<String>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let update = self.store.command("submodule").args([
            "update",
            "--progress",
            "--init",
            "--checkout",
            "--recursive",
            "--",
        ]);
        update
            .args(paths)
            .transfer()
            .map(drop)
            .hint("make `git submodule update` work, then repeat the command")
    }
}
