//! `sandbox.copy`: the untracked files that the lab gets.

use std::path::{Component, Path};

use anyhow::Result;

use crate::sys::error::hinted;
use crate::sys::files::walk::files_in;
use crate::sys::files::{self, names};
use crate::sys::lab::{Lab, Overlay};
use crate::sys::process::{keep_secret, logins};

/// As they are now. One that is missing, as in a fresh clone, is passed over. Their secrets are never printed.
pub fn hold(lab: &Lab, entries: &[String]) -> Result<Overlay> {
    let repo = lab.source;
    // A ticket's own work tree has no untracked files.
    let main = repo
        .main_checkout()
        .filter(|_| !entries.iter().any(|entry| repo.root().join(entry).exists()));
    let root = main.as_ref().unwrap_or(repo).root();
    let mut paths = Vec::new();
    for entry in entries {
        let is_plain = Path::new(entry)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let inside = files::paths::normalised(entry.as_ref());
        if !is_plain
            || entry.starts_with(['~', '$'])
            || inside.iter().all(|part| part == ".")
            || inside.starts_with(".git")
        {
            return Err(hinted(
                format!(
                    "`sandbox.copy` has {entry:?}, which is no file or folder inside the repository"
                ),
                "count it from the repository's root; a path outside goes under `sandbox.readable`",
            ));
        }
        let place = root
            .join(entry)
            .components()
            .collect::<std::path::PathBuf>();
        let found = if place.is_symlink() {
            vec![place]
        } else {
            files_in(&place)
        };
        for file in found {
            let text = std::fs::File::open(&file)
                .ok()
                .and_then(|file| files::decode("", file).ok());
            keep_secret(text.iter().flat_map(|text| secrets_of(text)).collect());
            paths.push(names::text(
                file.strip_prefix(root)?.as_os_str().as_encoded_bytes(),
            ));
        }
    }
    lab.hold_followed("copied", root, &paths)
}

/// A file of one word is a key or a token, since it was kept out of git.
fn secrets_of(text: &str) -> Vec<String> {
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [word] if !word.contains(['=', ':']) || word.ends_with('=') => vec![word.to_owned()],
        _ => logins::found_in(text),
    }
}
