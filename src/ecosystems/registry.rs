//! The list of ecosystems, and what they say together.

use std::path::Path;

use super::ecosystem::{Ecosystem, Facts};
use super::folder::Folder;
use super::runner::Runner;
use super::toolchain::Toolchain;
use super::{go, node, python, rust};

/// In the order of `caf init`'s commands and of the default allowlist.
pub const ECOSYSTEMS: &[&dyn Ecosystem] = &[&node::Node, &rust::Rust, &go::Go, &python::Python];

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

pub fn shared_install(setup: &[String]) -> Option<&'static str> {
    ECOSYSTEMS.iter().find_map(|ecosystem| ecosystem.shared_install(setup))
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
