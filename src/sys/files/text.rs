//! Text files of a bounded size, reached through plain folders only.

use std::fs;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context as _, Result};

use super::names;
use super::operations::{absent_as_none, write_atomically};
use crate::sys::error::hinted;

/// The most that caf reads of a ticket, a spec or a report.
pub const MAX_TEXT_BYTES: u64 = 1 << 20;

pub fn too_large(name: &str) -> anyhow::Error {
    hinted(
        format!("{name} is larger than the limit of 1 MiB"),
        "shorten it, or split the ticket",
    )
}

pub fn not_regular(name: &str) -> anyhow::Error {
    hinted(
        format!("{name} is a link or a special file, which caf never follows"),
        "replace it with a plain file or folder",
    )
}

/// The text in `source`, which messages call `name`.
pub fn decode(name: &str, source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source
        .take(MAX_TEXT_BYTES + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {name}"))?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(too_large(name));
    }
    String::from_utf8(bytes)
        .map_err(|_| hinted(format!("{name} is not UTF-8 text"), "save it as UTF-8"))
}

/// The text of the file `path` under `root`; `None` if there is none.
pub fn read_regular(root: &Path, path: &str) -> Result<Option<String>> {
    if !is_regular(root, path)? {
        return Ok(None);
    }
    // The flags hold if something else has taken the file's place since.
    let file = fs::File::options()
        .read(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(root.join(names::path(path)));
    decode(path, file.with_context(|| format!("cannot read {path}"))?).map(Some)
}

/// Empty if the file cannot be read.
pub fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default())
        .trim_start_matches('\u{feff}')
        .to_owned()
}

/// Writes the file `path` under `root`.
pub fn write_regular(root: &Path, path: &str, text: &str) -> Result<()> {
    is_regular(root, path)?;
    write_atomically(&root.join(path), text.as_bytes())
}

/// Whether the file exists. It is an error if anything but plain folders and a plain file are on its path.
fn is_regular(root: &Path, path: &str) -> Result<bool> {
    let mut full = root.to_owned();
    let mut parts = path.split('/').peekable();
    while let Some(part) = parts.next() {
        full.push(names::path(part));
        let Some(metadata) = absent_as_none(fs::symlink_metadata(&full))? else {
            return Ok(false);
        };
        if !(if parts.peek().is_some() {
            metadata.is_dir()
        } else {
            metadata.is_file()
        }) {
            return Err(not_regular(&full.strip_prefix(root)?.display().to_string()));
        }
    }
    Ok(true)
}
