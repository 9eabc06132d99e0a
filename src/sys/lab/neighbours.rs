//! What a project uses outside its repository: path dependencies, linked packages and registries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::sys::files::paths::file_name;
use crate::sys::files::paths::{normalised, resolve};
use crate::sys::files::read_text;
use crate::sys::sandbox::{Host, registries_in};
use crate::sys::tools::is_dependency_file;
use crate::sys::tools::listed;

/// A monorepo may have thousands of manifests, and those near the top say what the others do.
const MOST_MANIFESTS: usize = 300;
const ARCHIVES: [&str; 5] = [".tgz", ".gz", ".whl", ".zip", ".jar"];

#[derive(Clone, Default)]
pub struct Neighbours {
    pub path_dependencies: BTreeSet<PathBuf>,
    pub registries: BTreeSet<Host>,
}

impl Neighbours {
    /// `paths` are the files of the repository at `checkout`.
    pub fn of(checkout: &Path, paths: &[&str], read: impl Fn(&str) -> String) -> Self {
        let is_wanted = |path: &&&str| {
            (is_dependency_file(path) && !file_name(path).contains("lock"))
                || path.ends_with(".cargo/config.toml")
        };
        let mut manifests: Vec<_> = paths.iter().filter(is_wanted).collect();
        manifests.sort_by_key(|path| path.matches('/').count());
        let mut neighbours = Self::default();
        for path in manifests.into_iter().take(MOST_MANIFESTS) {
            let text = read(path);
            neighbours.registries.extend(registries_in(&text));
            neighbours.add_named(checkout, &checkout.join(path), &text);
        }
        neighbours
    }

    fn add_named(&mut self, checkout: &Path, manifest: &Path, text: &str) {
        let named =
            regex!(r#"(?:\.\./|(?:file:(?://)?|path *= *["']|=> |-e )/)[^\s"'<>,;()\[\]]*"#)
                .find_iter(text);
        for path in
            named.filter_map(|found| Some(&found.as_str()[found.as_str().find(['.', '/'])?..]))
        {
            let path = normalised(&manifest.with_file_name("").join(path));
            let real = resolve(&path).path;
            let manifests = manifests_in(&path);
            let is_package = !manifests.is_empty()
                || (path.is_file()
                    && ARCHIVES
                        .iter()
                        .any(|end| path.to_string_lossy().ends_with(end)));
            if is_package
                && !real.starts_with(checkout)
                && !checkout.starts_with(&real)
                && self.path_dependencies.insert(path.clone())
            {
                manifests
                    .iter()
                    .for_each(|manifest| self.add_named(checkout, manifest, &read_text(manifest)));
                // A member of a workspace takes settings from its root.
                let roots = path
                    .ancestors()
                    .skip(1)
                    .take_while(|folder| !checkout.starts_with(folder));
                self.path_dependencies.extend(
                    roots
                        .filter(|folder| !manifests_in(folder).is_empty())
                        .map(Path::to_owned),
                );
            }
        }
    }
}

fn manifests_in(folder: &Path) -> Vec<PathBuf> {
    listed(|tools| tools.manifests)
        .map(|name| folder.join(name))
        .filter(|path| path.is_file())
        .collect()
}

/// What the checkout's `installed` folders link to outside it, such as an interpreter or a package under `npm link`.
pub fn linked_from(checkout: &Path, installed: &[String]) -> Vec<PathBuf> {
    let mut pending: Vec<_> = installed
        .iter()
        .map(|folder| (checkout.join(folder.trim_end_matches('/')), 0))
        .collect();
    let mut linked = Vec::new();
    while let Some((path, depth)) = pending.pop() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Ok(target) = path.read_link() {
            let target = normalised(&path.with_file_name("").join(target));
            linked.extend(Some(target).filter(|target| !target.starts_with(checkout)));
        } else if depth == 0 || (depth == 1 && (name.starts_with('@') || name.ends_with("bin"))) {
            pending.extend(
                path.read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| (entry.path(), depth + 1)),
            );
        }
    }
    linked
}
