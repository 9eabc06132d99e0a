//! Puts a tree into the lab, and runs `install` and `setup` as far as they have not run for it.

use std::path::PathBuf;

use anyhow::Result;

use super::checks::Checks;
use super::context::Judge;
use super::evidence::Purpose;
use super::workspace::{Side, Workspace};
use crate::config::{Config, TASKS_DIR};
use crate::ecosystems::{is_dependency_file, shared_install};
use crate::git::{Oid, digest};
use crate::lab::Overlay;
use crate::shell;

pub fn set_up<'a>(
    judge: &'a Judge<'a>,
    side: Side,
    commit: Oid,
    overlay: &Overlay,
    log: Option<PathBuf>,
) -> Result<(Workspace<'a>, Checks)> {
    let Judge { lab, config, diff, repo, .. } = judge;
    lab.put(commit, overlay)?;
    let mut workspace = Workspace::in_lab(judge, side, log)?;
    let dependencies = install_digest(config, &lab.tracked()?);
    let (code, on_top) = (repo.trees.code_digest(commit)?, overlay.digest(TASKS_DIR));
    let tree = digest(format!("{dependencies}{code}{on_top}{:?}", config.setup));
    // With `install`, the repository says where its dependencies come from.
    let to_borrow: &[String] = if config.install.is_empty() { &diff.installed } else { &[] };

    let (mut ran, is_installed) = (Checks::default(), lab.is_installed_for(&dependencies));
    if !is_installed {
        lab.forget()?;
    }
    let is_set_up = lab.is_set_up_for(&tree);
    if is_set_up { lab.put_back(false).map(drop) } else { lab.clear() }?;
    lab.borrow(to_borrow, true)?;
    if shared_install(config).is_some() {
        // Run in the lab, it would point the person's own environment there.
        let mut checkout = Workspace::in_checkout(repo, config, judge.progress, None, workspace.log.clone())?;
        if !is_set_up {
            ran = checkout.run_all(Purpose::Setup, &[&config.install[..], &config.setup].concat())?;
            lab.mark_installed(dependencies)?;
        }
        lab.borrow(&diff.installed, false)?;
    } else if !is_set_up {
        if !is_installed {
            ran = workspace.run_all(Purpose::Setup, &config.install)?;
            if !ran.passed() {
                return Ok((workspace, ran));
            }
            lab.mark_installed(dependencies)?;
            // What an install builds would be missing whenever it is skipped, so it is never there.
            lab.clear()?;
        }
        let mut built = workspace.run_all(Purpose::Setup, &config.setup)?;
        if lab.borrow(to_borrow, false)? && !built.passed() {
            built = workspace.run_all(Purpose::Setup, &config.setup)?;
        }
        ran.extend(built);
    } else {
        lab.borrow(to_borrow, false)?;
    }
    if ran.passed() && !is_set_up {
        lab.mark_set_up(tree)?;
    }
    Ok((workspace, ran))
}

/// What the installed dependencies follow from. `tracked` are lines of `git ls-files --stage`.
pub fn install_digest(config: &Config, tracked: &[String]) -> String {
    // Where there is no `install`, it is `setup` that installs.
    let commands = if config.install.is_empty() { &config.setup } else { &config.install };
    let words: Vec<_> = config.install.iter().flat_map(|line| shell::simple_commands(line)).flatten().collect();
    let matters = |line: &&String| {
        let path = line.split_once('\t').map_or("", |(_, path)| path);
        is_dependency_file(path) || words.iter().any(|word| word.trim_start_matches("./") == path)
    };
    digest(format!("{commands:?}{:?}{:?}", config.env, tracked.iter().filter(matters).collect::<Vec<_>>()))
}
