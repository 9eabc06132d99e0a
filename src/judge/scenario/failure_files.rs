//! The screenshots and traces of failed tests, which would go when the lab is put back.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::judge::languages::listed;
use crate::sys::files;
use crate::sys::files::walk::{files_in, in_projects};

/// For one command.
const MOST_BYTES: u64 = 200 << 20;

/// Copies those written `since` into a folder beside `log`, and returns that if there were any.
pub fn keep(root: &Path, since: SystemTime, log: &Path) -> Option<PathBuf> {
    let (folder, mut bytes) = (log.with_extension("files"), 0);
    let places = in_projects(root, &Vec::from_iter(listed(|facts| facts.failure_folders)));
    let kept = |file: &PathBuf| {
        let found = file
            .metadata()
            .ok()
            .filter(|found| found.modified().is_ok_and(|written| written >= since))?;
        let is_note = file.file_name()?.as_encoded_bytes().starts_with(b".");
        bytes += found.len();
        // As with a log, one that cannot be written stops nothing.
        (!is_note && bytes <= MOST_BYTES)
            .then(|| files::copy(file, &folder.join(file.strip_prefix(root).ok()?)).ok())?
    };
    let all: Vec<_> = places.iter().flat_map(|place| files_in(place)).collect();
    (all.iter().filter_map(kept).count() > 0).then_some(folder)
}
