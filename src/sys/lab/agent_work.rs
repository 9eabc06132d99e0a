//! What an agent has written in its lab. Only the files count: its commits went to a `.git` that is thrown away.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::layout::stale_in_cache;
use super::logs::saved::save_patch;
use super::mirror::Mirror;
use super::work_tree::Lab;
use crate::sys::files::walk::files_in;
use crate::sys::files::{self, access, names};
use crate::sys::git::{Oid, Repo};
use crate::sys::tools::{is_derived, is_installed, is_source, may_be_input};

const NOT_IGNORED: &str = "--exclude-standard";

pub struct Written {
    /// A nested repository's ends in `/`.
    pub path: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It was added, changed or removed, and a commit can hold that.
    File,
    /// A submodule is at another commit, which others can fetch.
    Submodule(Oid),
    InSubmodule,
    NestedRepository,
    /// A new file that git ignores.
    Ignored,
}

pub struct AgentWork<'a> {
    lab: &'a Lab<'a>,
    /// Each with its commit, and after the one that holds it.
    mirrors: Vec<(Mirror, Oid)>,
    /// The files of `sandbox.copy`.
    copied: &'a [String],
}

impl<'a> AgentWork<'a> {
    /// The lab was given `head`, by this caf or one that was killed.
    pub fn new(lab: &'a Lab<'a>, head: Oid, copied: &'a [String]) -> Result<Self> {
        Ok(Self {
            lab,
            mirrors: lab.mirrors_for(head, &Default::default())?,
            copied,
        })
    }

    pub fn root(&self) -> &Path {
        self.lab.root()
    }

    /// A file that git ignores counts only if it is source or `is_guarded`. What `install` or `setup` made never does.
    pub fn written(&self, is_guarded: &dyn Fn(&str) -> bool) -> Result<Vec<Written>> {
        access::open_all(self.root(), &|name| {
            name == ".git" || is_installed(&format!("{name}/"))
        });
        let mut all = Vec::new();
        let mut moved = Vec::<&str>::new();
        for (mirror, commit) in &self.mirrors {
            if moved.iter().any(|outer| mirror.prefix.starts_with(outer)) {
                continue;
            }
            if let Some(other) = self.published_head(mirror).filter(|other| other != commit) {
                all.push(Written {
                    path: mirror.prefix.trim_end_matches('/').into(),
                    kind: Kind::Submodule(other),
                });
                moved.push(&mirror.prefix);
                continue;
            }
            let kind = if mirror.prefix.is_empty() {
                Kind::File
            } else {
                Kind::InSubmodule
            };
            let submodules = mirror.submodules()?;
            let mut paths = mirror.list(&["--modified", "--others", NOT_IGNORED])?;
            paths.retain(|path| !submodules.contains(path));
            paths.dedup();
            for path in paths {
                let kind = if path.ends_with('/') {
                    Kind::NestedRepository
                } else {
                    kind
                };
                all.push(Written {
                    path: format!("{}{path}", mirror.prefix),
                    kind,
                });
            }
            for folder in submodules
                .iter()
                .map(|path| format!("{}{path}/", mirror.prefix))
            {
                if !self.mirrors.iter().any(|(other, _)| other.prefix == folder) {
                    all.extend(self.files_in(&folder).map(|path| Written {
                        path,
                        kind: Kind::InSubmodule,
                    }));
                }
            }
        }
        let (_, made) = self.lab.area.snapshot();
        let tree = self.lab.area.tree();
        for place in
            self.mirrors[0]
                .0
                .list(&["--others", "--ignored", "--directory", NOT_IGNORED])?
        {
            if is_guarded(&place) || is_guarded(&format!("{place}file")) || may_be_input(&place) {
                let found = self
                    .files_in(&place)
                    .filter(|path| is_guarded(path) || (is_source(path) && may_be_input(path)));
                all.extend(found.map(|path| Written {
                    path,
                    kind: Kind::Ignored,
                }));
            }
        }
        all.retain(|written| {
            let path = written.path.trim_end_matches('/');
            !made.has(&format!("{tree}/{path}"))
                && !self.is_in_cache(path)
                && !self
                    .copied
                    .iter()
                    .any(|copied| Path::new(path).starts_with(copied))
        });
        all.sort_by(|one, other| one.path.cmp(&other.path));
        all.dedup_by(|one, other| one.path == other.path);
        Ok(all)
    }

    /// The lab keeps compilers' caches, so what is there may be an earlier run's.
    fn is_in_cache(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.any(|folder| {
            is_derived(&format!("{folder}/"))
                && stale_in_cache(&self.root().join(names::path(folder))).is_some()
        }) && !self.lab.tracked().paths().contains(&path)
    }

    fn files_in(&self, folder: &str) -> impl Iterator<Item = String> {
        let place = self.root().join(names::path(folder.trim_end_matches('/')));
        let found = if files::is_behind_link(self.root(), folder) {
            Vec::new()
        } else {
            files_in(&place)
        };
        let found = found
            .into_iter()
            .filter_map(|file| Some(file.strip_prefix(self.root()).ok()?.to_owned()));
        found
            .filter(|path| !path.iter().any(|part| part == ".git"))
            .map(|path| names::text(path.as_os_str().as_encoded_bytes()))
    }

    /// Where the agent left a submodule's HEAD, if the submodule's remote has that commit.
    fn published_head(&self, mirror: &Mirror) -> Option<Oid> {
        let theirs = Repo::discover(&self.lab.source.store.file(&mirror.prefix))
            .ok()
            .filter(|_| !mirror.prefix.is_empty())?;
        let head = git2::Repository::open_bare(mirror.root.join(".git"))
            .ok()?
            .refname_to_id("HEAD")
            .ok()?;
        let mut pushed = theirs
            .store
            .git
            .references_glob("refs/remotes/*")
            .ok()?
            .flatten()
            .filter_map(|found| found.target());
        pushed
            .any(|tip| theirs.commits.contains(tip, head))
            .then_some(head)
    }

    /// Saves what is not taken as a patch, whose path it returns. `owner` is what that is filed under.
    pub fn save(&self, owner: &str, dropped: &[&Written]) -> Result<Option<PathBuf>> {
        let paths = Vec::from_iter(dropped.iter().map(|written| written.path.as_str()));
        let mirrors = Vec::from_iter(self.mirrors.iter().map(|(mirror, _)| mirror.clone()));
        (!paths.is_empty())
            .then(|| save_patch(self.lab.source, owner, &mirrors, paths))
            .transpose()
    }
}
