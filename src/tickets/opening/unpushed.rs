//! Commits of the base branch that the remote lacks, and that pushing a ticket's branch would publish.

use anyhow::Result;

use super::open_ticket::OpenTicket;
use crate::judge::warning::WarningKind;
use crate::sys::config::TASKS_DIR;
use crate::sys::error::hinted;
use crate::sys::git::Oid;
use crate::sys::tools::belongs_to_caf;
use crate::tickets::remote::settings::Settings;

/// A ticket may take along only the files that `caf init` writes, and its own spec.
pub fn weigh_unpushed_base(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    let (repo, base) = (ticket.repo, ticket.state.base.branch.clone());
    let (Some(remote), Ok(fork)) = (repo.store.remote_name(), ticket.merge_base(settings)) else {
        return Ok(());
    };
    let mut walk = repo.store.history().revwalk()?;
    walk.push(fork)?;
    walk.hide_glob(&format!("refs/remotes/{remote}"))?;
    let unpushed = walk.collect::<Result<Vec<_>, _>>()?;
    let is_of_ticket = |path: &str| {
        belongs_to_caf(path)
            && (!path.starts_with(TASKS_DIR) || path.starts_with(&ticket.key.file("")))
    };
    let is_set_up = |commit: Oid| {
        let paths = repo
            .commits
            .first_parent(commit)
            .and_then(|parent| repo.trees.changed_paths(parent, commit).ok());
        let of_init = regex!(r"^(\.\w+ignore|\.github/workflows/caf(-\w+)?\.yml)$");
        paths.is_some_and(|paths| {
            paths
                .iter()
                .all(|path| is_of_ticket(path) || of_init.is_match(path))
        })
    };
    if let Some(own) = unpushed.iter().find(|commit| !is_set_up(**commit)) {
        return Err(hinted(
            format!(
                "{base} has commits that you have not pushed, such as {own:.7}, and the ticket would publish them"
            ),
            format!("push {base}, or move them to a branch of their own; then repeat the command"),
        ));
    }
    if !unpushed.is_empty() {
        let message = format!(
            "The branch was cut from commits on {base} that had not been pushed. They go with it, unreviewed."
        );
        ticket.warn(WarningKind::UnpushedBase, message);
    }
    Ok(())
}
