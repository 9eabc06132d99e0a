//! Copying files of the checkout, which is only ever read, into the lab.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use anyhow::{Context, Result};

use super::layout::stale_in_cache;
use crate::sys::files::paths::{clear_way_to, normalised};
use crate::sys::files::{self, names};
use crate::sys::tools::names_own_place;

pub fn link(target: &Path, at: &Path) -> Result<()> {
    files::remove(at)?;
    let linked = at
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| symlink(target, at));
    linked.with_context(|| format!("cannot make the link {}", at.display()))
}

/// Copies a file or folder of the checkout to the same path in `lab`.
/// Where it names the checkout, as an editable install does, the copy names the lab.
pub fn bring(checkout: &Path, lab: &Path, path: &str) -> Result<()> {
    let path = names::path(path.trim_end_matches('/'));
    let mut pending = vec![(checkout.join(&path), clear_way_to(lab, &path)?)];
    while let Some((from, to)) = pending.pop() {
        // The person may be installing at this moment.
        let Ok(found) = fs::symlink_metadata(&from) else {
            continue;
        };
        if found.is_dir() {
            files::remove(&to)?;
            fs::create_dir_all(&to)?;
            pending.extend(
                names_in(&from)
                    .iter()
                    .map(|name| (from.join(name), to.join(name))),
            );
        } else if let Ok(target) = fs::read_link(&from) {
            let real = normalised(&from.with_file_name("").join(&target));
            match real.strip_prefix(checkout) {
                Ok(_) if target.is_relative() => link(&target, &to)?,
                Ok(inside) => link(&lab.join(inside), &to)?,
                Err(_) => link(&real, &to)?,
            }
        } else if found.is_file() {
            files::copy(&from, &to)?;
            let text = names_own_place(&from)
                .then(|| fs::read_to_string(&from).ok())
                .flatten();
            text.map(|text| fs::write(&to, moved(&text, checkout, lab)))
                .transpose()?;
            fs::File::open(&to)?.set_modified(found.modified()?)?;
        }
    }
    Ok(())
}

/// Changes whenever a file in one of the checkout's `folders` does.
pub fn fingerprint(checkout: &Path, folders: &[String]) -> String {
    let mut hasher = blake3::Hasher::new();
    let mut pending: Vec<_> = folders
        .iter()
        .map(|folder| checkout.join(names::path(folder.trim_end_matches('/'))))
        .collect();
    while let Some(path) = pending.pop() {
        let Ok(found) = fs::symlink_metadata(&path) else {
            continue;
        };
        if !found.is_dir() {
            hasher.update(path.as_os_str().as_encoded_bytes());
            hasher.update(
                &[found.size() as i64, found.ctime(), found.ctime_nsec()]
                    .map(i64::to_ne_bytes)
                    .concat(),
            );
        } else if stale_in_cache(&path).is_none() {
            pending.extend(names_in(&path).iter().map(|name| path.join(name)));
        }
    }
    hasher.finalize().to_string()
}

fn names_in(folder: &Path) -> BTreeSet<std::ffi::OsString> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name())
        .collect()
}

fn moved(text: &str, from: &Path, to: &Path) -> String {
    let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
    let mut parts = text.split(&*from);
    let mut moved = parts.next().unwrap_or_default().to_owned();
    for rest in parts {
        let is_other_name =
            rest.starts_with(|next: char| next.is_alphanumeric() || "-_.".contains(next));
        moved.extend([if is_other_name { &*from } else { &*to }, rest]);
    }
    moved
}
