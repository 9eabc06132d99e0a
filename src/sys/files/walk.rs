//! Finding the files that a runner leaves in a checkout. No link is followed.

use std::path::{Path, PathBuf};

/// How far below the root a project is looked for.
const DEEPEST_PROJECT: usize = 4;

/// The folders of these `names`, such as `build/test-results`, in `root` and in the projects below it.
pub fn in_projects(root: &Path, names: &[&str]) -> Vec<PathBuf> {
    let (mut pending, mut found) = (vec![(root.to_owned(), 0)], Vec::new());
    while let Some((project, depth)) = pending.pop() {
        let is_plain = |folder: &PathBuf| {
            folder
                .ancestors()
                .take_while(|up| *up != project)
                .all(|up| !up.is_symlink())
        };
        found.extend(
            names
                .iter()
                .map(|name| project.join(name))
                .filter(|folder| folder.is_dir())
                .filter(is_plain),
        );
        for entry in project
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|_| depth < DEEPEST_PROJECT)
        {
            let is_aside = regex!(r"^(\..*|src|node_modules|vendor|target|build)$")
                .is_match(&entry.file_name().to_string_lossy());
            if !is_aside && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push((entry.path(), depth + 1));
            }
        }
    }
    found
}

/// The plain files at any depth, or `place` itself if it is one.
pub fn files_in(place: &Path) -> Vec<PathBuf> {
    let (mut pending, mut files) = (vec![place.to_owned()], Vec::new());
    while let Some(path) = pending.pop() {
        match path.symlink_metadata() {
            Ok(found) if found.is_file() => files.push(path),
            Ok(found) if found.is_dir() => {
                pending.extend(
                    path.read_dir()
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|entry| entry.path()),
                );
            }
            _ => {}
        }
    }
    files
}
