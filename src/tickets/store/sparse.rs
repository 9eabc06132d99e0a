//! Sparse checkouts. caf leaves the patterns alone, and checks out the few files that a ticket needs beside them.

use anyhow::Result;

use crate::sys::config::{CONFIG_FILE, TASKS_DIR};
use crate::sys::files::names;
use crate::sys::git::Repo;
use crate::tickets::pipeline::{Base, Key};

/// Checks out what the patterns leave out of caf's settings, and of the files that a ticket has changed.
pub fn widen_sparse_checkout(repo: &Repo, ticket: Option<(&Key, &Base)>) -> Result<()> {
    if !repo
        .store
        .git
        .config()?
        .get_bool("core.sparseCheckout")
        .unwrap_or(false)
    {
        return Ok(());
    }
    let head = repo.head()?;
    let fork =
        ticket.and_then(|(_, base)| repo.branches.merge_base(head, &base.branch, &base.commit));
    let changed = fork
        .map(|fork| repo.trees.changed_paths(fork, head))
        .transpose()?
        .unwrap_or_default();
    let listed = repo
        .store
        .command("ls-files")
        .args(["-z", "-t", "--", CONFIG_FILE, ".caf"])
        .args(changed.iter().map(|path| names::path(path)));
    let listed = names::text(&listed.bytes()?);
    let is_wanted = |path: &&str| {
        !path.starts_with(TASKS_DIR)
            || ticket.is_some_and(|(key, _)| path.starts_with(&key.file("")))
    };
    let skipped = listed
        .split('\0')
        .filter_map(|entry| entry.strip_prefix("S "))
        .filter(is_wanted);
    let absent: Vec<_> = skipped
        .filter(|path| repo.store.file(path).symlink_metadata().is_err())
        .map(str::to_owned)
        .collect();
    repo.checkout.paths(head, &absent)
}
