//! Getting at what a child has closed. Go's module cache is read-only, and tests of permissions leave such files too.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// Lets the owner change a folder or read a file, and says whether it is a folder. Follows no link.
/// A failure shows when the path is used.
fn open(path: &Path) -> bool {
    let Ok(found) = fs::symlink_metadata(path) else {
        return false;
    };
    let (mode, needed) = (
        found.permissions().mode(),
        if found.is_dir() { 0o700 } else { 0o400 },
    );
    if mode & needed != needed && !found.is_symlink() {
        let _ = fs::set_permissions(path, Permissions::from_mode(mode | needed));
    }
    found.is_dir()
}

/// Opens `path` under `root`, and the folders on the way there.
pub fn open_way_to(root: &Path, path: &Path) {
    let mut reached = root.to_owned();
    for part in path {
        reached.push(part);
        if !open(&reached) {
            break;
        }
    }
}

/// Opens every file and folder in `folder`, except those with a name that `is_passed_over`.
pub fn open_all(folder: &Path, is_passed_over: &dyn Fn(&str) -> bool) {
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        let entries = open(&path)
            .then(|| fs::read_dir(path))
            .into_iter()
            .flatten()
            .flatten()
            .flatten();
        pending.extend(
            entries
                .filter(|entry| !is_passed_over(&entry.file_name().to_string_lossy()))
                .map(|entry| entry.path()),
        );
    }
}

pub fn remove_folder(path: &Path) -> std::io::Result<()> {
    fs::remove_dir_all(path).or_else(|_| {
        open_all(path, &|_| false);
        fs::remove_dir_all(path)
    })
}

/// A folder for a child that only its owner may enter. It is removed on drop.
pub struct PrivateFolder(PathBuf);

impl PrivateFolder {
    pub fn new_in(parent: &Path, prefix: &str) -> std::io::Result<Self> {
        let made = tempfile::Builder::new()
            .prefix(prefix)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent);
        made.map(TempDir::keep).map(Self)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        let _ = remove_folder(&self.0);
    }
}
