//! Sparse checkouts. caf leaves the patterns alone, and checks out the few files that a ticket needs beside them.

use anyhow::Result;

use super::{Repo, names};
use crate::config::TASKS_DIR;
use crate::pipeline::{Base, Key};

impl Repo {
    pub(super) fn is_sparse(&self) -> Result<bool> {
        Ok(self.git.config()?.get_bool("core.sparseCheckout").unwrap_or(false))
    }

    /// Checks out what the patterns leave out of caf's settings, and of the files that a ticket has changed.
    pub fn widen(&self, config_file: &str, ticket: Option<(&Key, &Base)>) -> Result<()> {
        if !self.is_sparse()? {
            return Ok(());
        }
        let head = self.head()?;
        let fork = ticket.and_then(|(_, base)| self.merge_base(head, base));
        let changed = fork.map(|fork| self.changed_paths(fork, head)).transpose()?.unwrap_or_default();
        let listed = self
            .git("ls-files")
            .args(["-z", "-t", "--", config_file, ".caf"])
            .args(changed.iter().map(|path| names::path(path)));
        let listed = names::text(&listed.bytes()?);
        let is_wanted = |path: &&str| {
            !path.starts_with(TASKS_DIR) || ticket.is_some_and(|(key, _)| path.starts_with(&key.file("")))
        };
        let skipped = listed.split('\0').filter_map(|entry| entry.strip_prefix("S ")).filter(is_wanted);
        let absent: Vec<_> =
            skipped.filter(|path| self.file(path).symlink_metadata().is_err()).map(str::to_owned).collect();
        self.check_out_paths(head, &absent)
    }
}
