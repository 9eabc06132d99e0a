//! Holds a child to its grants where it cannot have mounts of its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};

use crate::sys::sandbox::grants::{Grants, Right, inside};

/// The supervisor keeps a child from what was in the last two before it.
pub const DEVICES: [&str; 9] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
];

/// Confines the calling thread, and all that it starts, for good.
pub fn apply(grants: &Grants) -> Result<()> {
    let write = AccessFs::from_write(ABI::V3);
    let mut readable = at_least(grants, Right::Read);
    readable.extend(DEVICES.iter().chain(&["/proc"]).map(PathBuf::from));
    let mut writable = at_least(grants, Right::Write);
    writable.extend(DEVICES.map(PathBuf::from));
    // The first version denies every move between folders, which compilers and installers rely on.
    let rules = landlock::Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2) | AccessFs::ReadFile)
        .map_err(|_| anyhow!("this system has no Landlock, or one older than Linux 5.19"))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(write)?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(&readable, AccessFs::ReadFile))?
        .add_rules(path_beneath_rules(&writable, write))?;
    rules
        .restrict_self()
        .map(drop)
        .context("this system refuses to apply Landlock")
}

/// Landlock cannot take a right away inside a folder, so one with an exception is granted entry by entry.
fn at_least(grants: &Grants, wanted: Right) -> Vec<PathBuf> {
    grants
        .steps()
        .filter(|(_, right)| *right >= wanted)
        .flat_map(|(path, _)| around(grants, path))
        .collect()
}

/// A link counts as its target, so it needs no grant.
fn around(grants: &Grants, path: &Path) -> Vec<PathBuf> {
    if grants.right_to(path) == Right::Hidden {
        Vec::new()
    } else if inside(&grants.rights, path).any(|(_, right)| *right == Right::Hidden) {
        let entries = path.read_dir().into_iter().flatten().flatten();
        let plain = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
        plain
            .flat_map(|entry| around(grants, &entry.path()))
            .collect()
    } else {
        vec![path.to_owned()]
    }
}
