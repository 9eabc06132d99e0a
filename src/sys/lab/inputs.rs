//! What an `install` or a `setup` has read. It runs again when one of these has another value, and only then.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::sys::config::TASKS_DIR;
use crate::sys::files::names;
use crate::sys::git::digest;
use crate::sys::sandbox::{Access, Lookup};
use crate::sys::tools::is_build_cache;
use crate::sys::tools::listed;

/// These change by themselves.
const PASSING: [&str; 6] = [
    "/proc",
    "/sys",
    "/dev",
    "/run",
    "/etc/resolv.conf",
    "/etc/hosts",
];

/// Also through a link, as with `/etc/mtab`.
fn is_passing(path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_default();
    PASSING
        .iter()
        .any(|start| path.starts_with(start) || real.starts_with(start))
}

/// A path counts from the work tree's root.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Input {
    /// Whether it is tracked, and as what.
    Kind(String),
    Content(String),
    /// The tracked names in a folder.
    Listing(String),
    /// Every tracked file.
    Tree,
    Commit,
    /// A file of a toolchain or of a path dependency, or a folder of one.
    Outside(PathBuf),
    /// It wrote to a folder that stays in one lab.
    Lab,
    /// It built into a folder that stays in the lab, and that other code builds into too.
    Build,
    /// It failed, perhaps for want of a network.
    Hour,
}

/// The tracked files of a lab, without the task folders.
#[derive(Default)]
pub struct Tracked {
    /// Each with its mode and what tells its content.
    files: BTreeMap<String, String>,
    digest: String,
}

impl Tracked {
    pub fn new(files: impl Iterator<Item = (String, String)>) -> Self {
        let files: BTreeMap<_, _> = files
            .filter(|(path, _)| !Path::new(path).starts_with(TASKS_DIR))
            .collect();
        let mut hasher = blake3::Hasher::new();
        for (path, content) in &files {
            hasher
                .update(path.as_bytes())
                .update(b"\0")
                .update(content.as_bytes());
        }
        Self {
            files,
            digest: hasher.finalize().to_string(),
        }
    }

    /// In order.
    pub fn paths(&self) -> Vec<&str> {
        self.files.keys().map(String::as_str).collect()
    }

    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// What is in `folder` at any depth, counted from it.
    fn inside(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        self.files
            .range(start.clone()..)
            .map_while(move |(path, _)| path.strip_prefix(&start))
    }

    fn is_folder(&self, path: &str) -> bool {
        path.is_empty() || self.inside(path).next().is_some()
    }

    /// `None` for an input that the tracked files do not decide.
    pub fn value_of(&self, input: &Input) -> Option<String> {
        Some(match input {
            Input::Kind(path) if self.is_folder(path) => "folder".into(),
            Input::Kind(path) => self
                .files
                .get(path)
                .and_then(|about| about.split(' ').next())
                .unwrap_or_default()
                .into(),
            Input::Content(path) => self.files.get(path).cloned().unwrap_or_default(),
            Input::Listing(folder) => {
                let names: BTreeSet<_> = self
                    .inside(folder)
                    .filter_map(|path| path.split('/').next())
                    .collect();
                digest(Vec::from_iter(names).join("/"))
            }
            Input::Tree => self.digest.clone(),
            Input::Outside(path) => {
                let found = path.metadata().ok();
                format!(
                    "{:?}",
                    found.map(|found| (
                        found.size(),
                        found.mtime(),
                        found.mtime_nsec(),
                        found.ino()
                    ))
                )
            }
            Input::Hour => (jiff::Timestamp::now().as_second() / 3600).to_string(),
            Input::Commit | Input::Lab | Input::Build => return None,
        })
    }

    /// What `lookups` show of a command that ran in `root` and `home`. `is_outside` tells the person's own files.
    pub fn inputs(
        &self,
        lookups: &BTreeSet<Lookup>,
        root: &Path,
        home: &Path,
        is_outside: impl Fn(&Path) -> bool,
    ) -> BTreeSet<Input> {
        let kept_at_home: Vec<_> = listed(|tools| tools.kept_at_home)
            .map(|folder| home.join(folder))
            .collect();
        let mut inputs = BTreeSet::new();
        let mut written = BTreeSet::new();
        for Lookup { path, access } in lookups {
            if let Ok(inside) = path.strip_prefix(root) {
                let input =
                    self.input(&names::text(inside.as_os_str().as_encoded_bytes()), *access);
                if let (Input::Kind(top), Access::Create | Access::Write) = (&input, access) {
                    written.insert(top.clone());
                }
                inputs.insert(input);
            } else if *access >= Access::Create
                && kept_at_home.iter().any(|folder| path.starts_with(folder))
            {
                inputs.insert(Input::Lab);
            } else if *access == Access::Read && is_outside(path) && !is_passing(path) {
                inputs.insert(Input::Outside(path.clone()));
            }
        }
        inputs.extend(
            written
                .iter()
                .any(|path| is_build_cache(&root.join(names::path(path))))
                .then_some(Input::Build),
        );
        inputs
    }

    fn input(&self, path: &str, access: Access) -> Input {
        if let Some((_, inside)) = format!("/{path}")
            .split_once("/.git/")
            .filter(|_| access == Access::Read)
        {
            match inside {
                "index" => return Input::Tree,
                _ if inside.starts_with("objects/") => return Input::Commit,
                _ => {}
            }
        }
        // All that lies in a folder which the command made itself depends only on that folder's not being tracked.
        let mut ways = path.match_indices('/').map(|(end, _)| &path[..end]);
        let path = ways.find(|way| !self.is_folder(way)).unwrap_or(path);
        match access {
            Access::Read if self.is_folder(path) => Input::Listing(path.into()),
            // A file that is opened for writing may be read as well, and one that is moved is.
            Access::Read | Access::Write if self.files.contains_key(path) => {
                Input::Content(path.into())
            }
            Access::Write if self.is_folder(path) && !path.is_empty() => Input::Tree,
            _ => Input::Kind(path.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tracked(files: &[(&str, &str)]) -> Tracked {
        Tracked::new(
            files
                .iter()
                .map(|(path, content)| (path.to_string(), format!("100644 {content}"))),
        )
    }

    #[test]
    fn a_link_to_what_changes_by_itself_is_no_input() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("/dev/null", &link).unwrap();
        assert!(is_passing(&link) && !is_passing(folder.path()));
    }

    #[test]
    fn an_install_depends_on_what_it_read_listed_or_missed_and_on_nothing_else() {
        let before = [
            ("get.sh", "1"),
            ("patches/a", "1"),
            ("src/a", "1"),
            ("seen", "1"),
        ];
        let asked = [
            ("get.sh", Access::Read),
            ("patches", Access::Read),
            ("seen", Access::Look),
            ("etc/rc", Access::Read),
            ("out/a/b", Access::Write),
        ];
        let lookups = asked
            .map(|(path, access)| Lookup {
                path: Path::new("/lab").join(path),
                access,
            })
            .into();
        let inputs =
            tracked(&before).inputs(&lookups, "/lab".as_ref(), "/home".as_ref(), |_| false);
        for (edit, matters) in [
            (("get.sh", "2"), true),
            (("patches/b", "1"), true),
            (("etc/rc", "1"), true),
            (("out/c", "1"), true),
            (("patches/a", "2"), false),
            (("seen", "2"), false),
            (("src/b", "1"), false),
            ((".caf/tasks/A/tasks.md", "1"), false),
        ] {
            let after = tracked(&[&before[..], &[edit]].concat());
            let differs = inputs
                .iter()
                .any(|input| after.value_of(input) != tracked(&before).value_of(input));
            assert_eq!(differs, matters, "{edit:?}");
        }
    }
}
