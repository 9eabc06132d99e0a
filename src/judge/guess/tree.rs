//! A commit or the work tree, as a folder to guess from.

use anyhow::Result;

use crate::judge::languages::Folder;
use crate::sys::files::read_text;
use crate::sys::git::{Oid, Repo};

/// With no `commit`, it is the work tree's.
pub fn with_folder<T>(
    repo: &Repo,
    commit: Option<Oid>,
    work: impl FnOnce(&Folder) -> T,
) -> Result<T> {
    let files = commit.map_or_else(
        || repo.work_tree.project_files(),
        |commit| repo.trees.files(commit),
    )?;
    let read = |path: &str| {
        let Some(commit) = commit else {
            return read_text(&repo.root().join(path));
        };
        let path = repo.trees.behind_links(commit, path);
        let text = path.and_then(|path| repo.trees.text_at(commit, &path).ok()?);
        text.unwrap_or_default()
            .trim_start_matches('\u{feff}')
            .to_owned()
    };
    Ok(work(&Folder::root(&files, &read)))
}
