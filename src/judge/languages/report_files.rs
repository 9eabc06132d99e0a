//! The report files that a run writes into its checkout.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::sys::files::read_text;
use crate::sys::files::walk::{files_in, in_projects};
use crate::sys::tools::is_installed;

pub const MAX_REPORT_BYTES: u64 = 256 << 20;
const DEEPEST_REPORT: usize = 5;

/// Empty if it is too large.
pub fn read_report(file: &Path) -> String {
    let fits = file
        .symlink_metadata()
        .is_ok_and(|found| found.is_file() && found.len() <= MAX_REPORT_BYTES);
    if fits { read_text(file) } else { String::new() }
}

/// Report files as they were before a run. What the run does not write is stale.
pub struct ReportFiles {
    path: PathBuf,
    place: Place,
    before: BTreeSet<(PathBuf, SystemTime)>,
}

enum Place {
    /// The path is a file, or a folder of them.
    Itself,
    /// These folders of each project in it.
    InProjects(Vec<&'static str>),
    Anywhere,
}

impl ReportFiles {
    /// `path` is a file, or a folder of them. With `folders`, they are those of each project in `path` instead.
    pub fn before_run(path: PathBuf, folders: Vec<&'static str>) -> Self {
        Self::new(
            path,
            if folders.is_empty() {
                Place::Itself
            } else {
                Place::InProjects(folders)
            },
        )
    }

    /// For a runner that caf does not know.
    pub fn anywhere_in(root: PathBuf) -> Self {
        Self::new(root, Place::Anywhere)
    }

    fn new(path: PathBuf, place: Place) -> Self {
        let mut files = Self {
            path,
            place,
            before: BTreeSet::new(),
        };
        files.before = files.stamps();
        files
    }

    pub fn written(&self) -> Vec<String> {
        self.stamps()
            .difference(&self.before)
            .map(|(file, _)| read_report(file))
            .filter(|text| !matches!(self.place, Place::Anywhere) || text.contains("<testcase"))
            .collect()
    }

    fn stamps(&self) -> BTreeSet<(PathBuf, SystemTime)> {
        let files = match &self.place {
            Place::Itself => files_in(&self.path),
            Place::InProjects(folders) => in_projects(&self.path, folders)
                .iter()
                .flat_map(|place| files_in(place))
                .collect(),
            Place::Anywhere => own_files(&self.path, DEEPEST_REPORT),
        };
        let is_report =
            |file: &PathBuf| *file == self.path || file.extension().is_some_and(|end| end == "xml");
        files
            .into_iter()
            .filter(is_report)
            .filter_map(|file| Some((file.clone(), file.metadata().ok()?.modified().ok()?)))
            .collect()
    }
}

/// Without those of git and of dependencies.
fn own_files(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = format!("{}/", entry.file_name().display());
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.push(entry.path());
        } else if depth > 0 && name != ".git/" && !is_installed(&name) {
            files.extend(own_files(&entry.path(), depth - 1));
        }
    }
    files
}
