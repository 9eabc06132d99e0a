//! The questions that a lab and a sandbox ask of a language's tools.

use std::path::{Path, PathBuf};

pub type Names = &'static [&'static str];

pub trait Tooling {
    fn tools(&self) -> Tools;

    /// Variables that a child in `root` needs, given its private `temp` folder and its other variables.
    fn child_variables(
        &self,
        _root: &Path,
        _temp: &Path,
        _variable: &dyn Fn(&str) -> Option<String>,
    ) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// If `folder` is one of its [`Tools::build_caches`]: what lies there although no build made it.
    fn strays_in(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Variables that keep the build output of `lab` apart. `moved` turns a work tree's path into the checkout's.
    fn own_build_folders(
        &self,
        _lab: &Path,
        _variable: &dyn Fn(&str) -> Option<String>,
        _moved: &dyn Fn(&str) -> String,
    ) -> Vec<(String, String)> {
        Vec::new()
    }

    /// If `folder` caches what is compiled from each source file beside it: the files there that are out of date.
    fn outdated_in(&self, _folder: &Path) -> Option<Vec<PathBuf>> {
        None
    }
}

#[derive(Default)]
pub struct Tools {
    /// Of its source files.
    pub extensions: Names,
    /// The files that mark a project.
    pub manifests: Names,
    /// Where dependencies are installed, at any depth. A folder's name ends in `/`, and one `*` stands for any text.
    pub installed: Names,
    /// What is built or cached, in the same form.
    pub derived: Names,
    /// Of those, the folders whose tool rebuilds whatever is older than its source, so that the lab may keep them.
    pub build_caches: Names,
    /// The files beside its manifests that decide what is installed. One `*` stands for any text.
    pub dependency_files: Names,
    /// The installed files that name their own place, each as the end of its folder's name and its own.
    pub name_their_place: &'static [(&'static str, &'static str)],
    /// Variables that say where code is looked for.
    pub search_paths: Names,
    /// A variable that moves a tool's files, and the place that it uses if that is unset.
    pub default_places: &'static [(&'static str, &'static str)],
    /// Those that a file of settings can move too, and which are therefore set to the place in a child's own home.
    pub fixed_places: &'static [(&'static str, &'static str)],
    /// Where its toolchains are, beside PATH. A child may read them. Places are spelled as in `sandbox/places.rs`.
    pub toolchains: Names,
    /// Its package managers' settings. A child gets a copy, and only an install the logins in it.
    pub settings: Names,
    /// Files that hold nothing but logins.
    pub logins: Names,
    /// The variables that name a registry or hold its login.
    pub registry_variables: Names,
    /// The other variables that change what an install makes.
    pub install_variables: Names,
    /// Commands that print the registry in use.
    pub registry_queries: &'static [Names],
    /// In a child's home, from its root: the downloads that an install hands to the next.
    pub downloads: Names,
    /// The names of the folders in those that hold what was built from the project itself.
    pub built_locally: Names,
    /// In a child's home: the folders that stay from run to run, since their tool checks what it takes from them.
    pub kept_at_home: Names,
    /// Variables that every child gets, with their values.
    pub variables: &'static [(&'static str, &'static str)],
}

/// One of the lists of [`Tools`], of all languages.
pub fn listed<T: Copy + 'static>(list: fn(Tools) -> &'static [T]) -> impl Iterator<Item = T> {
    crate::toolings()
        .flat_map(move |tooling| list(tooling.tools()))
        .copied()
}
