//! The variables of a child.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::places::{in_home, moving_variables};
use super::site::AgentNeeds;
use crate::sys::config::Config;
use crate::sys::process::{self, Variables, listed, without_secrets};
use crate::sys::tools;

/// Beside those of the languages.
const SEARCH_PATHS: [&str; 5] = [
    "PATH",
    "RUBYLIB",
    "PERL5LIB",
    "CLASSPATH",
    "LD_LIBRARY_PATH",
];
/// They lead to the person's desktop, which a child cannot reach.
const SESSION: [&str; 5] = [
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
];

#[derive(Clone)]
pub struct Environment {
    pub(super) variables: Variables,
    /// The `env` of the configuration, which has the last word.
    pub(super) configured: BTreeMap<String, String>,
    removed: Vec<String>,
}

impl Environment {
    /// For setup, checks and proofs: no secrets, plus the configuration's `env`.
    pub fn for_commands(config: &Config) -> Self {
        Self::new(config, &[], config.env.clone())
    }

    pub fn for_agent(config: &Config, needs: &AgentNeeds) -> Self {
        let configured = needs.runs_project.then(|| config.env.clone());
        Self::new(config, &needs.variables, configured.unwrap_or_default())
    }

    pub(super) fn new(
        config: &Config,
        kept: &[&str],
        configured: BTreeMap<String, String>,
    ) -> Self {
        let (mut variables, mut removed) = without_secrets(process::variables(), |name| {
            listed(&config.sandbox.pass_env, name) || listed(kept, name)
        });
        variables.extend(
            tools::listed(|tools| tools.variables).map(|(name, value)| (name.into(), value.into())),
        );
        variables.extend(
            configured
                .iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        removed.retain(|name| !configured.contains_key(name));
        Self {
            variables,
            configured,
            removed,
        }
    }

    pub fn get(&self, name: &str) -> Option<String> {
        Some(
            self.variables
                .get(OsStr::new(name))?
                .to_string_lossy()
                .into_owned(),
        )
    }

    /// Names of the variables that were removed because they look like secrets.
    pub fn removed_variables(&self) -> &[String] {
        &self.removed
    }

    /// Looks `program` up as the child would; a relative path counts from `dir`.
    pub fn find_program(&self, program: &str, dir: &Path) -> Option<PathBuf> {
        let path = self
            .variables
            .get(OsStr::new("PATH"))
            .cloned()
            .unwrap_or("/usr/bin:/bin".into());
        let folders =
            std::env::join_paths(std::env::split_paths(&path).map(|folder| dir.join(folder)));
        which::which_in(program, Some(folders.unwrap_or(path)), dir).ok()
    }

    /// Sets a variable, unless the configuration does.
    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        if !self.configured.contains_key(name) {
            self.variables.insert(name.into(), value.into());
        }
    }

    /// Points at `lab` wherever a search path or the configuration points into `checkout`.
    pub(super) fn move_to_lab(&mut self, checkout: &Path, lab: &Path) {
        let known = tools::listed(|tools| tools.search_paths)
            .chain(SEARCH_PATHS)
            .map(str::to_owned);
        for name in known.chain(self.configured.keys().cloned()) {
            let Some(before) = self.get(&name) else {
                continue;
            };
            let after: Vec<_> = before
                .split(':')
                .map(|entry| moved(entry, checkout, lab))
                .collect();
            self.variables.insert(name.into(), after.join(":").into());
        }
        for tooling in crate::toolings() {
            let own = tooling.own_build_folders(lab, &|name| self.get(name), &|entry| {
                moved(entry, checkout, lab)
            });
            self.variables.extend(
                own.into_iter()
                    .map(|(name, value)| (name.into(), value.into())),
            );
        }
    }

    /// Has every tool keep its files in `home`, except where its variable names a folder that `is_opened`.
    pub(super) fn move_home(&mut self, home: &Path, is_opened: impl Fn(&Path) -> bool) {
        for name in moving_variables().map(|(name, _)| name).chain(SESSION) {
            let stays = self.configured.contains_key(name)
                || self.get(name).is_some_and(|path| is_opened(path.as_ref()));
            if !stays {
                self.variables.remove(OsStr::new(name));
            }
        }
        for (name, place) in tools::listed(|tools| tools.fixed_places) {
            let is_chosen = self.get(name).is_some_and(|path| is_opened(path.as_ref()));
            if let Some(path) = in_home(place, home).filter(|_| !is_chosen) {
                self.set(name, path);
            }
        }
        self.variables.insert("HOME".into(), home.into());
    }
}

fn moved(entry: &str, checkout: &Path, lab: &Path) -> String {
    let path = Path::new(entry);
    let real = path.canonicalize().ok().filter(|_| path.is_absolute());
    let inside = path
        .strip_prefix(checkout)
        .ok()
        .or_else(|| real.as_ref()?.strip_prefix(checkout).ok());
    inside.map_or_else(
        || entry.to_owned(),
        |inside| lab.join(inside).display().to_string(),
    )
}
