//! Keeps pnpm to folders that the sandbox leaves open.
//!
//! pnpm uses its usual store only if it can make a link in `$PNPM_HOME`. That folder holds programs that are on PATH,
//! so it stays closed, and pnpm is told where the store is instead.

use std::fs;
use std::path::{Path, PathBuf};

use super::places::locate;
use crate::files::read_regular;
use crate::process::Variables;

const USER_SETTINGS: &[&str] = &[
    "~/.npmrc",
    "$npm_config_userconfig",
    "$NPM_CONFIG_USERCONFIG",
    "$npm_config_globalconfig",
    "$NPM_CONFIG_GLOBALCONFIG",
    "$XDG_CONFIG_HOME/pnpm/rc",
    "$XDG_CONFIG_HOME/pnpm/config.yaml",
];
const PROJECT_FILES: [&str; 2] = ["pnpm-lock.yaml", "pnpm-workspace.yaml"];
/// How far below the root a project is looked for.
const DEPTH: usize = 2;

/// The variables to add for a child in `root`.
pub fn settings(root: &Path, variables: &Variables) -> Vec<(&'static str, PathBuf)> {
    let search_path = locate("$PATH", variables);
    let program = |name| search_path.iter().find_map(|folder| folder.join(name).canonicalize().ok());
    if program("pnpm").is_none() {
        return Vec::new();
    }
    let is_set = |setting: &str| {
        let mut names = variables.keys().map(|name| name.to_string_lossy().to_lowercase().replace('-', "_"));
        names.any(|name| name.trim_start_matches('p').strip_prefix("npm_config_") == Some(setting))
    };
    let mut places = Vec::new();
    if !is_set("global_dir") {
        // A pinned version of pnpm goes in and beside this folder. The usual one holds the person's own programs.
        places.push(("pnpm_config_global_dir", "$XDG_CACHE_HOME/pnpm/sandbox/global"));
    }

    let projects = projects(root, DEPTH);
    let mut files: Vec<_> = USER_SETTINGS.iter().flat_map(|place| locate(place, variables)).collect();
    files.extend(program("node").and_then(|node| Some(node.parent()?.with_file_name("etc/npmrc"))));
    let mut texts: Vec<_> = files.iter().filter_map(|file| fs::read_to_string(file).ok()).collect();
    for folder in projects.iter().map(PathBuf::as_path).chain([root]) {
        texts.extend([".npmrc", "pnpm-workspace.yaml"].into_iter().filter_map(|name| read_regular(folder, name).ok()?));
    }
    let names_store = regex!(r#"(?m)^\s*["']?(store-dir|storeDir)["']?\s*[=:]"#);
    if !is_set("store_dir") && !texts.iter().any(|text| names_store.is_match(text)) {
        places.push(("pnpm_config_store_dir", "$PNPM_HOME/store"));
        // Up to version 10 pnpm reads only this name. npm warns of it, so other projects are spared it.
        places.extend((!projects.is_empty()).then_some(("npm_config_store_dir", "$PNPM_HOME/store")));
    }
    places.into_iter().filter_map(|(name, place)| Some((name, locate(place, variables).pop()?))).collect()
}

fn projects(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let manifest = || read_regular(folder, "package.json").ok().flatten().unwrap_or_default();
    if PROJECT_FILES.iter().any(|name| folder.join(name).exists()) || manifest().contains("\"pnpm@") {
        return vec![folder.to_owned()];
    }
    let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let own = folders.filter(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
    own.flat_map(|entry| projects(&entry.path(), depth)).collect()
}
