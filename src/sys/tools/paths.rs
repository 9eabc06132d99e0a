//! What a file is to the tools, going by its path.

use std::path::Path;

use super::tooling::listed;
use crate::sys::files::paths::file_name;

/// Whether this file says what is installed.
pub fn is_dependency_file(path: &str) -> bool {
    let mut names = listed(|tools| tools.manifests)
        .chain(listed(|tools| tools.dependency_files))
        .chain(["*.lock"]);
    let is_list = [".txt", ".in"].iter().any(|end| path.ends_with(end))
        && ["requirements", "constraints"]
            .iter()
            .any(|word| path.contains(word));
    is_list || names.any(|pattern| fits(file_name(path), pattern))
}

/// Maven has a `target` folder too, so the tool must have marked it.
pub fn is_build_cache(folder: &Path) -> bool {
    listed(|tools| tools.build_caches).any(|name| folder.ends_with(name))
        && ["CACHEDIR.TAG", ".rustc_info.json"]
            .iter()
            .any(|mark| folder.join(mark).exists())
}

/// Whether a copy of this installed file would go on using the place that it came from.
pub fn names_own_place(file: &Path) -> bool {
    let text = |path: Option<&Path>| {
        path.and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let (folder, name) = (text(file.parent()), text(Some(file)));
    listed(|tools| tools.name_their_place)
        .any(|(end, pattern)| folder.ends_with(end) && fits(&name, pattern))
}

/// One `*` in the pattern stands for any text.
pub fn fits(name: &str, pattern: &str) -> bool {
    pattern
        .split_once('*')
        .map_or(name == pattern, |(start, end)| {
            name.starts_with(start) && name.ends_with(end)
        })
}

/// caf's settings and task files.
pub fn belongs_to_caf(path: &str) -> bool {
    path.starts_with(".caf/") || path == "caf.yaml"
}

/// Dependencies that a package manager put there.
pub fn is_installed(path: &str) -> bool {
    listed(|tools| tools.installed).any(|pattern| has_part(path, pattern))
}

/// Installed, built or cached, so that a checkout must make its own.
pub fn is_derived(path: &str) -> bool {
    is_installed(path)
        || listed(|tools| tools.derived).any(|pattern| has_part(path, pattern))
        || is_build_output(path)
        || regex!(r"(^|/)(coverage|\.\w*cache)/").is_match(path)
}

pub fn is_build_output(path: &str) -> bool {
    !is_installed(path) && ["dist/", "build/"].iter().any(|name| has_part(path, name))
}

fn has_part(path: &str, pattern: &str) -> bool {
    path.split_inclusive('/').any(|part| fits(part, pattern))
}

/// A note, a log, or what an editor leaves.
fn is_stray(path: &str) -> bool {
    regex!(
        r"(?ix) \.(log|swp|bak|orig|rej|tmp)$ | ~$ | (^|/)\.(idea|vscode)/
        | (^|/)(\.DS_Store|nohup\.out|(notes?|todo|ticket)(\.md|\.txt)?)$"
    )
    .is_match(path)
}

pub fn is_source(path: &str) -> bool {
    let extension = path.rsplit_once('.').map(|(_, extension)| extension);
    listed(|tools| tools.extensions).any(|known| Some(known) == extension)
        || regex!(r"\.(sh|cs|swift)$").is_match(path)
}

/// Whether a test could read it, unlike caf's own files, build output and strays.
pub fn may_be_input(path: &str) -> bool {
    !(belongs_to_caf(path) || is_derived(path) || is_stray(path))
}
