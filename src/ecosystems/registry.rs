//! The list of ecosystems, and what they say together.

use std::path::Path;

use super::ecosystem::{Ecosystem, Facts};
use super::folder::Folder;
use super::runner::Runner;
use super::settings::file_name;
use super::toolchain::Toolchain;
use super::{go, java, node, python, ruby, rust};
use crate::shell::quoted;

/// In the order of `caf init`'s commands and of the default allowlist.
pub const ECOSYSTEMS: &[&dyn Ecosystem] =
    &[&node::Node, &rust::Rust, &go::Go, &python::Python, &ruby::Ruby, &java::Java];

/// One of the lists of [`Facts`], of all ecosystems.
pub fn listed<T: Copy + 'static>(list: fn(Facts) -> &'static [T]) -> impl Iterator<Item = T> {
    ECOSYSTEMS.iter().flat_map(move |ecosystem| list(ecosystem.facts())).copied()
}

/// The ecosystem whose source file this is.
pub fn of_file(path: impl AsRef<Path>) -> Option<&'static dyn Ecosystem> {
    let extension = path.as_ref().extension()?.to_str()?;
    ECOSYSTEMS.iter().copied().find(|ecosystem| ecosystem.facts().extensions.contains(&extension))
}

pub fn may_hold_inline_tests(path: &str) -> bool {
    of_file(path).is_some_and(|ecosystem| ecosystem.facts().inline_tests)
}

/// Those that may run this test file, the most particular first.
pub fn runners_for(path: &str) -> impl Iterator<Item = &'static dyn Runner> + use<> {
    let runners = of_file(path).map(|ecosystem| ecosystem.facts().runners).unwrap_or_default();
    runners.iter().copied().filter(|runner| runner.takes_files())
}

pub fn default_allowlist() -> Vec<String> {
    listed(|facts| facts.allowed).chain(listed(|facts| facts.allowed_last)).map(String::from).collect()
}

/// The ecosystems that a repository with these files uses, or all if it has no code that caf knows.
pub fn used_by(files: &[String]) -> Vec<&'static dyn Ecosystem> {
    let has_manifest = |ecosystem: &&dyn Ecosystem| {
        let manifests = ecosystem.facts().manifests;
        let is_project = |path: &str| may_be_a_project(path.rsplit_once('/').map_or("", |(folder, _)| folder));
        files.iter().any(|path| manifests.contains(&file_name(path)) && is_project(path))
    };
    let has_source = |ecosystem: &&dyn Ecosystem| {
        let extensions = ecosystem.facts().extensions;
        files.iter().any(|path| path.rsplit_once('.').is_some_and(|(_, end)| extensions.contains(&end)))
    };
    let all = || ECOSYSTEMS.iter().copied();
    let found: [Vec<_>; 3] =
        [all().filter(has_manifest).collect(), all().filter(has_source).collect(), all().collect()];
    found.into_iter().find(|used| !used.is_empty()).unwrap_or_default()
}

/// The part of the default allowlist that a repository with these files has use for.
pub fn allowlist_for(files: &[String]) -> Vec<String> {
    let of_ecosystem = |ecosystem: &dyn Ecosystem| {
        let Facts { allowed, allowed_last, allowed_with, .. } = ecosystem.facts();
        let lacks = |name: &str| !files.iter().any(|path| file_name(path) == name);
        let unused: Vec<_> = allowed_with.iter().filter(|(_, name)| lacks(name)).map(|(word, _)| *word).collect();
        let patterns = allowed.iter().chain(allowed_last);
        patterns.filter(move |pattern| !pattern.split(' ').any(|word| unused.contains(&word))).map(ToString::to_string)
    };
    used_by(files).into_iter().flat_map(of_ecosystem).collect()
}

/// The commands that fetch what the tests would fetch as they go. `files` are the repository's, in order.
pub fn fetch_commands(files: &[&str], read: &dyn Fn(&str) -> String) -> Vec<String> {
    let mut commands = Vec::new();
    for ecosystem in ECOSYSTEMS {
        let Facts { manifests, covers_nested, .. } = ecosystem.facts();
        let mut manifests = Vec::from_iter(files.iter().copied().filter(|path| manifests.contains(&file_name(path))));
        manifests.sort_by_key(|path| path.matches('/').count());
        let mut projects = Vec::<&str>::new();
        for manifest in &manifests {
            let (folder, name) = manifest.split_at(manifest.len() - file_name(manifest).len());
            let is_covered =
                projects.iter().any(|outer| *outer == folder || covers_nested && folder.starts_with(outer));
            let has_file = |name: &str| files.binary_search(&&*format!("{folder}{name}")).is_ok();
            let Some(command) = ecosystem.fetch_command(name, &has_file) else { continue };
            let mut inside = manifests.iter().filter(|other| other.starts_with(folder));
            if !is_covered
                && may_be_a_project(folder.trim_end_matches('/'))
                && inside.any(|path| !ecosystem.dependencies(path, &read(path)).is_empty())
            {
                projects.push(folder);
                let entering = if folder.is_empty() { String::new() } else { format!("cd {} && ", quoted(folder)) };
                commands.push(entering + command);
            }
        }
    }
    commands
}

/// Whether this file says what is installed.
pub fn is_dependency_file(path: &str) -> bool {
    const ELSEWHERE: [&str; 2] = ["*.lock", "composer.json"];
    let mut names = listed(|facts| facts.manifests).chain(listed(|facts| facts.dependency_files)).chain(ELSEWHERE);
    let is_list = [".txt", ".in"].iter().any(|end| path.ends_with(end))
        && ["requirements", "constraints"].iter().any(|word| path.contains(word));
    is_list || names.any(|pattern| fits(file_name(path), pattern))
}

/// Maven has a `target` folder too, so the tool must have marked it.
pub fn is_build_cache(folder: &Path) -> bool {
    listed(|facts| facts.build_caches).any(|name| folder.ends_with(name))
        && ["CACHEDIR.TAG", ".rustc_info.json"].iter().any(|mark| folder.join(mark).exists())
}

/// Whether a copy of this installed file would go on using the place that it came from.
pub fn names_own_place(file: &Path) -> bool {
    let text = |path: Option<&Path>| path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    let (folder, name) = (text(file.parent()), text(Some(file)));
    listed(|facts| facts.name_their_place).any(|(end, pattern)| folder.ends_with(end) && fits(&name, pattern))
}

/// One `*` in the pattern stands for any text.
pub fn fits(name: &str, pattern: &str) -> bool {
    pattern.split_once('*').map_or(name == pattern, |(start, end)| name.starts_with(start) && name.ends_with(end))
}

pub fn detect(root: &Folder) -> Toolchain {
    let mut toolchain = Toolchain::default();
    for ecosystem in ECOSYSTEMS {
        let Facts { manifests, covers_nested, .. } = ecosystem.facts();
        let mut projects: Vec<Folder> = Vec::new();
        for folder in root.holding(manifests) {
            let is_covered = covers_nested && projects.iter().any(|outer| folder.below(outer).is_some());
            if !is_covered && folder.below(root).is_some_and(may_be_a_project) {
                ecosystem.detect(root, &folder, &mut toolchain);
                projects.push(folder);
            }
        }
    }
    toolchain
}

/// The root, `backend` or `services/api`, but nothing that only comes along with a project.
fn may_be_a_project(path: &str) -> bool {
    let aside = regex!(
        r"(?i)(^|/)([._-][^/]*|docs?|examples?|samples?|tests?|testdata|fixtures|templates?|vendor|third.party|node_modules)(/|$)"
    );
    path.matches('/').count() < 2 && !aside.is_match(path)
}
