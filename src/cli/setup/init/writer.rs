//! Collects new files and added lines, and writes them once nothing else can go wrong.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::sys::error::{WithHint, hinted};
use crate::sys::files;

/// Paths are from the repository root.
#[derive(Default, Serialize)]
pub struct Report {
    pub created: Vec<String>,
    /// Files that got more lines.
    pub appended: Vec<String>,
    /// Files that were there already, and were left as they are.
    pub kept: Vec<String>,
    /// What a person should do now, in order.
    pub next: Vec<String>,
}

pub struct Writer<'a> {
    pub root: &'a Path,
    /// The text to add to each file.
    additions: BTreeMap<String, String>,
    /// The whole new text of files that get a part in their middle.
    edits: BTreeMap<String, String>,
    report: Report,
}

impl<'a> Writer<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            additions: BTreeMap::new(),
            edits: BTreeMap::new(),
            report: Report::default(),
        }
    }

    /// Says whether the file is new.
    pub fn create(&mut self, path: &str, text: &str) -> bool {
        let is_new = !self.exists(path);
        if is_new {
            self.additions.insert(path.into(), text.into());
        } else if !self.edits.contains_key(path) {
            self.report.kept.push(path.into());
        }
        is_new
    }

    /// Adds a line to an ignore file, in that file's own line ending, unless it is there.
    pub fn append(&mut self, path: &str, pattern: &str) -> Result<()> {
        if self.root.join(path).is_symlink() {
            self.next(format!(
                "{path} is a link, so add the line `{pattern}` to it yourself"
            ));
            return Ok(());
        }
        let present = files::read_regular(self.root, path)?.unwrap_or_default();
        let text = present + self.additions.get(path).map_or("", String::as_str);
        let bare = |line: &str| {
            line.trim()
                .trim_start_matches('\u{feff}')
                .trim_matches('/')
                .to_owned()
        };
        if !text.lines().any(|line| bare(line) == bare(pattern)) {
            let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let lead = if text.is_empty() || text.ends_with('\n') {
                ""
            } else {
                ending
            };
            self.additions
                .entry(path.into())
                .or_default()
                .extend([lead, pattern, ending]);
        }
        Ok(())
    }

    /// Gives the file, which need not exist, the text that `edit` makes of its own. Says whether that differs.
    pub fn edit(&mut self, path: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<bool> {
        let present = files::read_regular(self.root, path)?.unwrap_or_default();
        let text = present.trim_start_matches('\u{feff}');
        let edited = edit(text)?;
        if edited == text {
            self.report.kept.push(path.into());
        } else {
            self.edits.insert(
                path.into(),
                format!("{}{edited}", &present[..present.len() - text.len()]),
            );
        }
        Ok(edited != text)
    }

    pub fn holds(&self, path: &str, part: &str) -> bool {
        files::read_regular(self.root, path)
            .is_ok_and(|text| text.is_some_and(|text| text.contains(part)))
    }

    pub fn next(&mut self, step: impl Into<String>) {
        let step = step.into();
        if !self.report.next.contains(&step) {
            self.report.next.push(step);
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.additions.is_empty()
    }

    pub fn finish(mut self) -> Result<Report> {
        let folders = self
            .additions
            .keys()
            .chain(self.edits.keys())
            .flat_map(|path| Path::new(path).ancestors().skip(1));
        let is_no_folder = |path: &&Path| {
            self.root
                .join(path)
                .symlink_metadata()
                .is_ok_and(|found| !found.is_dir())
        };
        if let Some(path) = folders.into_iter().find(is_no_folder) {
            return Err(hinted(
                format!("{} is a file or a link", path.display()),
                "make it a plain folder",
            ));
        }
        for (path, text) in self.additions.iter().chain(&self.edits) {
            let list = if self.exists(path) {
                &mut self.report.appended
            } else {
                &mut self.report.created
            };
            list.push(path.clone());
            let file = self.root.join(path);
            let written = if self.edits.contains_key(path) {
                replace(&file, text)
            } else {
                add_to(&file, text).map_err(Into::into)
            };
            let written = written.with_context(|| format!("cannot write {path}"));
            written.hint("put that right and repeat the command; it keeps what is there")?;
        }
        Ok(self.report)
    }

    fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }
}

fn add_to(file: &Path, text: &str) -> std::io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    OpenOptions::new()
        .create(true)
        .append(true)
        .open(file)?
        .write_all(text.as_bytes())
}

fn replace(file: &Path, text: &str) -> Result<()> {
    let mode = fs::metadata(file).map(|found| found.permissions()).ok();
    files::write_atomically(file, text.as_bytes())?;
    Ok(mode.map_or(Ok(()), |mode| fs::set_permissions(file, mode))?)
}
