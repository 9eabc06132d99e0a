//! A test that a spec or an evidence line names, made safe to hand to a runner.

use std::path::{Path, PathBuf};

use super::proof::TestRef;

/// The path from the repository root, with no `.` or `..`. Refuses what could be an option or lead outside.
pub fn checked_path(test: &TestRef) -> Result<String, String> {
    let refused = |why: &str| Err(format!("not allowed: the test path `{}` {why}", test.path.escape_debug()));
    let parts: Vec<_> = test.path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if test.path.starts_with(['/', '~']) || parts.contains(&"..") {
        return refused("must stay inside the repository, counted from its root");
    }
    if parts.is_empty() || test.path.contains(char::is_control) {
        return refused("is not a file name");
    }
    // A runner may be started in any folder along the path. To pytest, `@file` is a list of options.
    if parts.iter().any(|part| part.starts_with('-')) || parts[0].starts_with('@') {
        return refused("could be read as an option");
    }
    match &test.name {
        Some(name) if name.starts_with(['-', '@']) || name.contains(char::is_control) => {
            Err(format!("not allowed: the test name `{}` could be read as an option", name.escape_debug()))
        }
        _ => Ok(parts.join("/")),
    }
}

pub struct TestFile<'a> {
    pub root: &'a Path,
    /// From `root`.
    pub path: &'a Path,
    pub name: Option<&'a str>,
    pub source: String,
    /// Whether a program is on the proofs' `PATH`.
    pub installed: &'a dyn Fn(&str) -> bool,
}

impl TestFile<'_> {
    /// The folders that hold the file, nearest first, from `root`.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.path.ancestors().skip(1)
    }

    /// The nearest folder that holds one of `names`.
    pub fn nearest(&self, names: &[&str]) -> Option<&Path> {
        self.folders().find(|folder| names.iter().any(|name| self.root.join(folder).join(name).exists()))
    }

    /// The text of another file of the repository; empty if there is none.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        read_text(&self.root.join(path))
    }

    /// The file as an argument to a program that is started in `dir`.
    pub fn argument(&self, dir: &Path) -> String {
        let path = self.path.strip_prefix(dir).unwrap_or(self.path).display().to_string();
        if path.starts_with('@') { format!("./{path}") } else { path }
    }

    /// The way from `dir` to the nearest `program`, such as `.venv/bin/python`, in or above it.
    pub fn program_above(&self, dir: &Path, program: &str) -> Option<String> {
        let levels = dir.ancestors().position(|folder| self.root.join(folder).join(program).exists())?;
        Some(std::iter::repeat_n("..", levels).collect::<PathBuf>().join(program).display().to_string())
    }
}

/// Empty if the file cannot be read.
pub fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).trim_start_matches('\u{feff}').to_owned()
}
