//! A test file in its checkout, from which a runner works out how to run it.

use std::path::{Path, PathBuf};

use crate::sys::files::read_text;

pub struct TestFile<'a> {
    pub root: &'a Path,
    /// From `root`.
    pub path: &'a Path,
    pub source: String,
    /// Whether a program is on the proofs' `PATH`.
    pub installed: &'a dyn Fn(&str) -> bool,
}

impl<'a> TestFile<'a> {
    pub fn open(root: &'a Path, path: &'a str, installed: &'a dyn Fn(&str) -> bool) -> Self {
        Self {
            root,
            path: Path::new(path),
            source: read_text(&root.join(path)),
            installed,
        }
    }

    /// The folders that hold the file, nearest first, from `root`.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.path.ancestors().skip(1)
    }

    /// The nearest folder that holds one of `names`.
    pub fn nearest(&self, names: &[&str]) -> Option<&Path> {
        self.folders().find(|folder| {
            names
                .iter()
                .any(|name| self.root.join(folder).join(name).exists())
        })
    }

    /// The text of another file of the repository; empty if there is none.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        read_text(&self.root.join(path))
    }

    /// The file as an argument to a program that is started in `dir`.
    pub fn argument(&self, dir: &Path) -> String {
        let path = self
            .path
            .strip_prefix(dir)
            .unwrap_or(self.path)
            .display()
            .to_string();
        if path.starts_with('@') {
            format!("./{path}")
        } else {
            path
        }
    }

    /// The way from `dir` to the nearest `program`, such as `.venv/bin/python`, in or above it.
    pub fn program_above(&self, dir: &Path, program: &str) -> Option<String> {
        let levels = dir
            .ancestors()
            .position(|folder| self.root.join(folder).join(program).exists())?;
        Some(
            std::iter::repeat_n("..", levels)
                .collect::<PathBuf>()
                .join(program)
                .display()
                .to_string(),
        )
    }
}
