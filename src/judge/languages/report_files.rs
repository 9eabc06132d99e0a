//! The report files that a run writes into its checkout.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::sys::files::read_text;
use crate::sys::files::walk::{files_in, in_projects};

pub const MAX_REPORT_BYTES: u64 = 256 << 20;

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
    folders: Vec<&'static str>,
    before: BTreeSet<(PathBuf, SystemTime)>,
}

impl ReportFiles {
    /// `path` is a file, or a folder of them. With `folders`, they are those of each project in `path` instead.
    pub fn before_run(path: PathBuf, folders: Vec<&'static str>) -> Self {
        let files = Self {
            path,
            folders,
            before: BTreeSet::new(),
        };
        Self {
            before: files.stamps(),
            ..files
        }
    }

    pub fn written(&self) -> Vec<String> {
        self.stamps()
            .difference(&self.before)
            .map(|(file, _)| read_report(file))
            .collect()
    }

    fn stamps(&self) -> BTreeSet<(PathBuf, SystemTime)> {
        let places = if self.folders.is_empty() {
            vec![self.path.clone()]
        } else {
            in_projects(&self.path, &self.folders)
        };
        let is_report =
            |file: &PathBuf| *file == self.path || file.extension().is_some_and(|end| end == "xml");
        let files = places
            .iter()
            .flat_map(|place| files_in(place))
            .filter(is_report);
        files
            .filter_map(|file| Some((file.clone(), file.metadata().ok()?.modified().ok()?)))
            .collect()
    }
}
