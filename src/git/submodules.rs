//! Submodules. A pull request carries only the commit that each points at, so their files are watched but never kept.
//!
//! libgit2 looks inside them, because git would run whatever filters a child has put into their settings.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use git2::build::CheckoutBuilder;
use git2::{DiffOptions, ObjectType, Oid, Patch, Repository, Status, StatusOptions};

use super::branches::Branches;
use super::store::Store;
use super::trees::Trees;
use crate::error::{WithHint, hinted};
use crate::files::{self, names};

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
    fn inner<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(&self.path)?.strip_prefix('/')
    }

    /// Before git runs there: a child that initialised the submodule chose its settings, and some name programs.
    fn require_plain_settings(&self) -> Result<()> {
        let Some(git) = &self.git else { return Ok(()) };
        let plain = regex!(
            r"(?x)^( core\.(repositoryformatversion|filemode|bare|logallrefupdates|worktree|ignorecase|precomposeunicode)
                   | extensions\.(objectformat|refstorage) | lfs\.repositoryformatversion | (branch|user)\..*
                   | (remote|submodule)\..*\.(url|fetch|active) )$"
        );
        let settings = git2::Config::open(&git.commondir().join("config"))?;
        let mut entries = settings.entries(None)?;
        while let Some(entry) = entries.next().transpose()? {
            if !plain.is_match(entry.name()?) {
                return Err(hinted(
                    format!("the submodule {} sets `{}`, so caf does not run git there", self.path, entry.name()?),
                    "if that setting is yours, `git submodule update --recursive`, then repeat the command",
                ));
            }
        }
        Ok(())
    }

    /// Where its HEAD is, unless that is the recorded commit.
    fn moved_to(&self) -> Option<Oid> {
        self.git.as_ref()?.refname_to_id("HEAD").ok().filter(|head| *head != self.recorded)
    }
}

/// The submodules of `git`'s HEAD, with the commit that it records for each.
fn listed(git: &Repository) -> Result<BTreeMap<String, Oid>> {
    listed_in(git, &git.head()?.peel_to_tree()?)
}

fn listed_in(git: &Repository, tree: &git2::Tree) -> Result<BTreeMap<String, Oid>> {
    let mut found = BTreeMap::new();
    let Some(list) = tree.get_name(LIST).and_then(|entry| git.find_blob(entry.id()).ok()) else { return Ok(found) };
    let list = names::text(list.content());
    for line in regex!(r#"(?mi)^\s*path\s*=\s*"?(.*?)"?\s*$"#).captures_iter(&list) {
        let entry = tree.get_path(&names::path(&line[1])).ok().filter(|entry| entry.kind() == Some(ObjectType::Commit));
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

    /// The submodule that `path` lies inside.
    pub fn holding<'p>(&self, path: &'p str) -> Option<&'p str> {
        let head = self.branches.head().ok().filter(|head| self.trees.id_at(*head, LIST).is_some())?;
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders
            .find(|folder| self.trees.entry(head, folder).is_some_and(|entry| entry.kind() == Some(ObjectType::Commit)))
    }

    /// Those whose folder exists, each after the one that holds it.
    fn nested(&self) -> Result<Vec<Nested>> {
        let (mut pending, mut found): (Vec<_>, Vec<_>) = (self.listed()?.into_iter().collect(), Vec::new());
        while let Some((path, recorded)) = pending.pop() {
            let folder = self.store.file(&path);
            if !folder.canonicalize().is_ok_and(|real| real == folder && real.is_dir()) {
                continue;
            }
            // A child may have pointed its settings at a work tree elsewhere.
            let is_here = |git: &Repository| git.workdir().is_some_and(|dir| dir == folder) && git.head().is_ok();
            let git = Repository::open(&folder).ok().filter(is_here);
            let inside = git.as_ref().map(listed).transpose()?.into_iter().flatten();
            pending.extend(inside.map(|(inner, recorded)| (format!("{path}/{inner}"), recorded)));
            found.push(Nested { path, recorded, git });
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
            options.include_untracked(true).recurse_untracked_dirs(true).exclude_submodules(true);
            let statuses = git.statuses(Some(&mut options));
            let statuses = statuses.with_context(|| format!("cannot read the submodule {}", nested.path));
            for entry in &statuses.hint("if its index is split or sparse, turn that off")? {
                let list = if entry.status() == Status::WT_NEW { &mut *untracked } else { &mut *changed };
                list.push(format!("{}/{}", nested.path, names::text(entry.path_bytes())));
            }
        }
        Ok(())
    }

    fn list_files(&self, folder: &str, found: &mut Vec<String>) -> Result<()> {
        for entry in fs::read_dir(self.store.file(folder))? {
            let entry = entry?;
            let path = format!("{folder}/{}", names::text(entry.file_name().as_encoded_bytes()));
            match entry.file_type()?.is_dir() {
                _ if entry.file_name() == ".git" => {}
                true => self.list_files(&path, found)?,
                false => found.push(path),
            }
        }
        Ok(())
    }

    /// What says where each submodule's repository is, and which programs git runs there.
    pub fn settings(&self) -> Result<Vec<PathBuf>> {
        let nested = self.nested()?.into_iter();
        let of =
            |nested: Nested| Some([nested.git?.commondir().join("config"), self.store.file(&nested.path).join(".git")]);
        Ok(nested.filter_map(of).flatten().filter(|file| file.is_file()).collect())
    }

    /// Turns a child's commits in a submodule into plain writes, since nobody else could fetch them.
    pub fn take_back_commits(&self, was_moved: impl Fn(&str) -> bool) -> Result<()> {
        for nested in self.nested()?.iter().filter(|nested| !was_moved(&nested.path)) {
            let Some(git) = &nested.git else { continue };
            let Some(head) = nested.moved_to() else { continue };
            let mut pushed = git.references_glob("refs/remotes/*")?.flatten().filter_map(|found| found.target());
            if !pushed.any(|tip| tip == head || git.graph_descendant_of(tip, head).unwrap_or(false)) {
                git.set_head_detached(nested.recorded)?;
                git.reset(&git.find_object(nested.recorded, None)?, git2::ResetType::Mixed, None)?;
            }
        }
        Ok(())
    }

    /// A patch of those `paths` that are inside a submodule, and the other paths.
    pub fn patch<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Result<(Vec<u8>, Vec<&'p str>)> {
        let (all, mut patch, mut others) = (self.nested()?, Vec::new(), Vec::new());
        for path in paths {
            let Some((nested, inner)) = all.iter().rev().find_map(|nested| Some((nested, nested.inner(path)?))) else {
                others.push(path);
                continue;
            };
            let committed = |git: &Repository| {
                let entry = git.head().ok()?.peel_to_tree().ok()?.get_path(&names::path(inner)).ok()?;
                Some(git.find_blob(entry.id()).ok()?.content().to_vec())
            };
            let old = nested.git.as_ref().and_then(committed).unwrap_or_default();
            let new = if files::is_reachable(&self.store.root, path) {
                files::content(&self.store.file(path))?
            } else {
                Vec::new()
            };
            let (name, mut options) = (names::path(path), DiffOptions::new());
            let options = Some(options.show_binary(true));
            patch.extend_from_slice(&Patch::from_buffers(&old, Some(&name), &new, Some(&name), options)?.to_buf()?);
        }
        Ok((patch, others))
    }

    /// Puts back those `paths` that are a submodule or inside one, and returns the others.
    pub fn restore<'p>(&self, mut paths: Vec<&'p String>) -> Result<Vec<&'p String>> {
        for nested in self.nested()?.iter().rev() {
            let Some(git) = &nested.git else { continue };
            let mut checkout = CheckoutBuilder::new();
            checkout.force().disable_pathspec_match(true);
            let inside: Vec<_> = paths.extract_if(.., |path| nested.inner(path).is_some()).collect();
            inside.iter().filter_map(|path| nested.inner(path)).for_each(|path| _ = checkout.path(names::bytes(path)));
            if !inside.is_empty() {
                git.checkout_head(Some(checkout.remove_untracked(true)))?;
            }
            if paths.contains(&&nested.path) {
                git.checkout_tree(&git.find_object(nested.recorded, None)?, None)?;
                git.set_head_detached(nested.recorded)?;
            }
        }
        Ok(paths)
    }

    /// Moves the initialised submodules to the commits that HEAD records, which `git switch` does not.
    pub fn update(&self) -> Result<()> {
        let all = self.nested()?;
        let behind = all.iter().filter(|nested| nested.moved_to().is_some() && self.holding(&nested.path).is_none());
        let behind: Vec<_> = behind.map(|nested| nested.path.clone()).collect();
        let is_updated = |nested: &&Nested| behind.iter().any(|path| Path::new(&nested.path).starts_with(path));
        all.iter().filter(is_updated).try_for_each(Nested::require_plain_settings)?;
        self.check_out(behind)
    }

    pub fn check_out(&self, paths: Vec<String>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let update =
            self.store.command("submodule").args(["update", "--progress", "--init", "--checkout", "--recursive", "--"]);
        update.args(paths).transfer().map(drop).hint("make `git submodule update` work, then repeat the command")
    }
}
