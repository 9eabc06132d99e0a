//! Installed dependencies and build output that git has not been told to ignore.

use std::path::Path;

use crate::sys::files::names;
use crate::sys::git::{Oid, Repo};
use crate::sys::tools::{is_build_output, is_derived};

/// The outermost such folder that holds `path` under `root`, with its `/`. One that `commit` tracks is the project's own.
pub fn output_folder<'p>(repo: &Repo, commit: Oid, root: &Path, path: &'p str) -> Option<&'p str> {
    let is_output = |folder: &&str| {
        let (parent, name) = folder.split_at(
            folder
                .trim_end_matches('/')
                .rfind('/')
                .map_or(0, |slash| slash + 1),
        );
        let has =
            |folder: &str, name: &str| root.join(names::path(&format!("{folder}{name}"))).exists();
        // Source folders have these names too, but not beside a manifest.
        let is_common_name =
            is_build_output(name) || ["target/", "coverage/", "venv/"].contains(&name);
        let is_named_so = is_derived(name)
            && (!is_common_name
                || crate::sys::tools::listed(|tools| tools.manifests).any(|one| has(parent, one)));
        (is_named_so && name != ".yarn/" && !has(folder, "__init__.py"))
            || ["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"]
                .iter()
                .any(|mark| has(folder, mark))
    };
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
    folders.find(|folder| {
        repo.trees
            .id_at(commit, folder.trim_end_matches('/'))
            .is_none()
            && is_output(folder)
    })
}
