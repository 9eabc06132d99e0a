//! What the sandbox kept from a run, and the line of `caf.yaml` that would allow it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use rustix::fs::access;
use serde::{Deserialize, Serialize};

use super::grants::{Grants, Right};
use super::level::Level;
use super::lookups::{Access, Lookup};
use super::site::Site;
use crate::sys::process::redact;
use crate::sys::tools::fits;
use crate::sys::tools::listed;

const MOST_TOLD: usize = 2;
/// Programs look here as a matter of course, and do without what they do not find.
const ROUTINE: [&str; 8] = [
    "/tmp", "/var", "/run", "/dev", "/sys", "/proc", "/etc", "/boot",
];
const FIXED_TEMP: [&str; 2] = ["/tmp", "/var/tmp"];
const NAMESPACES: &str = "turn user namespaces on, as `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` does on Ubuntu";

/// A path is spelled as `caf.yaml` would have it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Denial {
    Host(String),
    Socket(String),
    /// Another program listens on it, and the run has no network of its own.
    Port(u16),
    /// The run has no `/tmp` of its own.
    FixedTemp(String),
    /// The path, and the folder that is to be opened for it.
    Write(String, String),
    Read(String),
    /// A file of the checkout that git ignores.
    Ignored(String),
    /// The run has no mounts of its own, by which the lab would stand in for the checkout.
    Checkout(String),
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (what, key, entry) = match self {
            Self::Host(host) => (format!("a connection to `{host}`"), "network", host),
            Self::Socket(path) => (format!("a connection to `{path}`"), "writable", path),
            Self::Write(path, folder) => (format!("a write to `{path}`"), "writable", folder),
            Self::Read(path) => (format!("a read of `{path}`"), "readable", path),
            Self::Ignored(path) => (format!("a read of your untracked `{path}`"), "copy", path),
            Self::Port(port) => {
                return write!(
                    f,
                    "port {port} is taken, and caf's sandbox has no network of its own here; stop that server, or {NAMESPACES}"
                );
            }
            Self::FixedTemp(path) => {
                return write!(
                    f,
                    "caf's sandbox denied a write to `{path}`, since it has no /tmp of its own here; use `$TMPDIR`, or {NAMESPACES}"
                );
            }
            Self::Checkout(path) => {
                return write!(
                    f,
                    "caf's sandbox denied a read of `{path}` in your checkout, as an editable install makes; put the project's own `install` in caf.yaml, or {NAMESPACES}"
                );
            }
        };
        let entry = serde_json::Value::from(entry.as_str());
        write!(
            f,
            "caf's sandbox denied {what}; `sandbox: {{{key}: [{entry}]}}` in caf.yaml allows it"
        )
    }
}

/// For a person, with the setting that allows each.
pub fn told(denials: &BTreeSet<Denial>) -> Option<String> {
    let first: Vec<_> = denials
        .iter()
        .take(MOST_TOLD)
        .map(ToString::to_string)
        .collect();
    (!first.is_empty()).then(|| redact(&first.join("; ")))
}

/// What tells a denied lookup from one that would have failed anywhere.
pub struct Surroundings<'a> {
    pub level: &'a Level,
    pub grants: &'a Grants,
    pub site: &'a Site,
    pub persons_home: Option<&'a Path>,
}

impl Surroundings<'_> {
    pub fn denied(&self, lookups: &BTreeSet<Lookup>) -> BTreeSet<Denial> {
        let searched = self.searched_upwards(lookups);
        let is_search = |path: &Path| {
            let mut above = self.site.root.ancestors().skip(1);
            above.any(|folder| {
                path.strip_prefix(folder)
                    .is_ok_and(|name| searched.contains(name))
            })
        };
        let asked: BTreeSet<_> = lookups.iter().map(|lookup| lookup.path.as_path()).collect();
        let denied = lookups
            .iter()
            .filter_map(|lookup| Some((&lookup.path, self.denial(lookup)?)));
        let is_passed_by =
            |path: &Path| !path.starts_with(&self.site.root) && is_sought_further_up(path, &asked);
        denied
            .filter(|(path, _)| !is_search(path) && !is_passed_by(path))
            .map(|(_, denial)| denial)
            .collect()
    }

    /// What a tool looks for in every folder above the project, as seen in one that only caf knows of.
    fn searched_upwards<'l>(&self, lookups: &'l BTreeSet<Lookup>) -> BTreeSet<&'l Path> {
        let Some(folder) = self.site.home.parent() else {
            return BTreeSet::new();
        };
        let trees = self.site.root.with_file_name("");
        let outside = lookups
            .iter()
            .map(|lookup| &lookup.path)
            .filter(|path| !path.starts_with(&trees));
        outside
            .filter_map(|path| path.strip_prefix(folder).ok())
            .collect()
    }

    fn denial(&self, Lookup { path, access }: &Lookup) -> Option<Denial> {
        if let Ok(inside) = path.strip_prefix(&self.site.root) {
            let theirs = self.site.checkout.join(inside);
            let is_missed =
                *access <= Access::Read && theirs.is_file() && path.symlink_metadata().is_err();
            return is_missed.then(|| Denial::Ignored(inside.display().to_string()));
        }
        let (asked, path) = (path, &self.as_from_the_checkout(path));
        // Beside the lab is only what it has a link to.
        let is_shown = self.grants.shows(path) && (asked == path || asked.exists());
        match access {
            Access::Look | Access::Read if is_shown || !path.exists() || self.is_routine(path) => {
                None
            }
            Access::Look | Access::Read if path.starts_with(&self.site.checkout) => {
                Some(Denial::Checkout(self.spelled(path)))
            }
            Access::Look | Access::Read => Some(Denial::Read(self.spelled(path))),
            Access::Create if path.exists() => None,
            Access::Create | Access::Write => self.denied_write(path),
        }
    }

    fn denied_write(&self, path: &Path) -> Option<Denial> {
        let folder = path.parent()?;
        let nearest = if path.exists() { path } else { folder };
        let is_cache = path.iter().any(|part| is_derived(&part.to_string_lossy()));
        if self.grants.right_to(path) == Right::Write
            || is_cache
            || access(nearest, rustix::fs::Access::WRITE_OK).is_err()
        {
            return None;
        }
        let is_fixed_temp =
            FIXED_TEMP.iter().any(|temp| path.starts_with(temp)) && self.is_routine(path);
        let is_stand_in = self.grants.right_to(folder) == Right::Hidden
            && self.grants.shows(folder)
            && folder != "/";
        match self.level {
            // There it went to a folder of the run's own.
            Level::Namespaces if is_fixed_temp || is_stand_in => None,
            _ if is_fixed_temp => Some(Denial::FixedTemp(path.display().to_string())),
            _ if self.is_routine(path) => None,
            _ => Some(Denial::Write(
                self.spelled(path),
                self.spelled(if self.grants.shows(folder) {
                    path
                } else {
                    folder
                }),
            )),
        }
    }

    /// `../common` is beside the lab, and stands for what is beside the repository.
    fn as_from_the_checkout(&self, path: &Path) -> PathBuf {
        let beside = self
            .site
            .root
            .parent()
            .and_then(|folder| path.strip_prefix(folder).ok());
        beside
            .zip(self.site.main_checkout.parent())
            .map_or(path.to_owned(), |(rest, folder)| folder.join(rest))
    }

    fn is_routine(&self, path: &Path) -> bool {
        let personal = self
            .persons_home
            .into_iter()
            .chain(self.site.main_checkout.parent());
        let mut personal = personal.filter(|folder| {
            !ROUTINE
                .iter()
                .any(|routine| Path::new(routine).starts_with(folder))
        });
        ROUTINE.iter().any(|routine| path.starts_with(routine))
            && !personal.any(|folder| path.starts_with(folder))
    }

    pub fn spelled(&self, path: &Path) -> String {
        let beside = self
            .site
            .main_checkout
            .parent()
            .filter(|folder| folder.parent().is_some());
        let starts = [(self.persons_home, "~"), (beside, "..")];
        let relative = starts
            .into_iter()
            .filter_map(|(folder, name)| Some((path.strip_prefix(folder?).ok()?, name)));
        let nearest = relative.min_by_key(|(rest, _)| rest.iter().count());
        nearest
            .map_or(path.to_owned(), |(rest, name)| Path::new(name).join(rest))
            .components()
            .as_path()
            .display()
            .to_string()
    }
}

/// Whether the same name was `asked` for one folder higher too, as by Node for `node_modules`, wherever a search began.
fn is_sought_further_up(path: &Path, asked: &BTreeSet<&Path>) -> bool {
    let mut higher = path
        .ancestors()
        .skip(1)
        .filter_map(|folder| Some(folder.parent()?.join(path.strip_prefix(folder).ok()?)));
    higher.any(|path| asked.contains(path.as_path()))
}

/// Such as bytecode, which a program does without where it cannot write it.
fn is_derived(name: &str) -> bool {
    listed(|tools| tools.derived).any(|pattern| fits(name, pattern.trim_end_matches('/')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_of_an_upward_search_is_told_from_a_file_that_is_wanted() {
        let asked = [
            "/a/b/node_modules/x",
            "/a/node_modules/x",
            "/a/b/data.csv",
            "/a/c/data.csv",
        ]
        .map(Path::new);
        assert_eq!(
            asked.map(|path| is_sought_further_up(path, &asked.into())),
            [true, false, false, false]
        );
    }
}
