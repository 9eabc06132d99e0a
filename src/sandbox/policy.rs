//! Turns "everything but these paths" into grants, which are all that Landlock knows.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::places::{AgentPaths, CREDENTIALS, DEVICES, RUNNER_FILES, caches, locate};
use crate::config::SandboxSettings;
use crate::error::{WithHint, hinted};
use crate::files::paths::normalised;
use crate::process::{self, Variables, listed};

pub struct Policy {
    pub settings: SandboxSettings,
    pub own: AgentPaths,
    pub root: PathBuf,
    pub temp: PathBuf,
    /// The child's, which decide where its tools write.
    pub variables: Variables,
}

/// Each path stands for all that is beneath it.
#[derive(Default)]
pub struct Grants {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// The work tree belongs to another user.
    pub foreign_tree: bool,
}

impl Policy {
    /// Only what exists can be granted, and a child may not create these itself.
    pub fn create_caches(&self) {
        let search_path = self.search_path();
        let installed = |program| search_path.iter().any(|folder| folder.join(program).exists());
        let caches = caches().filter(|(program, _)| installed(*program)).flat_map(|(_, places)| places);
        for folder in self.located(caches.chain(&self.own.writable).filter(|place| place.ends_with('/'))) {
            // With a read-only home, the tool would have to do without it outside the sandbox too.
            let _ = fs::create_dir_all(folder);
        }
    }

    /// Refuses what cannot be hidden, and creates the folders that are to be writable.
    pub fn check_settings(&self) -> Result<()> {
        if let Some(path) = self.located(&self.settings.hidden).iter().find(|path| path.starts_with(&self.root)) {
            return Err(hinted(
                format!("`sandbox.hidden` names {}, but nothing in the work tree can be hidden", path.display()),
                "move it out of the repository, or take it out of `sandbox.hidden`",
            ));
        }
        for folder in self.configured_writable().into_iter().filter(|path| !path.exists()) {
            let created = fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()));
            created.hint("create it, or take it out of `sandbox.writable`")?;
        }
        Ok(())
    }

    pub fn grants(&self) -> Result<Grants> {
        let root = self.root.canonicalize().context("cannot find the work tree")?;
        let (hidden, write) = (self.hidden(), self.writable());
        let mut read = around(Path::new("/"), &hidden);
        // These may lie in a hidden folder.
        read.extend(write.iter().flat_map(|path| around(path, &hidden)));
        let foreign_tree = root.metadata()?.uid() != rustix::process::geteuid().as_raw();
        Ok(Grants { read, write, foreign_tree })
    }

    /// Why the sandbox would deny a child `path`, if it would, and the setting that allows it.
    pub fn explain(&self, path: &str) -> Option<String> {
        let path = normalised(&self.root.join(path));
        let path =
            path.ancestors().find_map(|part| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?)))?;
        let writable = self.is_writable(&path);
        match self.hidden().into_iter().find(|hidden| path.starts_with(hidden)) {
            Some(hidden) if !path.starts_with(&self.root) => Some(format!(
                "caf's sandbox hides `{}`; naming it under `sandbox.writable` in caf.yaml opens it",
                self.shown(&hidden)
            )),
            _ if writable || path.starts_with("/proc") => None,
            _ => Some(format!(
                "caf's sandbox allows no write to `{}`; to allow it, add its folder to `sandbox.writable` in caf.yaml",
                self.shown(&path)
            )),
        }
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        self.writable().iter().any(|folder| path.starts_with(folder))
    }

    fn writable(&self) -> Vec<PathBuf> {
        let mut whole = vec![self.root.clone(), self.temp.clone()];
        whole.extend(self.configured_writable());
        whole.extend(self.located(DEVICES.iter().chain(&self.own.writable)));
        let caches = self.located(caches().flat_map(|(_, places)| places));

        // A child could swap a path inside another for a link, and so choose what the next child may write.
        let all = [whole.as_slice(), &caches].concat();
        let outermost = |path: &PathBuf| !all.iter().any(|other| other != path && path.starts_with(other));
        let is_plain = |path: &PathBuf| path.canonicalize().is_ok_and(|real| real == *path);
        let safe = |paths: Vec<PathBuf>| real(paths.into_iter().filter(|path| outermost(path) || is_plain(path)));

        // A program planted on PATH would run outside the sandbox, with the token.
        let programs = real(self.search_path());
        let caches = safe(caches).into_iter().flat_map(|cache| around(&cache, &programs));
        safe(whole).into_iter().chain(caches).collect()
    }

    fn configured_writable(&self) -> Vec<PathBuf> {
        self.located(&self.settings.writable).into_iter().filter(|path| !path.starts_with(&self.root)).collect()
    }

    fn hidden(&self) -> Vec<PathBuf> {
        let own_variables = process::variables();
        let everywhere = |place| [locate(place, &own_variables), locate(place, &self.variables)].concat();
        let runner_files = everywhere("$RUNNER_TEMP").into_iter().flat_map(|folder| entries(&folder));
        let runner_files = runner_files.filter(|entry| listed(RUNNER_FILES, &entry.file_name().to_string_lossy()));
        let mut hidden: Vec<_> = CREDENTIALS.iter().copied().flat_map(everywhere).collect();
        hidden.extend(runner_files.map(|entry| entry.path()));

        let (own, opened) =
            (self.located(self.own.writable.iter().chain(&self.own.readable)), self.configured_writable());
        hidden.retain(|path| !opened.contains(path) && !own.iter().any(|folder| path.starts_with(folder)));
        hidden.extend(self.located(&self.settings.hidden));
        // Dotfile managers fill such folders with links to the real files.
        let links: Vec<_> = hidden.iter().flat_map(|folder| entries(folder)).filter(is_link).collect();
        let mut hidden = real(hidden);
        hidden.extend(real(links.iter().map(fs::DirEntry::path)).into_iter().filter(|target| target.is_file()));
        // Hiding part of a folder also hides whatever is created in it later. `NETRC=/dev/null` names no secret.
        hidden.retain(|path| !path.starts_with(&self.root) && (path.is_file() || path.is_dir()));
        hidden
    }

    fn search_path(&self) -> Vec<PathBuf> {
        locate("$PATH", &self.variables)
    }

    fn located(&self, places: impl IntoIterator<Item: AsRef<str>>) -> Vec<PathBuf> {
        let paths = places.into_iter().flat_map(|place| locate(place.as_ref(), &self.variables));
        paths.map(|path| normalised(&self.root.join(path))).collect()
    }

    fn shown(&self, path: &Path) -> String {
        let in_home = locate("~", &self.variables).iter().find_map(|home| path.strip_prefix(home).ok());
        let path = in_home.map_or(path.to_owned(), |rest| Path::new("~").join(rest));
        path.components().as_path().display().to_string()
    }
}

/// The fewest paths that cover `path` without the `excluded` ones. A link counts as its target, so it needs no grant.
fn around(path: &Path, excluded: &[PathBuf]) -> Vec<PathBuf> {
    if excluded.iter().any(|other| other == path) {
        Vec::new()
    } else if excluded.iter().any(|other| other.starts_with(path)) {
        entries(path).filter(|entry| !is_link(entry)).flat_map(|entry| around(&entry.path(), excluded)).collect()
    } else {
        vec![path.to_owned()]
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn is_link(entry: &fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_symlink())
}

/// Those that exist, with links resolved.
fn real(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect()
}
