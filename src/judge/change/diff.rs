//! The paths of a change, and what the checkout has beside them. All of it is read at one moment.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::ends::Ends;
use crate::sys::git::{Oid, Repo};
use crate::sys::tools::{belongs_to_caf, is_build_output, is_derived, is_installed, may_be_input};

/// Where other languages install, if git ignores it.
const VENDORED: [&str; 5] = ["vendor/", "deps/", ".bundle/", "bower_components/", "Pods/"];

#[derive(Clone)]
pub struct Diff<'a> {
    repo: &'a Repo,
    pub head: Oid,
    /// The merge base, or why there is nothing to compare with.
    pub base: Result<Oid, &'static str>,
    /// Every path that differs from the base.
    pub paths: BTreeSet<String>,
    /// If the work tree is what is judged: all that it has on top of `head`.
    pub on_top: Vec<String>,
    /// Of those, the new files that a test could read.
    pub untracked: Vec<String>,
    /// The checkout's folders of dependencies. Each ends in `/`.
    pub installed: Vec<String>,
    /// The checkout's files that git ignores, and that a test could read.
    pub ignored: Vec<String>,
}

impl<'a> Diff<'a> {
    pub fn of(repo: &'a Repo, change: Ends) -> Result<Self> {
        let head = change.head.map_or_else(|| repo.head(), Ok)?;
        let is_installed_in = |folder: &str| {
            is_installed(folder)
                || VENDORED
                    .iter()
                    .any(|name| folder.split_inclusive('/').next_back() == Some(name))
                || repo.store.file(folder).join("pyvenv.cfg").exists()
        };
        let found = repo
            .work_tree
            .scan_opening(|folder| !is_derived(folder) && !is_installed_in(folder))?;
        let (mut on_top, mut untracked, mut local) =
            (found.changed, found.untracked, found.ignored);
        let mut installed: BTreeSet<_> = local
            .extract_if(.., |path| path.ends_with('/') && is_installed_in(path))
            .collect();
        installed.extend(
            local
                .iter()
                .chain(&untracked)
                .filter_map(|path| installed_folder(repo, path)),
        );
        let environments = untracked
            .iter()
            .filter_map(|path| path.strip_suffix("pyvenv.cfg"));
        let environments: Vec<_> = environments
            .filter(|folder| folder.ends_with('/'))
            .map(str::to_owned)
            .collect();
        untracked.retain(|path| !environments.iter().any(|folder| path.starts_with(folder)));
        installed.extend(environments);
        untracked.retain(|path| !is_derived(path) || is_build_output(path));
        untracked.retain(|path| {
            !(change.head.is_some() || path.ends_with('/') || is_build_output(path))
        });
        local.retain(|path| may_be_input(path));

        let mut paths = BTreeSet::from_iter(
            change
                .base
                .map_or(Ok(Vec::new()), |base| repo.trees.changed_paths(base, head))?,
        );
        if change.head.is_some() {
            on_top.clear();
        } else {
            paths.extend(
                on_top
                    .iter()
                    .chain(untracked.iter().filter(|path| may_be_input(path)))
                    .cloned(),
            );
            on_top.extend(untracked.iter().cloned().chain(repo.work_tree.unwatched()?));
        }
        untracked.retain(|path| may_be_input(path));
        paths.retain(|path| !belongs_to_caf(path));
        let base = match change.base {
            None => Err("there is no base branch to compare with"),
            Some(_) if paths.is_empty() => Err("the code does not differ from the base"),
            Some(base) => Ok(base),
        };
        let installed = Vec::from_iter(installed);
        Ok(Self {
            repo,
            head,
            base,
            paths,
            on_top,
            untracked,
            installed,
            ignored: local,
        })
    }

    /// Whether the work tree has this file or folder and the base does not.
    pub fn adds(&self, path: &str) -> bool {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        let mut near = self
            .paths
            .range(path.to_owned()..)
            .take_while(|changed| changed.starts_with(path));
        near.any(|changed| Path::new(changed).starts_with(path))
            && !path.is_empty()
            && self
                .base
                .is_ok_and(|base| self.repo.trees.id_at(base, path).is_none())
    }
}

/// The folder of dependencies that `path` is in, or is a link to.
fn installed_folder(repo: &Repo, path: &str) -> Option<String> {
    let with_slash = format!("{path}/");
    let mut folders = with_slash
        .match_indices('/')
        .map(|(end, _)| &with_slash[..=end]);
    let folder =
        is_installed(&with_slash).then(|| folders.find(|folder| is_installed(folder)))??;
    // Such as `.yarn/`, of which git holds a part.
    let is_tracked = repo.head().is_ok_and(|head| {
        repo.trees
            .id_at(head, folder.trim_end_matches('/'))
            .is_some()
    });
    Some(if is_tracked { path } else { folder }.to_owned())
}
