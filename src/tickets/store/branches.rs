//! The tickets' branches.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use git2::Oid;

use crate::sys::config::{BRANCH_PREFIX, STATE_FILE, TASKS_DIR};
use crate::sys::git::Repo;
use crate::tickets::pipeline::Key;

/// The keys that have a branch, here or on the remote.
pub fn ticket_keys(repo: &Repo) -> BTreeSet<Key> {
    let references = repo
        .store
        .git
        .references_glob(&format!("refs/*/{BRANCH_PREFIX}*"))
        .into_iter()
        .flatten();
    let key = |name: &str| Key::parse(name.rsplit_once(BRANCH_PREFIX)?.1).ok();
    references
        .flatten()
        .filter_map(|found| key(&String::from_utf8_lossy(found.name_bytes())))
        .collect()
}

/// Those of `tips` whose state, or whose branch, has been merged into `base`.
pub fn merged_into(repo: &Repo, base: &str, tips: &BTreeMap<Key, Oid>) -> Result<BTreeSet<Key>> {
    let (mut merged, mut walk) = (BTreeSet::new(), repo.store.git.revwalk()?);
    for base in [
        repo.branches.local_tip(base),
        repo.branches.remote_tip(base),
    ]
    .into_iter()
    .flatten()
    {
        walk.hide(base)?;
        let Some(Ok(tasks)) = repo
            .trees
            .id_at(base, TASKS_DIR)
            .map(|id| repo.trees.tree(id))
        else {
            continue;
        };
        let has_state = |key: &&Key| {
            tasks
                .get_name(key.as_str())
                .is_some_and(|folder| repo.trees.id_at(folder.id(), STATE_FILE).is_some())
        };
        merged.extend(tips.keys().filter(has_state).cloned());
    }
    let open: Vec<_> = tips
        .iter()
        .filter(|(key, _)| !merged.contains(key))
        .collect();
    open.iter().try_for_each(|(_, tip)| walk.push(**tip))?;
    let beyond_base: HashSet<Oid> = walk.collect::<Result<_, _>>()?;
    merged.extend(
        open.into_iter()
            .filter(|(_, tip)| !beyond_base.contains(tip))
            .map(|(key, _)| key.clone()),
    );
    Ok(merged)
}
