//! Which tickets this clone knows. It fetches nothing and writes nothing.

use anyhow::Result;

use super::migration::state_at;
use crate::sys::config::{STATE_FILE, TASKS_DIR};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::files;
use crate::sys::git::{Oid, USUAL_BASES};
use crate::sys::text::list;
use crate::tickets::pipeline::{Key, State};
use crate::tickets::spec::REQUIREMENTS;
use crate::tickets::store::{state_file, ticket_keys};

/// The ticket that was named, else the current branch's.
pub fn named_key(context: &Context, named: Option<&str>) -> Result<Key> {
    match named {
        Some(text) => Key::parse(text),
        None => context.repo.branches.current().and_then(|branch| Key::of_branch(&branch)).ok_or_else(|| {
            let hint = "name its KEY, as in `caf status SHOP-12`, or start one with `caf run SHOP-12 --title \"…\"`";
            let hint = known_tickets(context).map_or(hint.to_owned(), |known| format!("name its KEY: {known}"));
            hinted("no ticket was named, and this is no ticket's branch", pointing_to_check(context, hint))
        }),
    }
}

/// The ticket's state and the commit that holds it, as this clone knows them.
pub fn find_ticket(context: &Context, key: &Key) -> Result<Option<(Oid, State)>> {
    let Some(tip) = context.repo.branches.own_tip(&key.branch()) else {
        return Ok(None);
    };
    Ok(state_at(context, tip, key)?.map(|state| (tip, state)))
}

pub fn unknown_ticket(context: &Context, key: &Key) -> anyhow::Error {
    if context
        .repo
        .head()
        .is_ok_and(|head| state_file::exists(&context.repo, head, key))
    {
        return already_merged(key);
    }
    let start = format!(
        "start it with `caf run {key} --title \"…\"`, `--ticket FILE` or `--issue N`; if another clone started it, `caf resume {key}` fetches it"
    );
    let message = format!(
        "there is no ticket {key}: no state on {}, and no {}",
        key.branch(),
        key.file(REQUIREMENTS)
    );
    let hint = known_tickets(context).map_or(start.clone(), |known| format!("{known}; or {start}"));
    hinted(message, pointing_to_check(context, hint))
}

fn pointing_to_check(context: &Context, hint: String) -> String {
    let bases = USUAL_BASES
        .into_iter()
        .filter_map(|name| context.repo.branches.newest_tip(name));
    match branch_with_own_commits(context, &Vec::from_iter(bases)) {
        Some(branch) => format!(
            "`caf check` judges {branch} with no ticket, and a new ticket would start without its commits. For a ticket, {hint}"
        ),
        None => hint,
    }
}

/// The current branch, if it is a person's and has commits that none of `bases` holds.
pub fn branch_with_own_commits(context: &Context, bases: &[Oid]) -> Option<String> {
    let (repo, head) = (&context.repo, context.repo.head().ok()?);
    let branch = repo
        .branches
        .current()
        .filter(|branch| Key::of_branch(branch).is_none())?;
    (!bases.iter().any(|base| repo.commits.contains(*base, head))).then_some(branch)
}

/// For a hint.
fn known_tickets(context: &Context) -> Option<String> {
    let folders = std::fs::read_dir(context.repo.root().join(TASKS_DIR))
        .into_iter()
        .flatten()
        .flatten();
    let written = folders.filter_map(|folder| Key::parse(folder.file_name().to_str()?).ok());
    let mut keys = ticket_keys(&context.repo);
    keys.extend(written.filter(|key| has_no_pipeline(context, key)));
    (!keys.is_empty()).then(|| {
        format!(
            "the tickets here are {}",
            list(&keys.iter().map(Key::as_str).collect::<Vec<_>>())
        )
    })
}

/// Whether the ticket's folder, or its branch, has been merged into `base`.
pub fn is_history(context: &Context, key: &Key, base: &str, tip: Option<Oid>) -> bool {
    let mut bases = [
        context.repo.branches.local_tip(base),
        context.repo.branches.remote_tip(base),
    ]
    .into_iter()
    .flatten();
    bases.any(|base| {
        state_file::exists(&context.repo, base, key)
            || tip.is_some_and(|tip| context.repo.commits.contains(base, tip))
    })
}

pub fn already_merged(key: &Key) -> anyhow::Error {
    hinted(
        format!("{key} has been merged, so it is history"),
        format!(
            "`caf run {key}` with `--issue`, `--ticket` or `--title` starts it again under a new key"
        ),
    )
}

/// Whether the work tree has a spec for the ticket, and no state.
pub fn has_no_pipeline(context: &Context, key: &Key) -> bool {
    let exists = |name| {
        context
            .repo
            .root()
            .join(key.file(name))
            .symlink_metadata()
            .is_ok()
    };
    exists(REQUIREMENTS) && !exists(STATE_FILE)
}

/// From the work tree if the ticket's folder is there, else from the ticket's branch.
pub fn task_file(context: &Context, key: &Key, name: &str) -> Result<Option<String>> {
    let repo = &context.repo;
    match repo.branches.own_tip(&key.branch()) {
        Some(tip) if !repo.root().join(key.dir()).exists() => {
            repo.trees.text_at(tip, &key.file(name))
        }
        _ => files::read_regular(repo.root(), &key.file(name)),
    }
}
