//! A folder of the repository as a fresh checkout would have it: without ignored files.

use std::path::Path;

use serde_json::Value;

use crate::sys::files::paths::normalised;
use crate::sys::shell::quoted;

#[derive(Clone)]
pub struct Folder<'a> {
    /// Gives the text of a file, by its path from the root.
    read: &'a dyn Fn(&str) -> String,
    all_files: &'a [String],
    /// From the root, ending in `/`; empty for the root itself.
    prefix: String,
}

impl<'a> Folder<'a> {
    pub fn root(all_files: &'a [String], read: &'a dyn Fn(&str) -> String) -> Self {
        Self {
            read,
            all_files,
            prefix: String::new(),
        }
    }

    pub fn top(&self) -> Self {
        Self::root(self.all_files, self.read)
    }

    /// The folder that `way` leads to from this one. It need not exist.
    pub fn at(&self, way: &str) -> Self {
        let whole = normalised(&Path::new("/").join(self.path(way)));
        let parts = whole.iter().skip(1);
        Self {
            prefix: parts.map(|part| format!("{}/", part.display())).collect(),
            ..*self
        }
    }

    /// This folder or the nearest above it that holds one of `names`, or else the root.
    pub fn nearest(&self, names: &[&str]) -> Self {
        if self.prefix.is_empty() || names.iter().any(|name| self.has(name)) {
            self.clone()
        } else {
            self.at("..").nearest(names)
        }
    }

    /// The files at any depth, from this folder.
    pub fn files(&self) -> impl Iterator<Item = &'a str> {
        self.all_files
            .iter()
            .filter_map(|path| path.strip_prefix(&self.prefix))
    }

    pub fn has(&self, name: &str) -> bool {
        self.files().any(|path| path == name)
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        (self.read)(&self.path(name))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap_or_default()
    }

    pub fn toml(&self, name: &str) -> Value {
        toml::from_str(&self.read(name)).unwrap_or_default()
    }

    /// The texts of the files whose path fits, joined.
    pub fn read_all(&self, fits: impl Fn(&str) -> bool) -> String {
        self.files()
            .filter(|path| fits(path))
            .map(|path| self.read(path) + "\n")
            .collect()
    }

    /// The path of one of its files, from the root.
    pub fn path(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The way down from `outer`; empty if that is this folder.
    pub fn below(&self, outer: &Self) -> Option<&str> {
        self.prefix
            .strip_prefix(&outer.prefix)
            .map(|rest| rest.trim_end_matches('/'))
    }

    /// This folder and those below it that hold one of `names`, outermost first.
    pub fn holding(&self, names: &[&str]) -> Vec<Self> {
        let folder_of = |path: &'a str| {
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            names.contains(&name).then_some(folder)
        };
        let mut folders: Vec<_> = self.files().filter_map(folder_of).collect();
        folders.sort_unstable();
        folders.dedup();
        folders
            .into_iter()
            .map(|folder| Self {
                prefix: self.path(folder),
                ..*self
            })
            .collect()
    }

    /// A line for the repository root that runs `command` here.
    pub fn command(&self, command: &str) -> String {
        match self.prefix.trim_end_matches('/') {
            "" => command.into(),
            folder => format!("cd {} && {command}", quoted(folder)),
        }
    }
}
