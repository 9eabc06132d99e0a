//! Copying files of the checkout, which is only ever read, into the lab.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::ecosystems::names_own_place;
use crate::files::{self, names};

/// A larger file is linked to, not copied.
const LARGEST_COPY: u64 = 64 << 20;

/// Where `path` is under `root`, with any link or file that a child put on the way there removed.
pub fn clear_way_to(root: &Path, path: &str) -> Result<PathBuf> {
    let mut reached = root.to_owned();
    for part in &names::path(path) {
        if reached.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            files::remove(&reached)?;
        }
        reached.push(part);
    }
    Ok(reached)
}

pub fn copy_or_link(from: &Path, to: &Path) -> Result<()> {
    if fs::symlink_metadata(from)?.len() <= LARGEST_COPY {
        return files::copy(from, to);
    }
    link(from, to)
}

pub fn link(target: &Path, at: &Path) -> Result<()> {
    files::remove(at)?;
    let linked = at.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| symlink(target, at));
    linked.with_context(|| format!("cannot make the link {}", at.display()))
}

/// Makes a file or folder in the lab what it is in the checkout, writing only what differs.
/// Where it names the checkout, as an editable install does, the copy names the lab.
pub fn bring(checkout: &Path, lab: &Path, path: &str) -> Result<()> {
    let mut pending = vec![(checkout.join(names::path(path.trim_end_matches('/'))), clear_way_to(lab, path)?)];
    while let Some((from, to)) = pending.pop() {
        // The person may be installing at this moment.
        let Ok(found) = fs::symlink_metadata(&from) else { continue };
        let there = fs::symlink_metadata(&to).ok().filter(|there| there.file_type() == found.file_type());
        if found.is_dir() {
            if there.is_none() {
                files::remove(&to)?;
                fs::create_dir_all(&to)?;
            }
            let wanted = names_in(&from);
            names_in(&to).difference(&wanted).try_for_each(|name| files::remove(&to.join(name)))?;
            pending.extend(wanted.iter().map(|name| (from.join(name), to.join(name))));
        } else if let Ok(target) = fs::read_link(&from) {
            let target = target.strip_prefix(checkout).map_or(target.clone(), |inside| lab.join(inside));
            if fs::read_link(&to).ok().as_ref() != Some(&target) {
                link(&target, &to)?;
            }
        } else if found.is_file() && there.is_none_or(|there| there.modified().ok() != found.modified().ok()) {
            copy_or_link(&from, &to)?;
            if !to.is_symlink() {
                let text = names_own_place(&from).then(|| fs::read_to_string(&from).ok()).flatten();
                text.map(|text| fs::write(&to, moved(&text, checkout, lab))).transpose()?;
                fs::File::open(&to)?.set_modified(found.modified()?)?;
            }
        }
    }
    Ok(())
}

fn names_in(folder: &Path) -> BTreeSet<std::ffi::OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
}

fn moved(text: &str, from: &Path, to: &Path) -> String {
    let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
    let mut parts = text.split(&*from);
    let mut moved = parts.next().unwrap_or_default().to_owned();
    for rest in parts {
        let is_other_name = rest.starts_with(|next: char| next.is_alphanumeric() || "-_.".contains(next));
        moved.extend([if is_other_name { &*from } else { &*to }, rest]);
    }
    moved
}
