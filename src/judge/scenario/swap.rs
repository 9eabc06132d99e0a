//! Gives files of the lab other text for one run.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::judge::languages::{LANGUAGES, dialect};
use crate::judge::reach::Hits;
use crate::sys::files::paths::clear_way_to;
use crate::sys::files::{self, names};

/// For the probes' notes, from the lab's root. No tool looks there, and the lab throws it away.
pub const NOTES_FOLDER: &str = ".git/caf-probes";

/// Paths, each with the text that it gets.
pub type Texts = Vec<(String, String)>;

/// When it is dropped, each file that the run has left alone is as before.
pub struct Swap<'a> {
    root: &'a Path,
    texts: &'a Texts,
    /// For each of them that has been written, what the file held.
    earlier: Vec<Option<Vec<u8>>>,
    notes: Option<PathBuf>,
}

impl<'a> Swap<'a> {
    pub fn lay(root: &'a Path, texts: &'a Texts) -> Result<Self> {
        let mut swap = Self {
            root,
            texts,
            earlier: Vec::new(),
            notes: None,
        };
        for (path, text) in texts {
            swap.earlier.push(content(root, path));
            write_in_lab(root, path, text.as_bytes())?;
        }
        Ok(swap)
    }

    pub fn lay_probes(root: &'a Path, texts: &'a Texts) -> Result<Self> {
        let notes = clear_way_to(root, NOTES_FOLDER.as_ref())?;
        files::remove(&notes)?;
        fs::create_dir_all(&notes)?;
        let helpers = BTreeSet::from_iter(texts.iter().map(|(path, _)| dialect(path).probe.helper));
        for (name, text) in helpers.into_iter().filter(|(name, _)| !name.is_empty()) {
            fs::write(notes.join(name), text)?;
        }
        let mut swap = Self::lay(root, texts)?;
        swap.notes = Some(notes);
        Ok(swap)
    }

    /// `None` if it has no probes, or the run has done away with their notes.
    pub fn hits(&self) -> Option<Hits> {
        let notes = self.notes.as_ref()?;
        let is_there = notes.symlink_metadata().is_ok_and(|found| found.is_dir())
            && !files::is_behind_link(self.root, NOTES_FOLDER);
        is_there.then(|| Hits::read(notes, self.root))
    }
}

impl Drop for Swap<'_> {
    /// What fails here is mended when the lab is put back.
    fn drop(&mut self) {
        for ((path, text), earlier) in self.texts.iter().zip(&self.earlier) {
            if let Some(earlier) = earlier
                .as_ref()
                .filter(|_| content(self.root, path).as_deref() == Some(text.as_bytes()))
            {
                let _ = write_in_lab(self.root, path, earlier);
            }
        }
    }
}

fn content(root: &Path, path: &str) -> Option<Vec<u8>> {
    let file = root.join(names::path(path));
    let is_plain = file.symlink_metadata().is_ok_and(|found| found.is_file())
        && !files::is_behind_link(root, path);
    is_plain.then(|| fs::read(file).ok())?
}

/// Only if the file has other content, so that nothing is built twice.
pub fn write_in_lab(root: &Path, path: &str, text: &[u8]) -> Result<()> {
    let file = clear_way_to(root, &names::path(path))?;
    match content(root, path) {
        Some(present) if present == text => return Ok(()),
        Some(_) => {}
        // A test may have left a link there, which would lead out of the lab.
        None => files::remove(&file)?,
    }
    let folder = file.with_file_name("");
    fs::create_dir_all(&folder)?;
    fs::write(&file, text).with_context(|| format!("cannot write {path} in the lab"))?;
    for beside in folder
        .read_dir()?
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
    {
        let outdated = LANGUAGES
            .iter()
            .find_map(|language| language.outdated_in(&beside.path()));
        outdated
            .iter()
            .flatten()
            .try_for_each(|file| files::remove(file))?;
    }
    Ok(())
}
